# The agent's tests and benchmarks, which need a real memcached and no cluster.

# Every package with a test that carries the build tag `agent`, benchmarks aside.
AGENT_PACKAGES ?= $(shell grep -rlE --include='*_test.go' --exclude-dir=bench '^//go:build agent' cmd internal tests | \
	sed -E 's|(.*)/.*|./\1|' | sort -u)
FUZZ_TIME ?= 1m
# Folders, with all that is below them.
FUZZ_PACKAGES ?= .
# Files of tests/handover, without _test.go.
RACE_HANDOVERS ?= *
# A pattern for the tests of tests/router.
RACE_ROUTER ?= Pipelined|MidMove|ReadsNothing|ThatLeaves
# A pattern for the tests of tests/handover and tests/router.
CORES_TESTS ?= ARolloutKeeps|Pipelined|InEachShard|OutOfStep|ThatLeaves|Listing|AnUpgradeFails|FrozenShard

# A pattern for go test -run: the tests in those files of tests/handover.
handovers_in = ^($(shell grep -ohE '^func Test\w+' $(1:%=tests/handover/%_test.go) | cut -c 6- | paste -sd '|' -))$$

##@ The agent

# One package at a time, since some tests need the machine to themselves.
.PHONY: test-agent
test-agent: memcached memccapable php-memcached ## Test the agent against a real memcached. See AGENT_PACKAGES and TEST_ARGS.
	go test -count=1 -vet=off -p 1 -timeout 1h -tags agent $(AGENT_PACKAGES) $(TEST_ARGS)

# Who owns a shard does not depend on memcached's version, so of the handovers only those about contents run again.
.PHONY: test-agent-old
test-agent-old: export MEMCACHED_BINARY := $(abspath $(LOCALBIN))/memcached-$(OLD_MEMCACHED_VERSION)
test-agent-old: memcached-old memccapable php-memcached ## Test what depends on memcached's version against the older one.
	go test -count=1 -vet=off -tags agent $(filter-out ./tests/handover ./tests/router,$(AGENT_PACKAGES)) $(TEST_ARGS)
	go test -count=1 -vet=off -tags agent ./tests/handover -run '$(call handovers_in,contents*)' $(TEST_ARGS)
	go test -count=1 -vet=off -tags agent ./tests/router -run 'Listing|StatsDetail|Watch|Malformed' $(TEST_ARGS)

# An agent has a loop, with links of its own, for every two cores. So a small machine never shows it more than one.
.PHONY: test-agent-cores test-agent-cores-quick
test-agent-cores test-agent-cores-quick: export AGENT_GOMAXPROCS := 8
test-agent-cores: test-agent ## The same as test-agent, with GOMAXPROCS=8 in every agent.
test-agent-cores-quick: memcached ## The part of that which CI has time for.
	go test -count=1 -vet=off -tags agent -short ./tests/handover ./tests/router -run '$(CORES_TESTS)' $(TEST_ARGS)

# The simulations of the pure rules have one goroutine, and would only take longer.
.PHONY: test-race
test-race: memcached memccapable ## Test the relay, handovers, the router and two copies under the race detector, which needs a C compiler.
	CGO_ENABLED=1 go test -count=1 -vet=off -race -p 1 -tags agent \
		$$(go list ./internal/agent/... | grep -v /ownership/) ./tests/relay $(TEST_ARGS)
	CGO_ENABLED=1 go test -count=1 -vet=off -race -tags agent -timeout 20m \
		./tests/handover -run '$(call handovers_in,$(RACE_HANDOVERS))' $(TEST_ARGS)
	AGENT_GOMAXPROCS=8 CGO_ENABLED=1 go test -count=1 -vet=off -race -tags agent ./tests/router -run '$(RACE_ROUTER)' $(TEST_ARGS)
	CGO_ENABLED=1 go test -count=1 -vet=off -race -tags agent ./tests/copies -run 'StoresNothing|InItsOrder' $(TEST_ARGS)

# A step of its own, so that it can overlap suites that mostly wait.
.PHONY: race-compile
race-compile:
	CGO_ENABLED=1 go list -race -tags agent -export -deps -test ./cmd/agent ./tests/relay ./tests/handover >/dev/null

.PHONY: fuzz
fuzz: ## Fuzz each parser for FUZZ_TIME. FUZZ_PACKAGES narrows them.
	hack/fuzz $(FUZZ_TIME) $(FUZZ_PACKAGES)

# A pattern such as -bench Rate/1-key/own-routers picks one case, and AGENT_PROFILE=FILE has perf sample its agents.
.PHONY: bench-router
bench-router: memcached ## Measure the data path's rate, fairness and memory beside twemproxy and memcached, a move, and two copies.
	@hack/install-debs nutcracker
	status=0; for part in 'Rate -benchtime 11x' 'TwoCopies -benchtime 51x' \
		'Fairness|Memory|Request|Move|Hits -benchtime 1x'; do \
		go test -vet=off -tags agent ./tests/bench/router -bench $$part || status=1; done; exit $$status

.PHONY: bench-size
bench-size: memcached ## Compare a shard's curve with real caches of five sizes, and measure what sampling costs.
	go test -vet=off -tags agent ./tests/bench/size -bench . -benchtime 1x -timeout 30m $(TEST_ARGS)

.PHONY: bench-agent
bench-agent: memcached ## Measure the agent's memory.
	go test -count=1 -vet=off -tags agent,bench ./tests/agent -v -ginkgo.label-filter=bench -ginkgo.succinct

.PHONY: memcached memcached-old memccapable php-memcached
memcached:
	@command -v "$${MEMCACHED_BINARY:-}" >/dev/null || hack/memcached $(MEMCACHED_VERSION)

memcached-old:
	@hack/memcached $(OLD_MEMCACHED_VERSION)

memccapable:
	@command -v $@ >/dev/null || hack/install-debs libmemcached-tools

php-memcached:
	@php -m 2>/dev/null | grep -x memcached >/dev/null || hack/install-debs php-cli php-memcached

.PHONY: bench-handover
bench-handover: memcached ## Measure a handover's copy and pause, beside memcached-tool.
	@perl -MURI::Escape -e 1 2>/dev/null || hack/install-debs liburi-perl
	go test -vet=off -tags agent -run '^$$' -bench . -benchtime 1x -timeout 30m ./tests/bench/handover
