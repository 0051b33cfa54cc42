rule_files: [rules.yaml]
tests:
  - name: an application keeps a replaced password, and its router restarts 40 minutes later
    interval: 1m
    input_series:
      - {series: 'memcached_router_replaced_login_connections{namespace="shop", cache="pages", pod="a"}', values: 8x39 0x20}
      - {series: 'memcached_router_failed_logins_total{namespace="shop", cache="pages", pod="a"}', values: 0x39 0+60x20}
      - {series: 'memcached_router_failed_logins_total{namespace="shop", cache="typo", pod="b"}', values: 0x39 1x20}
    alert_rule_test:
      - {alertname: MemcachedReplacedLoginInUse, eval_time: 29m, exp_alerts: []}
      - alertname: MemcachedReplacedLoginInUse
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages}
            exp_annotations:
              summary: Clients are connected with a password that was replaced.
              description: >-
                8 connections to shop/pages cannot log in again once they close. Give their applications the new password.
      - {alertname: MemcachedLoginsFail, eval_time: 45m, exp_alerts: []}
      - alertname: MemcachedLoginsFail
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, cache: pages}
            exp_annotations:
              summary: Clients fail to log in to a cache.
              description: >-
                shop/pages has refused logins for 10 minutes. An application may still have a password that was replaced.
