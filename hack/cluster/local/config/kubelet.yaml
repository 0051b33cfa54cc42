apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failSwapOn: false
# Tolerates a host that refuses OOM scores and rlimits.
featureGates:
  KubeletInUserNamespace: true
# Its port exists only inside the node's network.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization:
  mode: AlwaysAllow
clusterDomain: cluster.local
clusterDNS: [10.200.0.1]
resolvConf: ""
# The default is a folder of the host's.
volumePluginDir: /var/lib/volume-plugins
# Tests start many pods at once, and wait for changed Secrets to reach them.
maxPods: 250
registryPullQPS: 0
syncFrequency: 10s
# A developer's disk is often nearly full.
evictionHard:
  nodefs.available: 100Mi
imageGCHighThresholdPercent: 100
