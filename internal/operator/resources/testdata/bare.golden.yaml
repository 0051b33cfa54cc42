--- # ControllerRevision pages-a6cbac68673a5000
data:
  closed: true
  template:
    metadata:
      annotations:
        cache.example.com/template: 04fa7cd55d23a493
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: pages
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - own-shard
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: kubernetes.io/hostname
            weight: 50
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - own-shard
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - --port=11211
        - --memory-limit=64
        - --conn-limit=1063
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=64
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        readinessProbe:
          failureThreshold: 5
          periodSeconds: 2
          tcpSocket:
            port: memcache
          timeoutSeconds: 5
        resources:
          limits:
            memory: 188Mi
          requests:
            memory: 188Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      subdomain: pages-headless
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-a6cbac68673a5000
    cache.example.com/published-port: "11211"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-a6cbac68673a5000
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
revision: 1
--- # NetworkPolicy pages-default
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-default
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-default
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
spec:
  ingress:
  - from:
    - podSelector: {}
    ports:
    - port: 11211
      protocol: TCP
  podSelector:
    matchLabels:
      cache.example.com/name: pages
  policyTypes:
  - Ingress
--- # Service pages-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
    cache.example.com/shard: "0"
  name: pages-0
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
spec:
  ports:
  - name: memcache
    port: 11211
    protocol: TCP
    targetPort: memcache
  selector:
    cache.example.com/name: pages
    cache.example.com/shard: "0"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Deployment pages-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0
    cache.example.com/revision: pages-a6cbac68673a5000
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
    cache.example.com/shard: "0"
  name: pages-0
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
spec:
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      cache.example.com/name: pages
      cache.example.com/shard: "0"
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/template: 04fa7cd55d23a493
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: pages
        cache.example.com/shard: "0"
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - "0"
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: kubernetes.io/hostname
            weight: 50
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - "0"
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - --port=11211
        - --memory-limit=64
        - --conn-limit=1063
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=64
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        readinessProbe:
          failureThreshold: 5
          periodSeconds: 2
          tcpSocket:
            port: memcache
          timeoutSeconds: 5
        resources:
          limits:
            memory: 188Mi
          requests:
            memory: 188Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      hostname: pages-0
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      subdomain: pages-headless
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
status: {}
--- # Service pages-headless
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-headless
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-headless
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
spec:
  clusterIP: None
  ports:
  - name: memcache
    port: 11211
    protocol: TCP
    targetPort: memcache
  selector:
    cache.example.com/name: pages
  type: ClusterIP
status:
  loadBalancer: {}
--- # PodDisruptionBudget pages
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      cache.example.com/name: pages
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
--- # Secret pages-binding
data:
  host: cGFnZXMtMC5zaG9wLnN2Yw==
  port: MTEyMTE=
  provider: bWVtY2FjaGVkLW9wZXJhdG9y
  servers: cGFnZXMtMC5zaG9wLnN2YzoxMTIxMQ==
  type: bWVtY2FjaGVk
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-binding
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-binding
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
type: servicebinding.io/memcached
