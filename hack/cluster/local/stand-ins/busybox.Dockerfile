# A shell, tar and gzip: the base of OLM's stand-ins, and what operator-sdk unpacks files with.
FROM scratch
COPY --from=host busybox /bin/busybox
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && /bin/mkdir -p /tmp /configs && /bin/chmod 1777 /tmp /configs"]
LABEL org.opencontainers.image.description="Stand-in for tests: Debian's busybox, not the official image"
ENV PATH=/bin
USER 1001
