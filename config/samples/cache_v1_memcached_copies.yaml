# Each shard is on two nodes, so that a crash or a lost node loses no write.
apiVersion: cache.example.com/v1
kind: Memcached
metadata:
  name: sessions
spec:
  replicas: 2
  copies: 2
