--- # ControllerRevision pages-cb66ca07d4407196
data:
  closed: true
  entry:
    hashed: true
    port: 11211
  template:
    metadata:
      annotations:
        cache.example.com/template: bae40d3d00ca89c3
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/copy: a
        cache.example.com/handover: "true"
        cache.example.com/name: pages
        cache.example.com/routed: "true"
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
            weight: 5
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: In
                  values:
                  - own-shard
                - key: cache.example.com/copy
                  operator: In
                  values:
                  - other-copy
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 100
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: cache.example.com/shard
                operator: In
                values:
                - own-shard
              - key: cache.example.com/copy
                operator: In
                values:
                - other-copy
              matchLabels:
                cache.example.com/name: pages
            topologyKey: kubernetes.io/hostname
      automountServiceAccountToken: false
      containers:
      - args:
        - shard
        - --copies=2
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 576MiB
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
            memory: 784Mi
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
      enableServiceLinks: false
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=574
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=48
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 172Mi
          requests:
            memory: 172Mi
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
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      shareProcessNamespace: true
      subdomain: pages-headless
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
          secretName: pages-handover
      - configMap:
          name: pages-layout
        name: layout
metadata:
  annotations:
    cache.example.com/layout: '{"epoch":1,"step":"Done","from":1,"to":1,"since":0}'
    cache.example.com/owner: the-uid/pages-cb66ca07d4407196
    cache.example.com/published-entry: '{"port":11211,"hashed":true}'
    cache.example.com/published-port: "11211"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-cb66ca07d4407196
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
  - ports:
    - port: 9152
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          cache.example.com/name: pages
    ports:
    - port: 9151
      protocol: TCP
  - from:
    - podSelector:
        matchLabels:
          cache.example.com/name: pages
    ports:
    - port: 9153
      protocol: TCP
  podSelector:
    matchLabels:
      cache.example.com/name: pages
  policyTypes:
  - Ingress
--- # Secret pages-handover
data:
  cache: c2hvcC9wYWdlcw==
  key: a2V5
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-handover
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-handover
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
type: Opaque
--- # ConfigMap pages-layout
data:
  layout: '{"epoch":1,"step":"Done","from":1,"to":1,"since":0}'
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-layout
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-layout
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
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
  - name: handover
    port: 9151
    protocol: TCP
    targetPort: handover
  - name: link
    port: 9153
    protocol: TCP
    targetPort: link
  selector:
    cache.example.com/name: pages
    cache.example.com/shard: "0"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Service pages-0-peer
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0-peer
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-0-peer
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
  ipFamilyPolicy: PreferDualStack
  ports:
  - name: handover
    port: 9151
    protocol: TCP
    targetPort: handover
  publishNotReadyAddresses: true
  selector:
    cache.example.com/handover: "true"
    cache.example.com/name: pages
    cache.example.com/shard: "0"
  type: ClusterIP
status:
  loadBalancer: {}
--- # Deployment pages-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0
    cache.example.com/revision: pages-cb66ca07d4407196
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
        cache.example.com/template: bae40d3d00ca89c3
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/copy: a
        cache.example.com/handover: "true"
        cache.example.com/name: pages
        cache.example.com/routed: "true"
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
            weight: 5
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: In
                  values:
                  - "0"
                - key: cache.example.com/copy
                  operator: In
                  values:
                  - b
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 100
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: cache.example.com/shard
                operator: In
                values:
                - "0"
              - key: cache.example.com/copy
                operator: In
                values:
                - b
              matchLabels:
                cache.example.com/name: pages
            topologyKey: kubernetes.io/hostname
      automountServiceAccountToken: false
      containers:
      - args:
        - shard
        - --copies=2
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 576MiB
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
            memory: 784Mi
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
      enableServiceLinks: false
      hostname: pages-0
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=574
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=48
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 172Mi
          requests:
            memory: 172Mi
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
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      shareProcessNamespace: true
      subdomain: pages-headless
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
          secretName: pages-handover
      - configMap:
          name: pages-layout
        name: layout
status: {}
--- # Deployment pages-0-b
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0-b
    cache.example.com/revision: pages-cb66ca07d4407196
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/copy: b
    cache.example.com/name: pages
    cache.example.com/shard: "0"
  name: pages-0-b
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
      cache.example.com/copy: b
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
        cache.example.com/template: bae40d3d00ca89c3
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/copy: b
        cache.example.com/handover: "true"
        cache.example.com/name: pages
        cache.example.com/routed: "true"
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
            weight: 5
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: cache.example.com/shard
                  operator: In
                  values:
                  - "0"
                - key: cache.example.com/copy
                  operator: NotIn
                  values:
                  - b
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 100
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: cache.example.com/shard
                operator: In
                values:
                - "0"
              - key: cache.example.com/copy
                operator: NotIn
                values:
                - b
              matchLabels:
                cache.example.com/name: pages
            topologyKey: kubernetes.io/hostname
      automountServiceAccountToken: false
      containers:
      - args:
        - shard
        - --copies=2
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 576MiB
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
            memory: 784Mi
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
      enableServiceLinks: false
      hostname: pages-0
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=574
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=48
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 172Mi
          requests:
            memory: 172Mi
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
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      shareProcessNamespace: true
      subdomain: pages-headless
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
          secretName: pages-handover
      - configMap:
          name: pages-layout
        name: layout
status: {}
--- # Service pages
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
  host: cGFnZXMuc2hvcC5zdmM=
  port: MTEyMTE=
  provider: bWVtY2FjaGVkLW9wZXJhdG9y
  servers: cGFnZXMuc2hvcC5zdmM6MTEyMTE=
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
