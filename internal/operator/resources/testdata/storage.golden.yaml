--- # ControllerRevision chunks-1d6b8d263b44a396
data:
  entry:
    port: 11211
  template:
    metadata:
      annotations:
        cache.example.com/template: fcecda39d77cf79b
      labels:
        app.kubernetes.io/instance: chunks
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: chunks
        team: logs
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
                  cache.example.com/name: chunks
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - own-shard
                matchLabels:
                  cache.example.com/name: chunks
              topologyKey: topology.kubernetes.io/zone
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --port=11211
        - --memory-limit=8192
        - --conn-limit=1069
        - --threads=4
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=64
        - --listen=*:11211,127.0.0.1:9152
        - --extended=ext_page_size=64,ext_wbuf_size=32,ext_path=/var/lib/memcached/extstore:9216m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        - -u
        - "11211"
        - --extended=ext_wbuf_size=32,ext_threads=10
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep:
              seconds: 3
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
            memory: 10067Mi
          requests:
            memory: 10067Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /var/lib/memcached
          name: storage
      enableServiceLinks: false
      initContainers:
      - args:
        - sidecar
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 32MiB
        image: example.com/memcached-operator:v0.3.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
        - containerPort: 9150
          name: metrics
          protocol: TCP
        resources:
          limits:
            memory: 48Mi
          requests:
            memory: 48Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 120
          httpGet:
            path: /startupz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/agent
          name: agent
        - mountPath: /var/lib/memcached
          name: storage
      securityContext:
        fsGroup: 11211
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      subdomain: chunks-headless
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 16Mi
        name: agent
      - ephemeral:
          volumeClaimTemplate:
            metadata:
              labels:
                team: logs
            spec:
              accessModes:
              - ReadWriteOnce
              resources:
                requests:
                  storage: 10Gi
              storageClassName: fast
              volumeMode: Filesystem
        name: storage
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-1d6b8d263b44a396
    cache.example.com/published-port: "11211"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-1d6b8d263b44a396
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
revision: 1
--- # Service chunks-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-0
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    cache.example.com/shard: "0"
    team: logs
  name: chunks-0
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
spec:
  ports:
  - name: memcache
    port: 11211
    protocol: TCP
    targetPort: memcache
  selector:
    cache.example.com/name: chunks
    cache.example.com/shard: "0"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Deployment chunks-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-0
    cache.example.com/revision: chunks-1d6b8d263b44a396
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    cache.example.com/shard: "0"
    team: logs
  name: chunks-0
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
spec:
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      cache.example.com/name: chunks
      cache.example.com/shard: "0"
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/template: fcecda39d77cf79b
      labels:
        app.kubernetes.io/instance: chunks
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/name: chunks
        cache.example.com/shard: "0"
        team: logs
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
                  cache.example.com/name: chunks
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: NotIn
                  values:
                  - "0"
                matchLabels:
                  cache.example.com/name: chunks
              topologyKey: topology.kubernetes.io/zone
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --port=11211
        - --memory-limit=8192
        - --conn-limit=1069
        - --threads=4
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=64
        - --listen=*:11211,127.0.0.1:9152
        - --extended=ext_page_size=64,ext_wbuf_size=32,ext_path=/var/lib/memcached/extstore:9216m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        - -u
        - "11211"
        - --extended=ext_wbuf_size=32,ext_threads=10
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep:
              seconds: 3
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
            memory: 10067Mi
          requests:
            memory: 10067Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /var/lib/memcached
          name: storage
      enableServiceLinks: false
      hostname: chunks-0
      initContainers:
      - args:
        - sidecar
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 32MiB
        image: example.com/memcached-operator:v0.3.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
        - containerPort: 9150
          name: metrics
          protocol: TCP
        resources:
          limits:
            memory: 48Mi
          requests:
            memory: 48Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 120
          httpGet:
            path: /startupz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/agent
          name: agent
        - mountPath: /var/lib/memcached
          name: storage
      securityContext:
        fsGroup: 11211
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      subdomain: chunks-headless
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 10
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 16Mi
        name: agent
      - ephemeral:
          volumeClaimTemplate:
            metadata:
              labels:
                team: logs
            spec:
              accessModes:
              - ReadWriteOnce
              resources:
                requests:
                  storage: 10Gi
              storageClassName: fast
              volumeMode: Filesystem
        name: storage
status: {}
--- # Service chunks-headless
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-headless
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-headless
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
spec:
  clusterIP: None
  ports:
  - name: memcache
    port: 11211
    protocol: TCP
    targetPort: memcache
  selector:
    cache.example.com/name: chunks
  type: ClusterIP
status:
  loadBalancer: {}
--- # PodDisruptionBudget chunks
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      cache.example.com/name: chunks
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
--- # Secret chunks-binding
data:
  host: Y2h1bmtzLTAuc2hvcC5zdmM=
  port: MTEyMTE=
  provider: bWVtY2FjaGVkLW9wZXJhdG9y
  servers: Y2h1bmtzLTAuc2hvcC5zdmM6MTEyMTE=
  type: bWVtY2FjaGVk
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-binding
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-binding
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
type: servicebinding.io/memcached
