metadata: {name: pages, namespace: shop, uid: the-uid}
spec:
  sharding: Client
  resources:
    requests: {cpu: 500m}
  tls: {secretName: pages-tls}
  auth: {secretName: pages-auth, protocol: Text}
  access:
    from:
      - ipBlock: {cidr: 10.0.0.0/8}
