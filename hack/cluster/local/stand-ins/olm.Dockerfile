# OLM's programs, built from their source.
FROM docker.io/library/busybox:local
COPY --from=olm olm catalog cpb /bin/
