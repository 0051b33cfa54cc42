# The written part of the ClusterServiceVersion. `make bundle` adds the version, the icon, the Deployment and its
# permissions, the samples, and the descriptors that are marked in api/.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: memcached-operator.v0.0.0
  annotations:
    capabilities: Deep Insights
    categories: Database
    description: Runs sharded memcached behind one address, with keys that outlive upgrades, drains and scaling.
    operatorframework.io/suggested-namespace: memcached-operator-system
    repository: https://github.com/example/memcached-operator
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/arch.ppc64le: supported
    operatorframework.io/arch.s390x: supported
    operatorframework.io/os.linux: supported
spec:
  displayName: Memcached Operator
  description: |
    This operator runs memcached as a managed cloud cache would, on your own cluster.

    - **One address.** The cache is one memcached to its clients, however many shards it has.
    - **Keys are kept** through upgrades, resizes, drains and scaling, and no old value comes back.
    - **Closed to strangers.** By default, only the cache's own namespace can connect.
    - **More than memory.** With `storage`, cold values move to a volume.
    - **TLS, logins and metrics work together,** and a new certificate or password restarts nothing.
    - **A full cache stays up.** The memory limit is derived from the item memory and the connections.
    - **One shard at a time.** A bad image or flag stops at the first shard, whose old pod serves on.
    - **No surprise restarts.** Upgrading the operator restarts no cache.
    - **Errors name their fix,** in the cache's status.

    ## Create a cache

    ```yaml
    apiVersion: cache.example.com/v1
    kind: Memcached
    metadata:
      name: pages
    spec:
      replicas: 3
      memory: 512Mi
    ```

    When it is `READY`, give clients the address in `status.servers`, or mount the Secret `pages-binding`.

    A `Demo` is a throwaway cache for a preview or a CI run, which deletes itself when its lifetime ends. The operator
    also gives an Event for each new problem of any pod labelled `app.kubernetes.io/name=memcached`, whoever made it.

    ## Before you install

    The operator watches all namespaces. It needs no other operator. With the Prometheus operator installed, a cache
    with `monitoring.enabled` gets a PodMonitor; alert rules and a dashboard are in the source's `config/`.

    ## After an upgrade

    A cache keeps the images that it has. If a default has changed, its `UpToDate` condition turns False.
    Set the annotation `cache.example.com/restarted-at` to a new value when a restart suits you.
  keywords: [memcached, cache, key-value, sharding]
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: The memcached-operator project
    url: https://github.com/example/memcached-operator
  maintainers:
    - {name: The memcached-operator maintainers, email: maintainers@example.com}
  links:
    - {name: Source, url: https://github.com/example/memcached-operator}
    - {name: Manual, url: https://github.com/example/memcached-operator/tree/main/docs}
  # OLM allows a conversion webhook in this mode only.
  installModes:
    - {type: OwnNamespace, supported: false}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  version: 0.0.0
