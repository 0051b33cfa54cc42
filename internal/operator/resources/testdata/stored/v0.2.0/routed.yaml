# What v0.2.0 stores for this cache, as its own code built it. Never edit or regenerate it.
--- # Memcached pages
metadata:
  name: pages
  namespace: shop
  uid: the-uid
spec:
  access:
    egress: true
    from:
    - podSelector:
        matchLabels:
          app: shop
  auth:
    secretName: login
  monitoring:
    enabled: true
  podTemplate:
    nodeSelector:
      pool: caches
  replicas: 1
  rollout:
    strategy: Handover
  router:
    replicas: 3
    resources:
      requests:
        cpu: 100m
  tls:
    secretName: tls
--- # ControllerRevision pages-38ac82887f2398e2
data:
  entry:
    authProtocol: SASL
    authSecret: login
    routed: true
    tlsPort: 11212
    tlsSecret: tls
  router:
    metadata:
      annotations:
        cache.example.com/template: a7fbacbbb9ffcb43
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
        - --auth-dir=/etc/agent/auth
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen-tls=:11212
        - --max-connections=1024
        - --router-for=pages
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 384MiB
        - name: GODEBUG
          value: schedtrace=2000000000
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: router
        ports:
        - containerPort: 11212
          name: memcache-tls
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
            memory: 400Mi
          requests:
            cpu: 100m
            memory: 144Mi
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
        - mountPath: /etc/agent/tls
          name: tls
          readOnly: true
        - mountPath: /etc/agent/auth
          name: auth
          readOnly: true
        - mountPath: /etc/agent/handover
          name: handover
          readOnly: true
        - mountPath: /etc/agent/layout
          name: layout
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        pool: caches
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
      - name: tls
        secret:
          secretName: tls
      - name: auth
        secret:
          secretName: login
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
        cache.example.com/template: 20b52674e21abd41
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
      enableServiceLinks: false
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=565
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=40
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
      nodeSelector:
        pool: caches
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
metadata:
  annotations:
    cache.example.com/layout: '{"epoch":3,"step":"Done","from":2,"to":1,"since":1790000000}'
    cache.example.com/owner: the-uid/pages-38ac82887f2398e2
    cache.example.com/published-entry: '{"tlsPort":11212,"tlsSecret":"tls","authSecret":"login","authProtocol":"SASL","routed":true}'
    cache.example.com/published-port: "0"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-38ac82887f2398e2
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
  layout: '{"epoch":3,"step":"Done","from":2,"to":1,"since":1790000000}'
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
    cache.example.com/revision: pages-38ac82887f2398e2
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
        cache.example.com/template: 20b52674e21abd41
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
      nodeSelector:
        pool: caches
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
status: {}
--- # Deployment pages-router
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-router
    cache.example.com/revision: pages-38ac82887f2398e2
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
  replicas: 3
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
        cache.example.com/template: a7fbacbbb9ffcb43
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
        - --auth-dir=/etc/agent/auth
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --layout-file=/etc/agent/layout/layout
        - --listen-tls=:11212
        - --max-connections=1024
        - --router-for=pages
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 384MiB
        - name: GODEBUG
          value: schedtrace=2000000000
        image: example.com/memcached-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        name: router
        ports:
        - containerPort: 11212
          name: memcache-tls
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
            memory: 400Mi
          requests:
            cpu: 100m
            memory: 144Mi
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
        - mountPath: /etc/agent/tls
          name: tls
          readOnly: true
        - mountPath: /etc/agent/auth
          name: auth
          readOnly: true
        - mountPath: /etc/agent/handover
          name: handover
          readOnly: true
        - mountPath: /etc/agent/layout
          name: layout
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        pool: caches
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
      - name: tls
        secret:
          secretName: tls
      - name: auth
        secret:
          secretName: login
      - name: handover
        secret:
          secretName: pages-handover
      - configMap:
          name: pages-layout
        name: layout
status: {}
