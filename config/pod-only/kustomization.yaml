# The pod controller alone. It needs no CRD, and can write nothing but Events.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: memcached-operator-system
namePrefix: memcached-operator-
labels:
  - pairs:
      app.kubernetes.io/name: memcached-operator
resources:
  - ../manager
  - role.yaml
components:
  - ../metrics
patches:
  - target: {kind: Deployment, name: controller-manager}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --controllers=pod}
