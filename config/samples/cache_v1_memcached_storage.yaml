# Two shards that each hold nine times their memory, on the node's disk, and keep that through a restart.
apiVersion: cache.example.com/v1
kind: Memcached
metadata:
  name: chunks
spec:
  replicas: 2
  memory: 1Gi
  storage:
    size: 10Gi
