metadata:
  name: pages
  namespace: shop
  uid: the-uid
  annotations: {cache.example.com/restarted-at: "2026-01-01T00:00:00Z"}
spec:
  replicas: 2
  memory: 1G
  image: registry.example.com:5000/memcached@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  port: 11311
  maxConnections: 4096
  threads: 8
  maxItemSize: 5M
  extraArgs: ["-o idle_timeout=60", "-D", "$(HOME)"]
  resources:
    requests: {cpu: 500m}
    limits: {memory: 2Gi}
  podTemplate:
    labels: {team: shop}
    annotations: {sidecar.istio.io/inject: "false"}
    nodeSelector: {pool: memory}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: DoesNotExist}]}]
    tolerations: [{key: dedicated, operator: Exists}]
    priorityClassName: high
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]
    imagePullSecrets: [{name: pull}]
    serviceAccountName: cache
    securityContext: {runAsUser: 2000}
  rollout: {strategy: Replace}
