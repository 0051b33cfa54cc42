--- # ControllerRevision pages-27c00af157f30954
data:
  closed: true
  entry:
    authProtocol: Text
    authSecret: pages-auth
    tlsPort: 11212
    tlsSecret: pages-tls
  template:
    metadata:
      annotations:
        cache.example.com/template: db8b2fa7c037a885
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
        - shard
        - --auth-dir=/etc/agent/auth
        - --handover-key-file=/etc/agent/handover/key
        - --listen-tls=:11212
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 480MiB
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
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 4
        resources:
          limits:
            memory: 688Mi
          requests:
            cpu: 500m
            memory: 108Mi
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
        - --conn-limit=565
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
            cpu: 500m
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
--- # NetworkPolicy pages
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
  ingress:
  - from:
    - ipBlock:
        cidr: 10.0.0.0/8
    ports:
    - port: 11212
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
  - name: memcache-tls
    port: 11212
    protocol: TCP
    targetPort: memcache-tls
  - name: handover
    port: 9151
    protocol: TCP
    targetPort: handover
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
        cache.example.com/template: db8b2fa7c037a885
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
        - shard
        - --auth-dir=/etc/agent/auth
        - --handover-key-file=/etc/agent/handover/key
        - --listen-tls=:11212
        - --max-connections=1024
        - --memcached=/run/agent/memcached.sock
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 480MiB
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
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 9150
          periodSeconds: 1
          timeoutSeconds: 4
        resources:
          limits:
            memory: 688Mi
          requests:
            cpu: 500m
            memory: 108Mi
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
        - --conn-limit=565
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
            cpu: 500m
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
  - name: memcache-tls
    port: 11212
    protocol: TCP
    targetPort: memcache-tls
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
  auth-protocol: VGV4dA==
  ca.crt: Q0E=
  host: cGFnZXMtMC5zaG9wLnN2Yw==
  password: c2VjcmV0
  port: MTEyMTI=
  provider: bWVtY2FjaGVkLW9wZXJhdG9y
  servers: cGFnZXMtMC5zaG9wLnN2YzoxMTIxMg==
  tls: dHJ1ZQ==
  type: bWVtY2FjaGVk
  username: YXBw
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
