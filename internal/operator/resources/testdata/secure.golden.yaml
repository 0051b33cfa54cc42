--- # ControllerRevision pages-6e2fc0b0fbcb1c3a
data:
  closed: true
  entry:
    authProtocol: SASL
    authSecret: pages-auth
    port: 11211
    requireClientCert: true
    tlsPort: 11212
    tlsSecret: pages-tls
  template:
    metadata:
      annotations:
        cache.example.com/template: 3b4cd90de28eeaa5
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
        - --conn-limit=1069
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=64
        - --listen=*:11212,notls:*:11211,notls:proto[ascii]:127.0.0.1:9152
        - --enable-ssl
        - --extended=ssl_chain_cert=/run/agent/server.pem,ssl_key=/run/agent/server.pem
        - --extended=ssl_verify_mode=2,ssl_ca_cert=/run/agent/ca.pem
        - --enable-sasl
        command:
        - memcached
        env:
        - name: SASL_CONF_PATH
          value: /run/agent
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        - containerPort: 11212
          name: memcache-tls
          protocol: TCP
        readinessProbe:
          failureThreshold: 5
          periodSeconds: 2
          tcpSocket:
            port: memcache
          timeoutSeconds: 5
        resources:
          limits:
            memory: 220Mi
          requests:
            cpu: 500m
            memory: 220Mi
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
          readOnly: true
      enableServiceLinks: false
      initContainers:
      - args:
        - sidecar
        - --auth-dir=/etc/agent/auth
        - --require-client-cert=true
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 32MiB
        image: example.com/agent:v1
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
            cpu: 10m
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
        - mountPath: /etc/agent/tls
          name: tls
          readOnly: true
        - mountPath: /etc/agent/auth
          name: auth
          readOnly: true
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
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages-6e2fc0b0fbcb1c3a
    cache.example.com/published-entry: '{"port":11211,"tlsPort":11212,"tlsSecret":"pages-tls","requireClientCert":true,"authSecret":"pages-auth","authProtocol":"SASL"}'
    cache.example.com/published-port: "11211"
    cache.example.com/shards: "0"
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
  name: pages-6e2fc0b0fbcb1c3a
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
    - podSelector:
        matchLabels:
          app: shop
    ports:
    - port: 11211
      protocol: TCP
    - port: 11212
      protocol: TCP
  - ports:
    - port: 9150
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
  - name: memcache-tls
    port: 11212
    protocol: TCP
    targetPort: memcache-tls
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
    cache.example.com/revision: pages-6e2fc0b0fbcb1c3a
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
        cache.example.com/template: 3b4cd90de28eeaa5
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
        - --conn-limit=1069
        - --threads=4
        - --max-item-size=1048576
        - --extended=read_buf_mem_limit=64
        - --listen=*:11212,notls:*:11211,notls:proto[ascii]:127.0.0.1:9152
        - --enable-ssl
        - --extended=ssl_chain_cert=/run/agent/server.pem,ssl_key=/run/agent/server.pem
        - --extended=ssl_verify_mode=2,ssl_ca_cert=/run/agent/ca.pem
        - --enable-sasl
        command:
        - memcached
        env:
        - name: SASL_CONF_PATH
          value: /run/agent
        image: docker.io/library/memcached:1.6.45
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11211
          name: memcache
          protocol: TCP
        - containerPort: 11212
          name: memcache-tls
          protocol: TCP
        readinessProbe:
          failureThreshold: 5
          periodSeconds: 2
          tcpSocket:
            port: memcache
          timeoutSeconds: 5
        resources:
          limits:
            memory: 220Mi
          requests:
            cpu: 500m
            memory: 220Mi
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
          readOnly: true
      enableServiceLinks: false
      hostname: pages-0
      initContainers:
      - args:
        - sidecar
        - --auth-dir=/etc/agent/auth
        - --require-client-cert=true
        - --tls-dir=/etc/agent/tls
        command:
        - /agent
        env:
        - name: GOMEMLIMIT
          value: 32MiB
        image: example.com/agent:v1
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
            cpu: 10m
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
        - mountPath: /etc/agent/tls
          name: tls
          readOnly: true
        - mountPath: /etc/agent/auth
          name: auth
          readOnly: true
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
  auth-protocol: U0FTTA==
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
--- # PodMonitor pages
metadata:
  annotations:
    cache.example.com/owner: the-uid/pages
  labels:
    app.kubernetes.io/instance: pages
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/name: pages
    release: prometheus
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
  namespaceSelector: {}
  podMetricsEndpoints:
  - port: metrics
    relabelings:
    - action: replace
      sourceLabels:
      - __meta_kubernetes_pod_label_cache_example_com_name
      targetLabel: cache
    - action: replace
      sourceLabels:
      - __meta_kubernetes_pod_label_cache_example_com_shard
      targetLabel: shard
  selector:
    matchLabels:
      cache.example.com/name: pages
