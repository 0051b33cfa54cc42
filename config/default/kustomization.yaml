# The whole operator, for a cluster without OLM.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: memcached-operator-system
namePrefix: memcached-operator-
labels:
  - pairs:
      app.kubernetes.io/name: memcached-operator
resources:
  - ../crd
  - ../rbac
  - ../manager
components:
  - ../webhook
  - ../metrics
patches:
  - target: {kind: Deployment, name: controller-manager}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --admission-policies
