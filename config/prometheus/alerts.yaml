# Each rule drops the label pod, so that an alert outlives a pod's replacement.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: memcached-operator
spec:
  groups:
    - name: memcached-shards
      rules:
        # One pod that answers is enough: a shard has two while it is replaced.
        - alert: MemcachedShardDown
          expr: |
            max by (namespace, cache, shard) (up{container="agent", cache!="", shard!=""})
            unless on (namespace, cache, shard) memcached_up == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A shard's pod does not answer.
            description: >-
              Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.cache }} has a pod,
              but its agent or its memcached does not answer.

        # Only an owner counts copies. The wait allows for a new backup's first copy.
        - alert: MemcachedShardHasOneCopy
          expr: |
            max by (namespace, cache, shard) (memcached_agent_copies)
            < min by (namespace, cache, shard) (memcached_agent_copies_wanted > 1)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: A shard has no backup.
            description: >-
              Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.cache }} has had no backup in sync
              for 10 minutes, so a crash would empty it.

        # A full cache evicts by design. It matters once it costs hits, and only with enough reads to tell.
        - alert: MemcachedEvictionsCostHits
          expr: |
            (
                sum by (namespace, cache) (rate(memcached_commands_total{cache!="", command="get", status="hit"}[6h]))
              / sum by (namespace, cache) (rate(memcached_commands_total{cache!="", command="get"}[6h]))
            -
                sum by (namespace, cache) (rate(memcached_commands_total{cache!="", command="get", status="hit"}[10m]))
              / sum by (namespace, cache) (rate(memcached_commands_total{cache!="", command="get"}[10m]))
            ) > 0.1
            and sum by (namespace, cache) (rate(memcached_commands_total{cache!="", command="get"}[10m])) > 1
            and sum by (namespace, cache) (rate(memcached_items_evicted_total{cache!=""}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A cache evicts items, and its hit rate is falling.
            description: >-
              {{ $labels.namespace }}/{{ $labels.cache }} evicts items, and its hit rate is
              {{ $value | humanizePercentage }} below that of the last 6 hours.
              Raise spec.memory or spec.replicas.

        # Misses that no memory would avoid count on both sides, and an idle cache has no prediction. A shard
        # counts by its reads, since one with a hot key has most of them.
        - alert: MemcachedTooSmall
          expr: |
            sum by (namespace, cache) (
              (
                avg by (namespace, cache, shard) (memcached_agent_predicted_hit_ratio{size="4"})
                - avg by (namespace, cache, shard) (memcached_agent_predicted_hit_ratio{size="1"})
              ) * sum by (namespace, cache, shard) (rate(memcached_commands_total{command="get"}[15m]))
            ) / sum by (namespace, cache) (rate(memcached_commands_total{command="get"}[15m])) > 0.05
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: More memory would raise a cache's hit rate.
            description: >-
              {{ $value | humanizePercentage }} of the reads of {{ $labels.namespace }}/{{ $labels.cache }} miss only
              for want of memory. For the size that it needs, run:
              kubectl memcached size {{ $labels.cache }} --namespace {{ $labels.namespace }}

        # The limit counts memcached's own descriptors, so a small one refuses clients before 80% is reached.
        # The ranges bridge the scrapes that a full server refuses too.
        - alert: MemcachedConnectionsNearLimit
          expr: |
            max by (namespace, cache, shard) (
              avg_over_time(memcached_current_connections{cache!=""}[10m])
                / max_over_time(memcached_max_connections{cache!=""}[10m]) > 0.8
              or increase(memcached_connections_rejected_total{cache!=""}[10m]) > 0
            )
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A shard is running out of connections.
            description: >-
              Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.cache }} uses over 80% of its
              connections, or has refused some. Raise spec.maxConnections, or shrink the clients' pools.

    - name: memcached-routers
      rules:
        # A shard can be well, and yet out of one router's reach.
        - alert: MemcachedRouterLacksShards
          expr: max by (namespace, cache) (memcached_router_shards_down) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A router cannot reach every shard.
            description: >-
              A router of {{ $labels.namespace }}/{{ $labels.cache }} cannot reach {{ $value }} of the shards,
              whose reads miss and whose changes fail. Its log says why.

        - alert: MemcachedRouterConnectionsNearLimit
          expr: |
            max by (namespace, cache) (
              (
                avg_over_time(memcached_router_connections[10m]) / memcached_router_max_connections > 0.8
                or increase(memcached_router_refused_connections_total[10m]) > 0
              )
              # A shard whose clients do the hashing has no layout, and has MemcachedConnectionsNearLimit.
              unless memcached_router_shards == 0
            )
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A router is running out of connections.
            description: >-
              A router of {{ $labels.namespace }}/{{ $labels.cache }} uses over 80% of its connections, or has refused
              some. Raise spec.maxConnections or spec.router.replicas.

    - name: memcached-storage
      rules:
        - alert: MemcachedStorageFailing
          expr: min by (namespace, cache, shard) (memcached_agent_storage_writable) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A shard's volume is full or broken.
            description: >-
              Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.cache }} cannot write to its volume,
              and loses the values that leave memory.

        - alert: MemcachedStorageUnused
          expr: |
            sum by (namespace, cache, shard) (rate(memcached_items_evicted_total{cache!=""}[10m])) > 1
            and on (namespace, cache, shard) memcached_extstore_pages_free > memcached_extstore_pages_used / 4
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A shard evicts items while its volume has room.
            description: >-
              Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.cache }} has too little memory for its
              keys, or writes outrun its volume.

    - name: memcached-secrets
      rules:
        - alert: MemcachedCertificateExpiring
          expr: min by (namespace, cache) (memcached_agent_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A cache's certificate expires within a week.
            description: >-
              The certificate that {{ $labels.namespace }}/{{ $labels.cache }} serves
              {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}.
              Renew it in the Secret of spec.tls.

        - alert: MemcachedLoginsFail
          expr: sum by (namespace, cache) (rate(memcached_router_failed_logins_total[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Clients fail to log in to a cache.
            description: >-
              {{ $labels.namespace }}/{{ $labels.cache }} has refused logins for 10 minutes.
              An application may still have a password that was replaced.

        - alert: MemcachedReplacedLoginInUse
          expr: sum by (namespace, cache) (memcached_router_replaced_login_connections) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Clients are connected with a password that was replaced.
            description: >-
              {{ $value }} connections to {{ $labels.namespace }}/{{ $labels.cache }} cannot log in again once they close.
              Give their applications the new password.

        - alert: MemcachedSecretRefused
          expr: min by (namespace, cache, secret) (memcached_agent_last_reload_successful) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A cache cannot use its changed Secret.
            description: >-
              {{ $labels.namespace }}/{{ $labels.cache }} refuses the Secret of spec.{{ $labels.secret }}.
              Its pods keep the last good one, and their agents' logs say why.

    - name: memcached-operator
      rules:
        # A shard with no pod has no target, and only the operator knows that it was not scaled away.
        - alert: MemcachedShardsUnready
          expr: max by (namespace, cache) (memcached_operator_cache_unready_shards) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A cache has shards with no ready pod.
            description: "{{ $labels.namespace }}/{{ $labels.cache }} has no ready pod for {{ $value }} of its shards."

        - alert: MemcachedShardLostItsContents
          expr: max by (namespace, cache) (time() - memcached_operator_cache_last_loss_timestamp_seconds) < 900
          labels: {severity: warning}
          annotations:
            summary: A shard has crashed, or has started empty.
            description: >-
              A shard of {{ $labels.namespace }}/{{ $labels.cache }} has lost its contents within the last 15 minutes.
              The Event StartedEmpty says which, and why.

        # Without the label reason, which changes as a pod goes from one failure to the next.
        - alert: MemcachedStalled
          expr: max by (namespace, cache) (memcached_operator_cache_stalled) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: A cache is in ERROR, and a person must act.
            description: >-
              For the cause and the fix, run:
              kubectl describe memcached {{ $labels.cache }} --namespace {{ $labels.namespace }}
