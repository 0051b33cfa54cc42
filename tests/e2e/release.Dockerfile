# A release's image, from the programs that hack/build-release keeps, so that each is compiled only once.
FROM gcr.io/distroless/static:nonroot
COPY manager agent /
USER 65532:65532
ENTRYPOINT ["/manager"]
