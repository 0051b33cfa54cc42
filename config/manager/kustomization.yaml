apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - service_account.yaml
  - leader_election_role.yaml
  - manager.yaml
configurations:
  - kustomizeconfig.yaml
# The release's image, which `make bundle` writes.
images:
  - name: controller
    newName: example.com/memcached-operator
    newTag: v0.3.0
