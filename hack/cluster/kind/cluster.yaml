apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
networking:
  apiServerPort: API_PORT
nodes:
  - role: control-plane
    extraMounts:
      - {hostPath: audit-policy.yaml, containerPath: /audit/policy.yaml, readOnly: true}
      - {hostPath: log, containerPath: /audit/log}
    kubeadmConfigPatches:
      - |
        kind: ClusterConfiguration
        apiServer:
          extraArgs:
            audit-policy-file: /audit/policy.yaml
            audit-log-path: /audit/log/audit.json
          extraVolumes:
            - {name: audit, hostPath: /audit, mountPath: /audit}
