--- # ControllerRevision pages-7724accf579bad76
data:
  closed: true
  template:
    metadata:
      annotations:
        cache.example.com/restarted-at: "2026-01-01T00:00:00Z"
        cache.example.com/template: 2622b051ec1a3763
        sidecar.istio.io/inject: "false"
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: pages
        team: shop
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: spot
                operator: DoesNotExist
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
        - --port=11311
        - --memory-limit=953
        - --conn-limit=4155
        - --threads=8
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=160
        - -o
        - idle_timeout=60
        - -D
        - $$(HOME)
        command:
        - memcached
        image: registry.example.com:5000/memcached@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11311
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
            memory: 2Gi
          requests:
            cpu: 500m
            memory: 1333Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      imagePullSecrets:
      - name: pull
      nodeSelector:
        pool: memory
      priorityClassName: high
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 2000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cache
      subdomain: pages-headless
      tolerations:
      - key: dedicated
        operator: Exists
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            cache.example.com/name: pages
        maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: ScheduleAnyway
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-7724accf579bad76
    cache.example.com/published-port: "11311"
    cache.example.com/shards: 0,1
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-7724accf579bad76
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
    - port: 11311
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
    port: 11311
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
    cache.example.com/revision: pages-7724accf579bad76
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
        cache.example.com/restarted-at: "2026-01-01T00:00:00Z"
        cache.example.com/template: 2622b051ec1a3763
        sidecar.istio.io/inject: "false"
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: pages
        cache.example.com/shard: "0"
        team: shop
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: spot
                operator: DoesNotExist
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
        - --port=11311
        - --memory-limit=953
        - --conn-limit=4155
        - --threads=8
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=160
        - -o
        - idle_timeout=60
        - -D
        - $$(HOME)
        command:
        - memcached
        image: registry.example.com:5000/memcached@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11311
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
            memory: 2Gi
          requests:
            cpu: 500m
            memory: 1333Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      hostname: pages-0
      imagePullSecrets:
      - name: pull
      nodeSelector:
        pool: memory
      priorityClassName: high
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 2000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cache
      subdomain: pages-headless
      tolerations:
      - key: dedicated
        operator: Exists
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            cache.example.com/name: pages
        maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: ScheduleAnyway
status: {}
--- # Service pages-1
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-1
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
    cache.example.com/shard: "1"
  name: pages-1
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
    port: 11311
    protocol: TCP
    targetPort: memcache
  selector:
    cache.example.com/name: pages
    cache.example.com/shard: "1"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Deployment pages-1
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-1
    cache.example.com/revision: pages-7724accf579bad76
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
    cache.example.com/shard: "1"
  name: pages-1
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
      cache.example.com/shard: "1"
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/restarted-at: "2026-01-01T00:00:00Z"
        cache.example.com/template: 2622b051ec1a3763
        sidecar.istio.io/inject: "false"
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: pages
        cache.example.com/shard: "1"
        team: shop
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: spot
                operator: DoesNotExist
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - "1"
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
                  - "1"
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - --port=11311
        - --memory-limit=953
        - --conn-limit=4155
        - --threads=8
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=160
        - -o
        - idle_timeout=60
        - -D
        - $$(HOME)
        command:
        - memcached
        image: registry.example.com:5000/memcached@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11311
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
            memory: 2Gi
          requests:
            cpu: 500m
            memory: 1333Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      hostname: pages-1
      imagePullSecrets:
      - name: pull
      nodeSelector:
        pool: memory
      priorityClassName: high
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 2000
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: cache
      subdomain: pages-headless
      tolerations:
      - key: dedicated
        operator: Exists
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            cache.example.com/name: pages
        maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: ScheduleAnyway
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
    port: 11311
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
  port: MTEzMTE=
  provider: bWVtY2FjaGVkLW9wZXJhdG9y
  servers: cGFnZXMtMC5zaG9wLnN2YzoxMTMxMSxwYWdlcy0xLnNob3Auc3ZjOjExMzEx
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
