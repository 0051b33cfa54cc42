version: "2"
run:
  build-tags: [e2e, chaos, agent, bench]
  allow-parallel-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - ginkgolinter
    - gocritic
    - gocyclo
    - intrange
    - lll
    - loggercheck
    - misspell
    - modernize
    - nakedret
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Two programs, and one contract between them.
    depguard:
      rules:
        agent:
          files: ["**/cmd/agent/**", "**/internal/agent/**", "**/internal/contract/**", "**/internal/memcache/**", "!$test"]
          deny:
            - {pkg: k8s.io, desc: the agent has no Kubernetes client}
            - {pkg: sigs.k8s.io, desc: the agent has no Kubernetes client}
            - {pkg: github.com/example/memcached-operator/api, desc: what both programs know is in internal/contract}
            - {pkg: github.com/example/memcached-operator/controllers, desc: that is the operator's}
            - {pkg: github.com/example/memcached-operator/internal/operator, desc: that is the operator's}
        operator:
          files: ["$all", "!**/cmd/agent/**", "!**/internal/agent/**", "!**/internal/plugin/**", "!**/tests/**"]
          deny:
            - {pkg: github.com/example/memcached-operator/internal/agent, desc: that is the agent's}
        pure:
          files:
            - "**/operator/plan/**"
            - "**/operator/resources/**"
            - "**/operator/diagnosis/**"
            - "**/operator/released/**"
            - "**/operator/verdict/**"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go, desc: clients stay in the controllers}
            - {pkg: github.com/example/memcached-operator/internal/operator/kube, desc: clients stay in the controllers}
    ginkgolinter:
      forbid-focus-container: true
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
    modernize:
      # In API types, omitempty on a struct is what makes the field optional in the CRD.
      disable: [omitzero]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages:
                - github.com/onsi/ginkgo/v2
                - github.com/onsi/gomega
                - github.com/example/memcached-operator/tests/internal/fixture
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/example/memcached-operator/tests/internal/fixture
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      # A marker cannot be wrapped.
      - linters: [lll]
        source: '^\s*// ?\+(kubebuilder|operator-sdk):'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/example/memcached-operator]
