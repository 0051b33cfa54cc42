# shellcheck shell=bash
# The node's programs, in the order they start. Paths are relative to the cluster's folder.

# One self-signed key serves the API server and the registry, and signs service account tokens.
create_credentials() {
  local token
  mkdir pki
  openssl req -x509 -newkey rsa:2048 -noenc -days 365 -subj "/CN=$CLUSTER_NAME" -keyout pki/tls.key -out pki/tls.crt \
    -addext "subjectAltName=DNS:localhost,DNS:kubernetes.default.svc,IP:127.0.0.1,IP:10.96.0.1,IP:$NODE_IP"
  token=$(openssl rand -hex 32)
  echo "$token,admin,admin,system:masters" >pki/tokens.csv
  kubectl config set-cluster local --server="https://127.0.0.1:$API_PORT" \
    --certificate-authority=pki/tls.crt --embed-certs
  kubectl config set-credentials admin --token="$token"
  kubectl config set-context local --cluster=local --user=admin
  kubectl config use-context local
}

start_registry() {
  local registry
  for registry in docker.io gcr.io ghcr.io quay.io registry.k8s.io localhost:5000; do
    install -D config/hosts.toml "hosts/$registry/hosts.toml"
  done
  start docker-registry serve config/registry.yaml
}

start_control_plane() {
  start etcd --data-dir=/var/lib/etcd
  start kube-apiserver \
    --etcd-servers=http://127.0.0.1:2379 \
    --advertise-address="$NODE_IP" --secure-port="$API_PORT" --service-cluster-ip-range=10.96.0.0/16 \
    --tls-cert-file=pki/tls.crt --tls-private-key-file=pki/tls.key \
    --token-auth-file=pki/tokens.csv --client-ca-file=pki/tls.crt --authorization-mode=RBAC \
    --requestheader-client-ca-file=pki/tls.crt --requestheader-allowed-names=front-proxy \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file=pki/tls.key --service-account-signing-key-file=pki/tls.key \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
    --enable-aggregator-routing --kubelet-preferred-address-types=InternalIP \
    --audit-policy-file=config/audit-policy.yaml --audit-log-path=log/audit.json --audit-log-maxsize=1000
  start socat UNIX-LISTEN:api.sock,fork "TCP:127.0.0.1:$API_PORT,nodelay"
  await kube-apiserver kubectl get --raw /readyz

  start kube-scheduler --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
  start kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false \
    --root-ca-file=pki/tls.crt --service-account-private-key-file=pki/tls.key \
    --flex-volume-plugin-dir=/var/lib/volume-plugins --kube-api-qps=500 --kube-api-burst=1000
}

# start_kubelet N: each node is a zone, since Kubernetes evicts more slowly in a zone that has lost several.
start_kubelet() {
  start containerd --config=config/containerd.toml
  await containerd ctr version
  start kubelet --kubeconfig=kubeconfig --config=config/kubelet.yaml --node-ip="10.200.0.$1" \
    --node-labels="topology.kubernetes.io/zone=zone-$1"
  # The conntrack settings are the whole machine's; zero leaves them alone.
  start kube-proxy --kubeconfig=kubeconfig --proxy-mode=nftables --cluster-cidr=10.244.0.0/16 \
    --iptables-min-sync-period="$([ -n "${HARSH:-}" ] && echo 10s || echo 0)" \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
  await kubelet kubectl wait "node/$(hostname)" --for=condition=Ready --timeout=5s
}

start_first_node() {
  create_credentials
  start_registry
  start_control_plane
  # A harsh cluster has the delays of a hosted one.
  [ -z "${HARSH:-}" ] || sed -i 's/^    errors$/&\n    cache 30/; s/^ *kubeconfig .*/&\n        ttl 30/' config/Corefile
  start coredns -conf config/Corefile
  start_kubelet 1
  await docker-registry socat /dev/null TCP:127.0.0.1:5000
  await kube-controller-manager kubectl get serviceaccount default
  await coredns getent hosts kubernetes.default.svc.cluster.local
}

start_worker() {
  sed -i "s|10.244.0.0/24|10.244.$1.0/24|" config/cni/pods.conflist
  sed -i "s|//127.0.0.1:|//$NODE_IP:|" kubeconfig
  start socat TCP-LISTEN:5000,bind=127.0.0.1,reuseaddr,fork "TCP:$NODE_IP:5000"
  start_kubelet "$1"
}
