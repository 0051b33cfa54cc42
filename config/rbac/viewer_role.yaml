# Joins the built-in view role, and through it edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: viewer-role
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [cache.example.com]
    resources: [memcacheds, memcacheds/status, memcacheds/scale, demos, demos/status]
    verbs: [get, list, watch]
