# The scorecard's built-in tests, built from their source.
FROM docker.io/library/busybox:local
COPY --from=olm scorecard-test /bin/
