metadata: {name: pages, namespace: shop, uid: the-uid}
spec:
  replicas: 1
  rollout: {strategy: Replace}
  resources:
    requests: {cpu: 500m}
  tls: {secretName: pages-tls, allowPlaintext: true, requireClientCert: true}
  auth: {secretName: pages-auth}
  access:
    from:
      - podSelector:
          matchLabels: {app: shop}
  monitoring:
    enabled: true
    labels: {release: prometheus}
