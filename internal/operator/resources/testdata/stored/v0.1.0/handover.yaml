# What v0.1.0 stores for this cache, as its own code built it. Never edit or regenerate it.
--- # Memcached pages
metadata:
  name: pages
  namespace: shop
  uid: the-uid
spec:
  access:
    from:
    - ipBlock:
        cidr: 10.0.0.0/8
  auth:
    protocol: Text
    secretName: pages-auth
  resources:
    requests:
      cpu: 500m
  rollout:
    strategy: Handover
  tls:
    secretName: pages-tls
--- # ControllerRevision pages-27c00af157f30954
data:
  entry:
    authProtocol: Text
    authSecret: pages-auth
    tlsPort: 11212
    tlsSecret: pages-tls
  template:
    metadata:
      annotations:
        cache.example.com/template: 9c73e515e0f1a437
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/handover: "true"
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
        - --auth-dir=/etc/agent/auth
        - --auth-protocol=Text
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --listen-tls=:11212
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 368MiB
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        image: example.com/memcached-operator:v0.1.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
        - containerPort: 11212
          name: memcache-tls
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        - containerPort: 9151
          name: handover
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
            memory: 384Mi
          requests:
            cpu: 500m
            memory: 176Mi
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
      enableServiceLinks: false
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=2101
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=64
        command:
        - memcached
        image: memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 220Mi
          requests:
            cpu: 500m
            memory: 220Mi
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
      subdomain: pages-headless
      terminationGracePeriodSeconds: 120
      volumes:
      - emptyDir:
          medium: Memory
        name: agent
      - name: tls
        secret:
          secretName: pages-tls
      - name: auth
        secret:
          secretName: pages-auth
      - name: handover
        secret:
          secretName: pages-handover
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-27c00af157f30954
    cache.example.com/published-entry: '{"tlsPort":11212,"tlsSecret":"pages-tls","authSecret":"pages-auth","authProtocol":"Text"}'
    cache.example.com/published-port: "0"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-27c00af157f30954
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
--- # Deployment pages-0
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-0
    cache.example.com/revision: pages-27c00af157f30954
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
        cache.example.com/template: 9c73e515e0f1a437
      labels:
        app.kubernetes.io/instance: pages
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/handover: "true"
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
        - --auth-dir=/etc/agent/auth
        - --auth-protocol=Text
        - --handover-domain=shop.svc
        - --handover-key-file=/etc/agent/handover/key
        - --listen-tls=:11212
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 368MiB
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        image: example.com/memcached-operator:v0.1.0
        imagePullPolicy: IfNotPresent
        name: agent
        ports:
        - containerPort: 11212
          name: memcache-tls
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        - containerPort: 9151
          name: handover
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
            memory: 384Mi
          requests:
            cpu: 500m
            memory: 176Mi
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
      enableServiceLinks: false
      hostname: pages-0
      initContainers:
      - args:
        - --unix-socket=/run/agent/memcached.sock
        - --memory-limit=64
        - --conn-limit=2101
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=64
        command:
        - memcached
        image: memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        resources:
          limits:
            memory: 220Mi
          requests:
            cpu: 500m
            memory: 220Mi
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
      subdomain: pages-headless
      terminationGracePeriodSeconds: 120
      volumes:
      - emptyDir:
          medium: Memory
        name: agent
      - name: tls
        secret:
          secretName: pages-tls
      - name: auth
        secret:
          secretName: pages-auth
      - name: handover
        secret:
          secretName: pages-handover
status: {}
