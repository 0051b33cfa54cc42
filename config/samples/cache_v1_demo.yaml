apiVersion: cache.example.com/v1
kind: Demo
metadata:
  name: preview
spec:
  lifetime: 2h
  replicas: 1
  memory: 64Mi
