# Installs the operator from its catalog, on a cluster that has OLM. `make catalog` sets the image and the channel.
apiVersion: v1
kind: Namespace
metadata:
  name: memcached-operator-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# With no targets, it selects all namespaces.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: memcached-operator
  namespace: memcached-operator-system
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: memcached-operator-catalog
  namespace: memcached-operator-system
spec:
  displayName: Memcached Operator
  sourceType: grpc
  image: example.com/memcached-operator-catalog:v0.3.0
  grpcPodConfig:
    securityContextConfig: restricted
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: memcached-operator
  namespace: memcached-operator-system
spec:
  name: memcached-operator
  channel: stable-v0
  source: memcached-operator-catalog
  sourceNamespace: memcached-operator-system
  installPlanApproval: Automatic
