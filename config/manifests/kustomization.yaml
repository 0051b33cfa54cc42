# What `make bundle` packs. The ClusterServiceVersion starts from the file in bases.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
  - ../samples
  - ../scorecard
