# cluster: everything, in all namespaces. namespaces: only in watchNamespaces, with no cluster role.
# pods: only the pod controller, with no CRD.
scope: cluster
watchNamespaces: []

# An empty image is the release's. The agent's follows the operator's.
images:
  operator: ""
  agent: ""
  memcached: ""
imagePullSecrets: []

# Merged over the shipped requests and limits, which yield where a request would be above its limit.
resources: {}

podLabels: {}
podAnnotations: {}

nodeSelector: {}
# Merged with the shipped podAntiAffinity, which keeps the two operators apart.
affinity: {}
# Added to the shipped one.
tolerations: []
priorityClassName: ""

# More of the operator's flags, such as --cluster-domain=cluster.local.
extraArgs: []
