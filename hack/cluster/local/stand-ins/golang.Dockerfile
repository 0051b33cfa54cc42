# Busybox. The host's toolchain and caches are mounted while a RUN step lasts.
FROM scratch
COPY --from=host busybox /bin/busybox
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && /bin/mkdir -p /tmp && /bin/chmod 1777 /tmp"]
ARG HOST_GOROOT
ARG HOST_GOMODCACHE
ARG HOST_GOCACHE
ENV PATH=$HOST_GOROOT/bin:/bin GOMODCACHE=$HOST_GOMODCACHE GOCACHE=$HOST_GOCACHE GOPROXY=off GOTOOLCHAIN=local
