# shellcheck shell=bash
# What both kinds of cluster share.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

export CLUSTER_NAME=memcached-operator
# kind mounts it, and Colima's machine sees only the home folder. The local cluster needs root.
if [ $EUID = 0 ]; then state=/var/tmp; else state=$HOME/.cache; fi
export CLUSTER_DIR=${CLUSTER_DIR:-$state/$CLUSTER_NAME-cluster}
unset state
export API_PORT=${API_PORT:-16443}
export OPERATOR_NAMESPACE=memcached-operator-system
export KUBECONFIG=$LOCALBIN/kubeconfig
export PATH=$LOCALBIN:$PATH:/usr/sbin:/sbin

# claim_dir PROVIDER: creates the cluster's folder. Only a folder marked this way is ever deleted.
claim_dir() {
  [ -e "$CLUSTER_DIR/provider" ] || [ -z "$(ls -A "$CLUSTER_DIR" 2>/dev/null)" ] ||
    die "$CLUSTER_DIR holds files that are not a cluster's; set CLUSTER_DIR to a new folder"
  mkdir -p "$CLUSTER_DIR/log"
  chmod 700 "$CLUSTER_DIR"
  echo "$1" >"$CLUSTER_DIR/provider"
}
