# Serves the operator's metrics over HTTPS, to clients that are bound to the metrics-reader role.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
  - auth_role.yaml
  - reader_role.yaml
patches:
  - path: manager_patch.yaml
    target: {kind: Deployment, name: controller-manager}
