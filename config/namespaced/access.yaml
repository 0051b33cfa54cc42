# What the operator needs in each namespace of WATCH_NAMESPACE: kubectl apply -n NAMESPACE -f access.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: memcached-operator
rules:
  - apiGroups: [cache.example.com]
    resources: [memcacheds]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [cache.example.com]
    resources: [demos]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [cache.example.com]
    resources: [memcacheds/status, demos/status]
    verbs: [patch]
  - apiGroups: [cache.example.com]
    resources: [memcacheds/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments, controllerrevisions]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, patch, delete]
  - apiGroups: [autoscaling]
    resources: ["*"]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services, secrets, configmaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  # In a Role, this covers only the Role's own namespace, whose consent to Demos it reads.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: memcached-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: memcached-operator}
subjects:
  - {kind: ServiceAccount, name: memcached-operator-controller-manager, namespace: memcached-operator-system}
