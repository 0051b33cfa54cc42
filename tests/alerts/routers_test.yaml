rule_files: [rules.yaml]
tests:
  - name: one of two routers loses a shard for good, and is nearly full
    interval: 1m
    input_series:
      - {series: 'memcached_router_shards_down{namespace="shop", cache="pages", pod="a"}', values: 0x20}
      - {series: 'memcached_router_shards_down{namespace="shop", cache="pages", pod="b"}', values: 1x2 0x2 1x14}
      - {series: 'memcached_router_connections{namespace="shop", cache="pages", pod="b"}', values: 700x9 1000x10}
      - {series: 'memcached_router_max_connections{namespace="shop", cache="pages", pod="b"}', values: 1024x20}
      - {series: 'memcached_router_connections{namespace="shop", cache="unrouted", pod="c"}', values: 1000x20}
      - {series: 'memcached_router_max_connections{namespace="shop", cache="unrouted", pod="c"}', values: 1024x20}
      - {series: 'memcached_router_shards{namespace="shop", cache="unrouted", pod="c"}', values: 0x20}
    alert_rule_test:
      - {alertname: MemcachedRouterLacksShards, eval_time: 10m, exp_alerts: []}
      - alertname: MemcachedRouterLacksShards
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, cache: pages}
            exp_annotations:
              summary: A router cannot reach every shard.
              description: >-
                A router of shop/pages cannot reach 1 of the shards, whose reads miss and whose changes fail. Its log
                says why.
      - {alertname: MemcachedRouterConnectionsNearLimit, eval_time: 12m, exp_alerts: []}
      - alertname: MemcachedRouterConnectionsNearLimit
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages}
            exp_annotations:
              summary: A router is running out of connections.
              description: >-
                A router of shop/pages uses over 80% of its connections, or has refused some. Raise spec.maxConnections
                or spec.router.replicas.

  - name: a router refuses clients in bursts, and is nearly empty between them
    interval: 1m
    input_series:
      - {series: 'memcached_router_connections{namespace="shop", cache="pages", pod="a"}', values: 5x20}
      - {series: 'memcached_router_max_connections{namespace="shop", cache="pages", pod="a"}', values: 50x20}
      - {series: 'memcached_router_refused_connections_total{namespace="shop", cache="pages", pod="a"}', values: 0x9 30x10}
    alert_rule_test:
      - {alertname: MemcachedRouterConnectionsNearLimit, eval_time: 14m, exp_alerts: []}
      - alertname: MemcachedRouterConnectionsNearLimit
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages}
            exp_annotations:
              summary: A router is running out of connections.
              description: >-
                A router of shop/pages uses over 80% of its connections, or has refused some. Raise spec.maxConnections
                or spec.router.replicas.
