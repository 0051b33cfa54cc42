rule_files: [rules.yaml]
tests:
  - name: one shard gets a new backup in time, another does not, and a cache with one copy needs none
    interval: 1m
    input_series:
      - {series: 'memcached_agent_copies{namespace="shop", cache="pages", shard="0", pod="a"}', values: 2x4 1x4 2x20}
      - {series: 'memcached_agent_copies_wanted{namespace="shop", cache="pages", shard="0", pod="a"}', values: 2x30}
      - {series: 'memcached_agent_copies{namespace="shop", cache="pages", shard="1", pod="b"}', values: 2x4 1x25}
      - {series: 'memcached_agent_copies{namespace="shop", cache="pages", shard="1", pod="c"}', values: 0x30}
      - {series: 'memcached_agent_copies_wanted{namespace="shop", cache="pages", shard="1", pod="b"}', values: 2x30}
      - {series: 'memcached_agent_copies{namespace="shop", cache="other", shard="0", pod="d"}', values: 0x30}
      - {series: 'memcached_agent_copies_wanted{namespace="shop", cache="other", shard="0", pod="d"}', values: 1x30}
    alert_rule_test:
      - {alertname: MemcachedShardHasOneCopy, eval_time: 14m, exp_alerts: []}
      - alertname: MemcachedShardHasOneCopy
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages, shard: "1"}
            exp_annotations:
              summary: A shard has no backup.
              description: >-
                Shard 1 of shop/pages has had no backup in sync for 10 minutes, so a crash would empty it.
