# The sandbox process of every pod.
FROM scratch
COPY --from=host catatonit /pause
ENTRYPOINT ["/pause", "-P"]
