# OLM's two controllers. Its package server, which only lists catalogs, is left out.
apiVersion: v1
kind: Namespace
metadata: {name: olm}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: olm, namespace: olm}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: olm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: olm, namespace: olm}
---
apiVersion: operators.coreos.com/v1
kind: OLMConfig
metadata: {name: cluster}
---
# Where a standard OLM takes operators for all namespaces.
apiVersion: v1
kind: Namespace
metadata: {name: operators}
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: global-operators, namespace: operators}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: olm-operator, namespace: olm}
spec:
  selector:
    matchLabels: {app: olm-operator}
  template:
    metadata:
      labels: {app: olm-operator}
    spec:
      serviceAccountName: olm
      containers:
        - name: olm-operator
          image: localhost:5000/olm:local
          command: [/bin/olm]
          args:
            - --namespace=olm
            - --writeStatusName=
          env:
            - {name: OPERATOR_NAMESPACE, value: olm}
            - {name: OPERATOR_NAME, value: olm-operator}
          readinessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: catalog-operator, namespace: olm}
spec:
  selector:
    matchLabels: {app: catalog-operator}
  template:
    metadata:
      labels: {app: catalog-operator}
    spec:
      serviceAccountName: olm
      containers:
        - name: catalog-operator
          image: localhost:5000/olm:local
          command: [/bin/catalog]
          args:
            - --namespace=olm
            - --writeStatusName=
            - --opmImage=localhost:5000/opm:local
            - --util-image=localhost:5000/olm:local
            - --set-workload-user-id=true
          env:
            - {name: OPERATOR_NAMESPACE, value: olm}
            - {name: OPERATOR_NAME, value: catalog-operator}
          readinessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 2
