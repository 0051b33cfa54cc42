# Plain memcached: a list of servers that clients hash over, and that restart empty.
apiVersion: cache.example.com/v1
kind: Memcached
metadata:
  name: fragments
spec:
  replicas: 2
  sharding: Client
  rollout:
    strategy: Replace
