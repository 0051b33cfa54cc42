# What v0.2.0 stores for this cache, as its own code built it. Never edit or regenerate it.
--- # Memcached pages
metadata:
  name: pages
  namespace: shop
  uid: the-uid
spec:
  replicas: 2
  rollout:
    strategy: Handover
  router: {}
  storage:
    size: 1Gi
--- # ControllerRevision pages-0f0b3c5704d9c120
data:
  entry:
    port: 11211
    routed: true
  router:
    metadata:
      annotations:
        cache.example.com/template: f69d6ebdedf8da47
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached-router
        cache.example.com/router: pages
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  cache.example.com/router: pages
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  cache.example.com/router: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --router-for=pages
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 320MiB
        - name: GODEBUG
          value: schedtrace=2000000000
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: router
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 5
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        resources:
          limits:
            memory: 336Mi
          requests:
            memory: 80Mi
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
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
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
  template:
    metadata:
      annotations:
        cache.example.com/reports: "true"
        cache.example.com/template: 3d89f30e387d10e8
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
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
            weight: 100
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
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --max-connections=256
        - --memcached=/run/agent/memcached.sock
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 168MiB
        - name: GODEBUG
          value: schedtrace=2000000000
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
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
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
          failureThreshold: 5
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        resources:
          limits:
            memory: 184Mi
          requests:
            memory: 80Mi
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
        - --memory-limit=64
        - --conn-limit=565
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=40
        - --extended=ext_page_size=64,ext_wbuf_size=4,ext_path=/var/lib/memcached/extstore:921m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 264Mi
          requests:
            ephemeral-storage: 1Gi
            memory: 264Mi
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
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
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
      - emptyDir:
          sizeLimit: 1Gi
        name: storage
metadata:
  annotations:
    cache.example.com/layout: '{"epoch":4,"step":"Begun","from":1,"to":2,"since":1790000000}'
    cache.example.com/owner: the-uid/pages-0f0b3c5704d9c120
    cache.example.com/published-entry: '{"port":11211,"routed":true}'
    cache.example.com/published-port: "11211"
    cache.example.com/shards: 0,1
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-0f0b3c5704d9c120
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
revision: 1
--- # Secret pages-handover
data:
  key: MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=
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
  layout: '{"epoch":4,"step":"Begun","from":1,"to":2,"since":1790000000}'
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
--- # Deployment pages-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0
    cache.example.com/revision: pages-0f0b3c5704d9c120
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
        cache.example.com/reports: "true"
        cache.example.com/template: 3d89f30e387d10e8
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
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
            weight: 100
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
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --max-connections=256
        - --memcached=/run/agent/memcached.sock
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 168MiB
        - name: GODEBUG
          value: schedtrace=2000000000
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
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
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
          failureThreshold: 5
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        resources:
          limits:
            memory: 184Mi
          requests:
            memory: 80Mi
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
      hostname: pages-0
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=565
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=40
        - --extended=ext_page_size=64,ext_wbuf_size=4,ext_path=/var/lib/memcached/extstore:921m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 264Mi
          requests:
            ephemeral-storage: 1Gi
            memory: 264Mi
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
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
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
      - emptyDir:
          sizeLimit: 1Gi
        name: storage
status: {}
--- # Deployment pages-1
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-1
    cache.example.com/revision: pages-0f0b3c5704d9c120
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
        cache.example.com/reports: "true"
        cache.example.com/template: 3d89f30e387d10e8
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/handover: "true"
        cache.example.com/name: pages
        cache.example.com/routed: "true"
        cache.example.com/shard: "1"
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
                  - "1"
                matchLabels:
                  cache.example.com/name: pages
              topologyKey: kubernetes.io/hostname
            weight: 100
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
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --max-connections=256
        - --memcached=/run/agent/memcached.sock
        - --storage-dir=/var/lib/memcached
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 168MiB
        - name: GODEBUG
          value: schedtrace=2000000000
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
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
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
          failureThreshold: 5
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        resources:
          limits:
            memory: 184Mi
          requests:
            memory: 80Mi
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
      hostname: pages-1
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=565
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=40
        - --extended=ext_page_size=64,ext_wbuf_size=4,ext_path=/var/lib/memcached/extstore:921m,ext_max_sleep=10000,slab_automove_freeratio=0.10,ext_recache_rate=0
        command:
        - memcached
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 264Mi
          requests:
            ephemeral-storage: 1Gi
            memory: 264Mi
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
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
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
      - emptyDir:
          sizeLimit: 1Gi
        name: storage
status: {}
--- # Deployment pages-router
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-router
    cache.example.com/revision: pages-0f0b3c5704d9c120
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-router
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: pages
    uid: the-uid
spec:
  replicas: 2
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      cache.example.com/router: pages
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/template: f69d6ebdedf8da47
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached-router
        cache.example.com/router: pages
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  cache.example.com/router: pages
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  cache.example.com/router: pages
              topologyKey: topology.kubernetes.io/zone
            weight: 50
      automountServiceAccountToken: false
      containers:
      - args:
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen=:11211
        - --max-connections=1024
        - --router-for=pages
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 320MiB
        - name: GODEBUG
          value: schedtrace=2000000000
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: router
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 5
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 5
        resources:
          limits:
            memory: 336Mi
          requests:
            memory: 80Mi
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
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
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
