apiVersion: cache.example.com/v1
kind: Memcached
metadata:
  name: pages
spec:
  replicas: 3
  memory: 64Mi
