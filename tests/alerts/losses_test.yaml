rule_files: [rules.yaml]
tests:
  - name: a shard crashes in the fifth minute
    interval: 1m
    input_series:
      - series: 'memcached_operator_cache_last_loss_timestamp_seconds{namespace="shop", cache="pages"}'
        values: _x5 300x30
    alert_rule_test:
      - {alertname: MemcachedShardLostItsContents, eval_time: 4m, exp_alerts: []}
      - alertname: MemcachedShardLostItsContents
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages}
            exp_annotations:
              summary: A shard has crashed, or has started empty.
              description: >-
                A shard of shop/pages has lost its contents within the last 15 minutes.
                The Event StartedEmpty says which, and why.
      - {alertname: MemcachedShardLostItsContents, eval_time: 21m, exp_alerts: []}
