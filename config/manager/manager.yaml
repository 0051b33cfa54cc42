apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    control-plane: controller-manager
spec:
  # A shard with two copies needs an operator to get over a lost node, also if that was the leader's.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: memcached-operator
      control-plane: controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: memcached-operator
        control-plane: controller-manager
      annotations:
        kubectl.kubernetes.io/default-container: manager
    spec:
      serviceAccountName: controller-manager
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # A shard on a lost node waits for the operator, so that must not sit out five minutes there.
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: memcached-operator, control-plane: controller-manager}
                matchLabelKeys: [pod-template-hash]
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: memcached-operator, control-plane: controller-manager}
                matchLabelKeys: [pod-template-hash]
      containers:
        - name: manager
          image: controller:latest
          imagePullPolicy: IfNotPresent
          command: [/manager]
          args:
            - --leader-elect
          env:
            - name: RELATED_IMAGE_MEMCACHED
              value: docker.io/library/memcached:1.6.45
            # The agent is in the operator's own image. kustomizeconfig.yaml has `images` rewrite this too.
            - name: RELATED_IMAGE_AGENT
              value: controller:latest
            - name: WATCH_NAMESPACE
              value: ""
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: probes, containerPort: 8081, protocol: TCP}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
