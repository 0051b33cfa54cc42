# The operator sets replicas, by how much the hit rate would gain or lose.
apiVersion: cache.example.com/v1
kind: Memcached
metadata:
  name: catalog
spec:
  autoscaling:
    minReplicas: 2
    maxReplicas: 12
