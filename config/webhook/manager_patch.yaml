- op: add
  path: /spec/template/spec/containers/0/args/-
  value: --conversion-webhook=self-signed
- op: add
  path: /spec/template/spec/containers/0/ports/-
  value: {name: webhook, containerPort: 9443, protocol: TCP}
