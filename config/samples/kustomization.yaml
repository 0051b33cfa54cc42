apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cache_v1_memcached.yaml
  - cache_v1alpha1_memcached.yaml
  - cache_v1_demo.yaml
