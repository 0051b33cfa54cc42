# One line for each write and each forwarded port, which is how tests count the operator's.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
  - level: Metadata
    resources: [{group: "", resources: [pods/portforward]}]
