# The operator for a list of namespaces, with no cluster role. Set WATCH_NAMESPACE to that list, and apply
# access.yaml in each.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: memcached-operator-system
namePrefix: memcached-operator-
labels:
  - pairs:
      app.kubernetes.io/name: memcached-operator
resources:
  - ../crd
  - ../manager
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: controller-manager, namespace: system}
      spec:
        template:
          spec:
            containers:
              - name: manager
                env: [{name: WATCH_NAMESPACE, value: default}]
