# The CRDs for an operator that runs without its webhook, as with `make install && make run`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/cache.example.com_demos.yaml
  - bases/cache.example.com_memcacheds.yaml
patches:
  - path: patches/v1_only.yaml
    target: {kind: CustomResourceDefinition, name: memcacheds.cache.example.com}
