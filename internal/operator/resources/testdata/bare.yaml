metadata: {name: pages, namespace: shop, uid: the-uid}
spec:
  rollout: {strategy: Replace}
