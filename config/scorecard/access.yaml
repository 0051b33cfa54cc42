# A namespace for `operator-sdk scorecard`, whose pods may manage caches in it. It is not part of the bundle.
apiVersion: v1
kind: Namespace
metadata:
  name: memcached-scorecard
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scorecard
  namespace: memcached-scorecard
rules:
  - apiGroups: [cache.example.com]
    resources: [memcacheds]
    verbs: [create, get, delete]
  - apiGroups: [cache.example.com]
    resources: [memcacheds/scale]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scorecard
  namespace: memcached-scorecard
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scorecard}
subjects:
  - {kind: ServiceAccount, name: default, namespace: memcached-scorecard}
