# Distroless static, without its CA certificates and time zones.
FROM scratch
COPY static.passwd /etc/passwd
USER 65532
