apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "cache.example.com/v1",
          "kind": "Demo",
          "metadata": {
            "name": "preview"
          },
          "spec": {
            "lifetime": "2h",
            "memory": "64Mi",
            "replicas": 1
          }
        },
        {
          "apiVersion": "cache.example.com/v1",
          "kind": "Memcached",
          "metadata": {
            "name": "pages"
          },
          "spec": {
            "memory": "64Mi",
            "replicas": 3
          }
        },
        {
          "apiVersion": "cache.example.com/v1alpha1",
          "kind": "Memcached",
          "metadata": {
            "name": "memcached-sample"
          },
          "spec": {
            "containerPort": 11211,
            "size": 1
          }
        }
      ]
    capabilities: Deep Insights
    categories: Database
    containerImage: example.com/memcached-operator:v0.3.0
    createdAt: "2026-12-31T19:27:51Z"
    description: Runs sharded memcached behind one address, with keys that outlive
      upgrades, drains and scaling.
    operatorframework.io/suggested-namespace: memcached-operator-system
    operators.operatorframework.io/builder: operator-sdk-v1.42.0
    operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
    repository: https://github.com/example/memcached-operator
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/arch.ppc64le: supported
    operatorframework.io/arch.s390x: supported
    operatorframework.io/os.linux: supported
  name: memcached-operator.v0.3.0
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: |-
        Demo is a throwaway cache for a preview or a CI run. It owns one Memcached, in its own namespace or
        another, and deletes itself when its lifetime ends.
      displayName: Demo
      kind: Demo
      name: demos.cache.example.com
      resources:
      - kind: Event
        name: ""
        version: v1
      - kind: Memcached
        name: ""
        version: v1
      specDescriptors:
      - description: |-
          Lifetime is the time from the Demo's creation until it deletes itself and its cache, such as 90m,
          1h30m or 2d. It may be changed.
        displayName: Lifetime
        path: lifetime
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Memory is the room for items in each shard, from 16Mi to 1Ti.
        displayName: Memory per shard
        path: memory
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Name is the name of the Memcached, by default the Demo's own.
          It cannot be changed.
        displayName: Cache name
        path: name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Replicas is the number of shards.
        displayName: Shards
        path: replicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      - description: |-
          TargetNamespace is the namespace of the Memcached, by default the Demo's own. Another namespace
          must consent with the annotation cache.example.com/allow-demos-from. It cannot be changed.
        displayName: Target namespace
        path: targetNamespace
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Namespace
      statusDescriptors:
      - description: Conditions are Ready, Reconciling and Stalled.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: ExpiresAt is when the Demo deletes itself and its cache.
        displayName: Expires at
        path: expiresAt
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Servers are the shards' addresses, in shard order.
        displayName: Servers
        path: servers
        x-descriptors:
        - urn:alm:descriptor:text
      - description: ServiceState is READY when the cache serves, ERROR when a person
          must act, and PENDING otherwise.
        displayName: State
        path: serviceState
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      version: v1
    - description: 'Memcached is a cache: memcached shards behind one address, which
        keep their keys through restarts and scaling.'
      displayName: Memcached
      kind: Memcached
      name: memcacheds.cache.example.com
      resources:
      - kind: ConfigMap
        name: ""
        version: v1
      - kind: ControllerRevision
        name: ""
        version: v1
      - kind: Deployment
        name: ""
        version: v1
      - kind: Event
        name: ""
        version: v1
      - kind: NetworkPolicy
        name: ""
        version: v1
      - kind: Pod
        name: ""
        version: v1
      - kind: PodDisruptionBudget
        name: ""
        version: v1
      - kind: PodMonitor
        name: ""
        version: v1
      - kind: Secret
        name: ""
        version: v1
      - kind: Service
        name: ""
        version: v1
      specDescriptors:
      - description: |-
          Access says who may connect. Without it, only pods of the cache's namespace may, unless every port asks for a login
          or a client certificate.
        displayName: Network access
        path: access
      - description: |-
          Egress lets the pods reach DNS and each other, and nothing else. Handover needs that where a policy denies
          outgoing traffic.
        displayName: Limit outgoing traffic
        path: access.egress
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: From are the peers that may reach the client ports, as in a NetworkPolicy.
          At least one is needed.
        displayName: Admitted peers
        path: access.from
      - description: MetricsFrom are the peers that may scrape port 9150, with monitoring.
          Without any, everyone may.
        displayName: Admitted scrapers
        path: access.metricsFrom
      - description: Agent is the container beside memcached.
        displayName: Agent
        path: agent
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Resources replace those that the operator derives, one by one. A memory limit that is too low for a handover
          gives the state ERROR.
        displayName: Agent's resources
        path: agent.resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Auth makes clients log in, on every port.
        displayName: Authentication
        path: auth
      - description: |-
          AdditionalSecretNames name more such Secrets, each of which is a login too. Only the first is in the binding. They
          need rollout.strategy: Handover.
        displayName: Further logins
        path: auth.additionalSecretNames
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          OverlapSeconds is for how long a replaced password still counts: 600 if it is left out. Bare memcached has no
          overlap.
        displayName: Overlap of passwords
        path: auth.overlapSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Protocol is the one that the binding names: SASL, for clients of the binary protocol, or Text, for those of the text
          and meta protocols. Both work, except on bare memcached, which then speaks only that one.
        displayName: Login protocol
        path: auth.protocol
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:SASL
        - urn:alm:descriptor:com.tectonic.ui:select:Text
      - description: SecretName names a Secret with the keys username and password.
          A changed login takes effect with no restart.
        displayName: Login
        path: auth.secretName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      - description: |-
          Autoscaling has the operator set replicas, by how much the hit rate would gain or lose. Leave replicas out of a
          manifest that has it. It needs sharding: Server.
        displayName: Autoscaling
        path: autoscaling
      - description: AvoidableMissPercent is the share of reads that may be avoidable
          misses, as a whole number.
        displayName: Avoidable misses, in percent
        path: autoscaling.avoidableMissPercent
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MaxReplicas is the most shards.
        displayName: Most shards
        path: autoscaling.maxReplicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: MinReplicas is the fewest shards.
        displayName: Fewest shards
        path: autoscaling.minReplicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: ScaleDownAfterSeconds is for how long fewer shards must have
          been enough, before any is removed.
        displayName: Seconds before scaling down
        path: autoscaling.scaleDownAfterSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: CommonMetadata goes on every object that the cache owns, and
          on its pods.
        displayName: Common metadata
        path: commonMetadata
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Copies is how many pods hold each shard's contents: 1, as when it is left out, or 2. With 2, a crash or a lost node
          loses no write, and each shard takes twice the memory, on two nodes. It needs sharding: Server. Changing it keeps
          the keys.
        displayName: Copies of each shard
        path: copies
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: |-
          ExtraArgs are added to memcached's command line. A flag that a field sets gives the state ERROR, and
          so do listener, TLS and authentication flags. With storage, they may tune extstore.
        displayName: Extra arguments
        path: extraArgs
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Image is the memcached image, version 1.6 or later; SASL and Handover need 1.6.19. Without it, a
          shard gets the operator's default and keeps that until the cache is next restarted.
        displayName: Image
        path: image
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: MaxConnections is the number of client connections that each
          shard accepts at once, or with a router each router.
        displayName: Connections per shard
        path: maxConnections
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: |-
          MaxItemSize is the size of the largest item, with its key and header: from 512Ki to 1Gi, and at
          most half of memory. It is rounded up to a multiple of 512Ki.
        displayName: Largest item
        path: maxItemSize
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Memory is the room for items in each shard, from 16Mi to 1Ti, rounded down to whole MiB.
          The pod needs more than this; see resources.
        displayName: Memory per shard
        path: memory
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Monitoring has Prometheus scrape the shards.
        displayName: Monitoring
        path: monitoring
      - description: Enabled serves each shard's metrics on port 9150, and makes a
          PodMonitor if the cluster has that kind.
        displayName: Enabled
        path: monitoring.enabled
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Labels are added to the PodMonitor, for a Prometheus that selects
          by them.
        displayName: PodMonitor labels
        path: monitoring.labels
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: PodTemplate sets the metadata, placement and identity of the
          shards' pods.
        displayName: Pod template
        path: podTemplate
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Patch is a strategic merge patch over the pod's spec, of at most 32 KiB: for sidecars, volumes, environment
          variables, DNS or a runtime class. One that changes the operator's ports, probes, commands or volumes gives the
          state ERROR.
        displayName: Pod patch
        path: podTemplate.patch
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Port is the plaintext port that clients connect to. A new one
          takes effect once every shard has restarted.
        displayName: Port
        path: port
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Replicas is the number of shards. Each key is on one of them. Scaling adds or removes the highest shards and
          restarts no other. Keys move to their new shards, unless clients do the hashing; see sharding.
          If it is left out, the operator fills in the cache's present size, which is 1 for a new cache.
        displayName: Shards
        path: replicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      - description: |-
          Resources are those of the memcached container. The memory request and limit are derived from memory,
          maxConnections, tls, rollout and storage unless given. A limit below the derived one gives the state ERROR.
        displayName: Resources
        path: resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Rollout says how a change reaches running shards.
        displayName: Rollout
        path: rollout
      - description: |-
          OnFailure is what a rollout does when a successor cannot take the contents, or has no room to start beside the
          old pod. With Stop, the old pod serves on and the state is ERROR. With StartEmpty, the old pod is ended.
        displayName: When contents cannot move
        path: rollout.onFailure
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Stop
        - urn:alm:descriptor:com.tectonic.ui:select:StartEmpty
      - description: PauseSeconds is the time that a restarted shard gets to warm
          up before the next one restarts.
        displayName: Pause between shards
        path: rollout.pauseSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: |-
          Strategy is the way to replace a shard's pod. With Handover, the shard keeps its contents through changes,
          restarts and drains. With Replace, it is bare memcached, and restarts empty. Changing the strategy restarts the
          shards empty, one at a time.
        displayName: Strategy
        path: rollout.strategy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Handover
        - urn:alm:descriptor:com.tectonic.ui:select:Replace
      - description: |-
          TimeoutSeconds is, with Handover, how long an evicted or deleted pod waits for a successor, and how long a copy
          may take. The pod's grace period is 30 seconds longer.
        displayName: Handover timeout
        path: rollout.timeoutSeconds
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Router has clients connect to pods of their own, so that no shard's restart closes a connection. Turning it on or
          off keeps the keys. It needs rollout.strategy: Handover.
        displayName: Router
        path: router
      - description: |-
          Replicas is the number of routers. They hold no data. If it is left out, there are 2 at first, and an
          autoscaler may scale the Deployment NAME-router.
        displayName: Routers
        path: router.replicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: |-
          Resources replace those that the operator derives for each router, one by one. A memory limit that is too low to
          work with gives the state ERROR.
        displayName: Router's resources
        path: router.resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Service describes the Services that clients use.
        displayName: Services
        path: service
      - description: |-
          TrafficDistribution is that of the cache's one address, such as PreferClose. An API server that does not know the
          field leaves it out.
        displayName: Traffic distribution
        path: service.trafficDistribution
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: |-
          Type is that of each published address: ClusterIP, which is the default, NodePort or LoadBalancer. The last two need
          access, a login or client certificates.
        displayName: Service type
        path: service.type
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:ClusterIP
        - urn:alm:descriptor:com.tectonic.ui:select:NodePort
        - urn:alm:descriptor:com.tectonic.ui:select:LoadBalancer
      - description: |-
          Sharding says who picks a key's shard. With Server, the cache has one address, and scaling keeps the keys. With
          Client, it is a list of independent servers, and scaling can bring old values back. If it is left out, it is Server
          with a router, Client with the strategy Replace, and otherwise what is in force, or Server for a new cache. Going
          from Client to Server keeps the keys, and going back empties the cache.
        displayName: Sharding
        path: sharding
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:Server
        - urn:alm:descriptor:com.tectonic.ui:select:Client
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Storage gives each shard a volume for the values that do not
          fit its memory, with memcached's extstore.
        displayName: Storage
        path: storage
      - description: Size is that of each pod's volume, from 1Gi to 4Ti. Values get
          nine tenths of it.
        displayName: Storage per shard
        path: storage.size
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: |-
          StorageClassName gives each pod a generic ephemeral volume of this class. Without it the volume is an emptyDir, on
          the node's own disk.
        displayName: Storage class
        path: storage.storageClassName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:StorageClass
      - description: Threads is the number of worker threads in each shard.
        displayName: Threads
        path: threads
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: TLS encrypts clients' connections. It closes the plaintext port,
          unless allowPlaintext is on.
        displayName: TLS
        path: tls
      - description: AllowPlaintext keeps spec.port open beside the TLS port, while
          clients move over.
        displayName: Allow plaintext
        path: tls.allowPlaintext
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Port is the port that TLS clients connect to.
        displayName: TLS port
        path: tls.port
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: RequireClientCert admits to the TLS port only clients with a
          certificate that the Secret's ca.crt has signed.
        displayName: Require client certificates
        path: tls.requireClientCert
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: |-
          SecretName names a Secret with tls.crt, tls.key and, optionally, ca.crt, as cert-manager writes it.
          A renewed certificate takes effect with no restart.
        displayName: Certificate
        path: tls.secretName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Secret
      statusDescriptors:
      - description: Binding names the Secret that holds what a client needs to connect.
        displayName: Binding
        path: binding
      - description: |-
          Conditions are Ready, Reconciling, Stalled and UpToDate. Degraded, CertificateIncomplete and AgentsUnheard are
          there while they hold.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: ReadyReplicas is the number of shards that answer, with the current
          spec or an earlier one.
        displayName: Ready shards
        path: readyReplicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Replicas is the number of shards that exist.
        displayName: Shards
        path: replicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Servers has the cache's one address, with the TLS port if there is one. With sharding: Client it has each shard's,
          in shard order, and every client needs the whole list.
        displayName: Servers
        path: servers
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          ServiceState is READY when every shard serves the current spec, ERROR when a person must act,
          and PENDING otherwise.
        displayName: State
        path: serviceState
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Sharding is the one in force.
        displayName: Sharding
        path: sharding
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Shards says how each shard stands, in shard order. Nothing in
          it changes while the cache is at rest.
        displayName: Each shard
        path: shards
      version: v1
    - description: Memcached is a cache in the shape of the Operator SDK tutorial.
        New manifests should use v1.
      displayName: Memcached
      kind: Memcached
      name: memcacheds.cache.example.com
      resources:
      - kind: ControllerRevision
        name: ""
        version: v1
      - kind: Deployment
        name: ""
        version: v1
      - kind: Event
        name: ""
        version: v1
      - kind: Pod
        name: ""
        version: v1
      - kind: PodDisruptionBudget
        name: ""
        version: v1
      - kind: Secret
        name: ""
        version: v1
      - kind: Service
        name: ""
        version: v1
      specDescriptors:
      - description: ContainerPort is the port that clients connect to, 11211 if left
          out. It is port in v1.
        displayName: Port
        path: containerPort
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Size is the number of shards, 1 if left out. It is replicas in
          v1.
        displayName: Shards
        path: size
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      statusDescriptors:
      - description: Binding names the Secret that holds what a client needs to connect.
        displayName: Binding
        path: binding
      - description: |-
          Conditions are Ready, Reconciling, Stalled and UpToDate. Degraded, CertificateIncomplete and AgentsUnheard are
          there while they hold.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: ReadyReplicas is the number of shards that answer, with the current
          spec or an earlier one.
        displayName: Ready shards
        path: readyReplicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Replicas is the number of shards that exist.
        displayName: Shards
        path: replicas
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Servers has the cache's one address, with the TLS port if there is one. With sharding: Client it has each shard's,
          in shard order, and every client needs the whole list.
        displayName: Servers
        path: servers
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          ServiceState is READY when every shard serves the current spec, ERROR when a person must act,
          and PENDING otherwise.
        displayName: State
        path: serviceState
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Sharding is the one in force.
        displayName: Sharding
        path: sharding
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Shards says how each shard stands, in shard order. Nothing in
          it changes while the cache is at rest.
        displayName: Each shard
        path: shards
      version: v1alpha1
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
  displayName: Memcached Operator
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHdpZHRoPSIxMjgiIGhlaWdodD0iMTI4IiB2aWV3Qm94PSIwIDAgMTI4IDEyOCI+CiAgPHRpdGxlPlRocmVlIHNoYXJkcyBvbiBhIHJpbmc8L3RpdGxlPgogIDxyZWN0IHdpZHRoPSIxMjgiIGhlaWdodD0iMTI4IiByeD0iMjQiIGZpbGw9IiMxNjMyNGYiLz4KICA8ZyBmaWxsPSJub25lIiBzdHJva2Utd2lkdGg9IjE4IiBzdHJva2UtZGFzaGFycmF5PSI2OS42IDE3MCI+CiAgICA8Y2lyY2xlIGN4PSI2NCIgY3k9IjY0IiByPSIzOCIgc3Ryb2tlPSIjNWVkM2MwIiB0cmFuc2Zvcm09InJvdGF0ZSgtODIuNSA2NCA2NCkiLz4KICAgIDxjaXJjbGUgY3g9IjY0IiBjeT0iNjQiIHI9IjM4IiBzdHJva2U9IiM1ZWQzYzAiIHRyYW5zZm9ybT0icm90YXRlKDM3LjUgNjQgNjQpIi8+CiAgICA8Y2lyY2xlIGN4PSI2NCIgY3k9IjY0IiByPSIzOCIgc3Ryb2tlPSIjZmZjODU3IiB0cmFuc2Zvcm09InJvdGF0ZSgxNTcuNSA2NCA2NCkiLz4KICA8L2c+CiAgPHBhdGggZD0iTTY4IDQ0IDUyIDY3aDEwbC0yIDE3IDE2LTIzSDY2eiIgZmlsbD0iI2ZmZiIvPgo8L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - ""
          resources:
          - configmaps
          - secrets
          - services
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - delete
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - pods/portforward
          verbs:
          - create
          - get
        - apiGroups:
          - admissionregistration.k8s.io
          resourceNames:
          - restored-pods.cache.example.com
          - unconverted.cache.example.com
          resources:
          - validatingadmissionpolicies
          - validatingadmissionpolicybindings
          verbs:
          - create
          - get
          - patch
        - apiGroups:
          - apiextensions.k8s.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - apiextensions.k8s.io
          resourceNames:
          - memcacheds.cache.example.com
          resources:
          - customresourcedefinitions
          verbs:
          - get
        - apiGroups:
          - apps
          resources:
          - controllerrevisions
          - deployments
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - apps
          resources:
          - replicasets
          verbs:
          - delete
          - list
          - patch
        - apiGroups:
          - autoscaling
          resources:
          - '*'
          verbs:
          - list
        - apiGroups:
          - cache.example.com
          resources:
          - demos
          verbs:
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - cache.example.com
          resources:
          - demos/status
          - memcacheds/status
          verbs:
          - patch
        - apiGroups:
          - cache.example.com
          resources:
          - memcacheds
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - cache.example.com
          resources:
          - memcacheds/finalizers
          verbs:
          - update
        - apiGroups:
          - events.k8s.io
          resources:
          - events
          verbs:
          - create
          - get
          - patch
        - apiGroups:
          - monitoring.coreos.com
          resources:
          - podmonitors
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - networking.k8s.io
          resources:
          - networkpolicies
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - create
          - delete
          - get
          - list
          - patch
          - watch
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: memcached-operator-controller-manager
      deployments:
      - label:
          app.kubernetes.io/name: memcached-operator
          control-plane: controller-manager
        name: memcached-operator-controller-manager
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/name: memcached-operator
              control-plane: controller-manager
          strategy: {}
          template:
            metadata:
              annotations:
                kubectl.kubernetes.io/default-container: manager
              labels:
                app.kubernetes.io/name: memcached-operator
                control-plane: controller-manager
            spec:
              affinity:
                podAntiAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                  - podAffinityTerm:
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/name: memcached-operator
                          control-plane: controller-manager
                      matchLabelKeys:
                      - pod-template-hash
                      topologyKey: kubernetes.io/hostname
                    weight: 50
                  - podAffinityTerm:
                      labelSelector:
                        matchLabels:
                          app.kubernetes.io/name: memcached-operator
                          control-plane: controller-manager
                      matchLabelKeys:
                      - pod-template-hash
                      topologyKey: topology.kubernetes.io/zone
                    weight: 100
              containers:
              - args:
                - --leader-elect
                - --conversion-webhook=mounted
                - --metrics-bind-address=:8443
                - --admission-policies
                command:
                - /manager
                env:
                - name: RELATED_IMAGE_MEMCACHED
                  value: docker.io/library/memcached:1.6.45
                - name: RELATED_IMAGE_AGENT
                  value: example.com/memcached-operator:v0.3.0
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                - name: GOMEMLIMIT
                  valueFrom:
                    resourceFieldRef:
                      divisor: "1"
                      resource: limits.memory
                image: example.com/memcached-operator:v0.3.0
                imagePullPolicy: IfNotPresent
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: probes
                  initialDelaySeconds: 15
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 8081
                  name: probes
                  protocol: TCP
                - containerPort: 9443
                  name: webhook
                  protocol: TCP
                - containerPort: 8443
                  name: metrics
                  protocol: TCP
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: probes
                  periodSeconds: 2
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 256Mi
                  requests:
                    cpu: 50m
                    memory: 192Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: memcached-operator-controller-manager
              terminationGracePeriodSeconds: 30
              tolerations:
              - effect: NoExecute
                key: node.kubernetes.io/unreachable
                operator: Exists
                tolerationSeconds: 10
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - memcached-operator.cache.example.com
          resources:
          - leases
          verbs:
          - get
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        serviceAccountName: memcached-operator-controller-manager
    strategy: deployment
  installModes:
  - supported: false
    type: OwnNamespace
  - supported: false
    type: SingleNamespace
  - supported: false
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - memcached
  - cache
  - key-value
  - sharding
  links:
  - name: Source
    url: https://github.com/example/memcached-operator
  - name: Manual
    url: https://github.com/example/memcached-operator/tree/main/docs
  maintainers:
  - email: maintainers@example.com
    name: The memcached-operator maintainers
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: The memcached-operator project
    url: https://github.com/example/memcached-operator
  relatedImages:
  - image: docker.io/library/memcached:1.6.45
    name: memcached
  - image: example.com/memcached-operator:v0.3.0
    name: agent
  version: 0.3.0
  webhookdefinitions:
  - admissionReviewVersions:
    - v1
    containerPort: 443
    conversionCRDs:
    - memcacheds.cache.example.com
    deploymentName: memcached-operator-controller-manager
    generateName: cmemcacheds.kb.io
    sideEffects: None
    targetPort: 9443
    type: ConversionWebhook
    webhookPath: /convert
