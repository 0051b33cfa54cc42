# Serves v1alpha1 through the conversion webhook, with a certificate that the operator issues itself.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
configurations:
  - kustomizeconfig.yaml
patches:
  - path: crd_patch.yaml
    target: {kind: CustomResourceDefinition, name: memcacheds.cache.example.com}
  - path: manager_patch.yaml
    target: {kind: Deployment, name: controller-manager}
