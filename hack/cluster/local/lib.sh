# shellcheck shell=bash
# What the host's side of the local cluster shares.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

export LOCAL=$ROOT/hack/cluster/local
export NODE_TOOLS=$LOCALBIN/tools/node
export ENFORCER=$LOCALBIN/tools/kube-network-policies-${NETWORK_POLICIES_VERSION:-}
# shellcheck disable=SC2034 # the command that starts a node
IN_NAMESPACES=(unshare --cgroup --ipc --mount --net --pid --uts --fork --kill-child --mount-proc
  catatonit -- "$LOCAL/node/main")

# pid_of node|worker-N|relay: prints that process's pid. Pids are reused, so its command line must name our folder.
pid_of() {
  local pid
  pid=$(cat "$CLUSTER_DIR/$1.pid" 2>/dev/null) && grep -qsF "$CLUSTER_DIR" "/proc/$pid/cmdline" && echo "$pid"
}

node_pid() { pid_of node || die "the cluster is not up; run: make cluster-up"; }

# on_node COMMAND...: runs it in the first node's network.
on_node() { nsenter --target "$(node_pid)" --net "$@"; }

# create_cgroups NAME: makes a child of that name in each cgroup that it reads, and prints those.
create_cgroups() {
  local parent
  while read -r parent; do
    mkdir -p "$parent/$1"
    if [ -e "$parent/cpuset.cpus" ]; then cp "$parent"/cpuset.{cpus,mems} "$parent/$1"; fi
    echo "$parent/$1"
  done
}

# join_cgroups FILE and remove_cgroups FILE take such a list.
join_cgroups() {
  local cgroup
  while read -r cgroup; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done <"$1"
}

remove_cgroup() { [ ! -d "$1" ] || find "$1" -depth -type d -exec rmdir {} + 2>/dev/null; }
remove_cgroups() {
  local cgroup
  while read -r cgroup; do
    within 60 remove_cgroup "$cgroup" || die "the cgroup $cgroup is still in use; try again: make cluster-down"
  done <"$1"
}

# within SECONDS COMMAND...: retries the command until it succeeds or the time is up.
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    [ "$SECONDS" -lt "$deadline" ] || return 1
    sleep 0.2
  done
}

# split_image IMAGE: prints its registry's host, and its path there.
split_image() {
  local host=${1%%/*}
  if [[ $1 != */* ]]; then
    echo "docker.io library/$1"
  elif [[ $host != *[.:]* && $host != localhost ]]; then
    echo "docker.io $1"
  else
    echo "$host ${1#*/}"
  fi
}

# Runs where the registry is reachable, with storage that ends with the cluster.
# No flag moves buildah's blob cache out of /var/lib/containers, hence the tmpfs.
buildah() {
  local store=$CLUSTER_DIR/${IMAGE_STORE:-buildah}
  CONTAINERS_CONF=$LOCAL/config/containers.conf TMPDIR=$CLUSTER_DIR "$LOCAL/run" \
    sh -c 'mount --mkdir -t tmpfs tmpfs /var/lib/containers && exec buildah "$@"' sh \
    --storage-driver overlay --root "$store/root" --runroot "$store/run" "$@"
}
