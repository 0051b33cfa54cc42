metadata: {name: pages, namespace: shop, uid: the-uid}
spec: {copies: 2}
