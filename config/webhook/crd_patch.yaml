- {op: test, path: /spec/versions/1/name, value: v1alpha1}
- {op: replace, path: /spec/versions/1/served, value: true}
- op: add
  path: /spec/conversion
  value:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {namespace: system, name: webhook-service, path: /convert}
