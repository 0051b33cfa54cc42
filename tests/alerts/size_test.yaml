rule_files: [rules.yaml]
evaluation_interval: 5m
tests:
  - name: one cache would gain from more memory, one only misses, one has had a short peak, and one has a hot key
    interval: 5m
    input_series:
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="pages", shard="0", size="1"}'
        values: 0.7x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="pages", shard="0", size="4"}'
        values: 0.9x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="pages", shard="1", size="1"}'
        values: 0.8x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="pages", shard="1", size="4"}'
        values: 0.9x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="tokens", shard="0", size="1"}'
        values: 0.3x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="tokens", shard="0", size="4"}'
        values: 0.31x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="carts", shard="0", size="1"}'
        values: 0.5x8 0.9x11
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="carts", shard="0", size="4"}'
        values: 0.9x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="prices", shard="0", size="1"}'
        values: 0.99x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="prices", shard="0", size="4"}'
        values: 1x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="prices", shard="1", size="1"}'
        values: 0.8x20
      - series: 'memcached_agent_predicted_hit_ratio{namespace="shop", cache="prices", shard="1", size="4"}'
        values: 1x20
      - series: 'memcached_commands_total{namespace="shop", cache="pages", shard="0", command="get"}'
        values: 0+3000x20
      - series: 'memcached_commands_total{namespace="shop", cache="pages", shard="1", command="get"}'
        values: 0+1000x20
      - series: 'memcached_commands_total{namespace="shop", cache="tokens", shard="0", command="get"}'
        values: 0+1000x20
      - series: 'memcached_commands_total{namespace="shop", cache="carts", shard="0", command="get"}'
        values: 0+1000x20
      - series: 'memcached_commands_total{namespace="shop", cache="prices", shard="0", command="get"}'
        values: 0+19000x20
      - series: 'memcached_commands_total{namespace="shop", cache="prices", shard="1", command="get"}'
        values: 0+1000x20
    alert_rule_test:
      - {alertname: MemcachedTooSmall, eval_time: 55m, exp_alerts: []}
      - alertname: MemcachedTooSmall
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages}
            exp_annotations:
              summary: More memory would raise a cache's hit rate.
              description: >-
                17.5% of the reads of shop/pages miss only for want of memory. For the size that it needs, run:
                kubectl memcached size pages --namespace shop
