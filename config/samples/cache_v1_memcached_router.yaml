# Clients connect to routers, so that no shard's restart closes a connection.
apiVersion: cache.example.com/v1
kind: Memcached
metadata:
  name: carts
spec:
  replicas: 2
  router: {}
