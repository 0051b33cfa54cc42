--- # ControllerRevision chunks-7e14a7590f6b6714
data:
  closed: true
  entry:
    hashed: true
    port: 11211
  template:
    metadata:
      annotations:
        cache.example.com/template: f6777a8a00354bf9
      labels:
        app.kubernetes.io/instance: chunks
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/handover: "true"
        cache.example.com/name: chunks
        cache.example.com/routed: "true"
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
            weight: 50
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
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - shard
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --max-item-bytes=5242880
        - --memcached=/run/agent/memcached.sock
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 416MiB
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        - name: POD_UID
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.uid
        image: example.com/agent:v1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /livez
            port: 9150
          periodSeconds: 5
          terminationGracePeriodSeconds: 1
          timeoutSeconds: 5
        name: agent
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        - containerPort: 9151
          name: handover
          protocol: TCP
        - containerPort: 9153
          name: link
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 4
        resources:
          limits:
            memory: 624Mi
          requests:
            memory: 44Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/agent
          name: agent
        - mountPath: /etc/agent/handover
          name: handover
          readOnly: true
        - mountPath: /etc/agent/layout
          name: layout
          readOnly: true
        - mountPath: /var/lib/memcached
          name: storage
      enableServiceLinks: false
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=8192
        - --conn-limit=565
        - --threads=4
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=48
        - --extended=ext_page_size=64,ext_wbuf_size=32,ext_path=/var/lib/memcached/extstore:9216m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        - -u
        - "11211"
        - --extended=ext_wbuf_size=32,ext_threads=10
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 10051Mi
          requests:
            memory: 10051Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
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
      shareProcessNamespace: true
      subdomain: chunks-headless
      terminationGracePeriodSeconds: 630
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
      - name: handover
        secret:
          secretName: chunks-handover
      - configMap:
          name: chunks-layout
        name: layout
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
    cache.example.com/layout: '{"epoch":1,"step":"Done","from":1,"to":1,"since":0}'
    cache.example.com/owner: the-uid/chunks-7e14a7590f6b6714
    cache.example.com/published-entry: '{"port":11211,"hashed":true}'
    cache.example.com/published-port: "11211"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-7e14a7590f6b6714
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
revision: 1
--- # NetworkPolicy chunks-default
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-default
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-default
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
spec:
  ingress:
  - from:
    - podSelector: {}
    ports:
    - port: 11211
      protocol: TCP
  - ports:
    - port: 9152
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          cache.example.com/name: chunks
    ports:
    - port: 9151
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          cache.example.com/name: chunks
    ports:
    - port: 9153
      protocol: TCP
  podSelector:
    matchLabels:
      cache.example.com/name: chunks
  policyTypes:
  - Ingress
--- # Secret chunks-handover
data:
  cache: c2hvcC9jaHVua3M=
  key: a2V5
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-handover
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-handover
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
type: Opaque
--- # ConfigMap chunks-layout
data:
  layout: '{"epoch":1,"step":"Done","from":1,"to":1,"since":0}'
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-layout
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-layout
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: chunks
    uid: the-uid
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
  - name: handover
    port: 9151
    protocol: TCP
    targetPort: handover
  - name: link
    port: 9153
    protocol: TCP
    targetPort: link
  selector:
    cache.example.com/name: chunks
    cache.example.com/shard: "0"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Service chunks-0-peer
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-0-peer
  labels:
    app.kubernetes.io/instance: chunks
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: chunks
    team: logs
  name: chunks-0-peer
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
  ipFamilyPolicy: PreferDualStack
  ports:
  - name: handover
    port: 9151
    protocol: TCP
    targetPort: handover
  publishNotReadyAddresses: true
  selector:
    cache.example.com/handover: "true"
    cache.example.com/name: chunks
    cache.example.com/shard: "0"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Deployment chunks-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/chunks-0
    cache.example.com/revision: chunks-7e14a7590f6b6714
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
        cache.example.com/template: f6777a8a00354bf9
      labels:
        app.kubernetes.io/instance: chunks
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/handover: "true"
        cache.example.com/name: chunks
        cache.example.com/routed: "true"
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
            weight: 50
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
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - shard
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --max-item-bytes=5242880
        - --memcached=/run/agent/memcached.sock
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 416MiB
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        - name: POD_UID
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.uid
        image: example.com/agent:v1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /livez
            port: 9150
          periodSeconds: 5
          terminationGracePeriodSeconds: 1
          timeoutSeconds: 5
        name: agent
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        - containerPort: 9151
          name: handover
          protocol: TCP
        - containerPort: 9153
          name: link
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 4
        resources:
          limits:
            memory: 624Mi
          requests:
            memory: 44Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/agent
          name: agent
        - mountPath: /etc/agent/handover
          name: handover
          readOnly: true
        - mountPath: /etc/agent/layout
          name: layout
          readOnly: true
        - mountPath: /var/lib/memcached
          name: storage
      enableServiceLinks: false
      hostname: chunks-0
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=8192
        - --conn-limit=565
        - --threads=4
        - --max-item-size=5242880
        - --extended=read_buf_mem_limit=48
        - --extended=ext_page_size=64,ext_wbuf_size=32,ext_path=/var/lib/memcached/extstore:9216m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        - -u
        - "11211"
        - --extended=ext_wbuf_size=32,ext_threads=10
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 10051Mi
          requests:
            memory: 10051Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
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
      shareProcessNamespace: true
      subdomain: chunks-headless
      terminationGracePeriodSeconds: 630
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
      - name: handover
        secret:
          secretName: chunks-handover
      - configMap:
          name: chunks-layout
        name: layout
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
--- # Service chunks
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
  host: Y2h1bmtzLnNob3Auc3Zj
  port: MTEyMTE=
  provider: bWVtY2FjaGVkLW9wZXJhdG9y
  servers: Y2h1bmtzLnNob3Auc3ZjOjExMjEx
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
