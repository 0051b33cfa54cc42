# opm, built from its source. The label makes it an empty catalog, which `operator-sdk run bundle` adds to.
FROM docker.io/library/busybox:local
COPY --from=olm opm /bin/opm
COPY --from=olm grpc-health-probe /bin/grpc_health_probe
LABEL operators.operatorframework.io.index.configs.v1=/configs
ENTRYPOINT ["/bin/opm"]
