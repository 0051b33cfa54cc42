# Targets on the project's own cluster. None reads the user's kubeconfig.

E2E_PROCS ?= 4
CHAOS_SEEDS ?= 1 2 3 4 5 6
CHAOS_TIME ?= 10m

FAULTS_IMG := $(IMAGE_TAG_BASE)-faults:local
CLUSTER := hack/cluster/ctl
CLUSTER_MEMCACHED_IMAGE := memcached:$(MEMCACHED_VERSION)

##@ The project's own cluster

.PHONY: demo
demo: cluster-deploy ## From nothing to caches that serve keys, and keep them through a resize and a crash.
	GOOS=linux go build -o $(LOCALBIN)/demo ./hack/demo
	@hack/demo/run

.PHONY: test-e2e
test-e2e: kubectl ## Run the e2e suite against real pods. See E2E_LABELS, E2E_PROCS and E2E_ARGS.
	@$(CLUSTER) check
	@$(MAKE) -j2 cluster-install e2e-compile
	+@MEMCACHED_IMAGE=$(CLUSTER_MEMCACHED_IMAGE) OLD_MEMCACHED_IMAGE=memcached:$(OLD_MEMCACHED_VERSION) \
		OLM_RELEASE=$(STAGE)/$(VERSION) OLM_NEXT_RELEASE=$(STAGE)/$(NEXT_VERSION) \
		RELEASES=$(LOCALBIN)/releases PUBLISHED=$(LOCALBIN)/published CHART=$(CURDIR)/dist/memcached-operator-$(VERSION).tgz \
		hack/e2e '$(E2E_LABELS)' $(E2E_PROCS) $(E2E_ARGS)

.PHONY: test-first-steps
test-first-steps: ## Run the commands of the README and of docs/from-the-tutorial.md in a fresh clone. Removes the cluster.
	go test -count=1 -vet=off -tags e2e -timeout 3h ./tests/firststeps -ginkgo.timeout=2h -ginkgo.v

.PHONY: test-chaos
test-chaos: ## Mix changes and faults on real nodes, for CHAOS_TIME with each of CHAOS_SEEDS.
	@CHAOS_SEEDS='$(CHAOS_SEEDS)' CHAOS_TIME=$(CHAOS_TIME) $(MAKE) test-e2e E2E_LABELS=chaos \
		E2E_PROCS=$(words $(CHAOS_SEEDS))

.PHONY: cluster-up
cluster-up: kubectl ## Start the cluster and load our images. NODES sets how many nodes it has.
	@$(CLUSTER) check
	@$(MAKE) -j2 cluster-start cluster-compile
	$(CLUSTER) build Dockerfile . $(IMG)

.PHONY: cluster-deploy
cluster-deploy: cluster-up kustomize ## Run the operator there, built from the working tree.
	MEMCACHED_IMAGE=$(CLUSTER_MEMCACHED_IMAGE) hack/cluster/deploy $(IMG)

# The same, but caches get an agent that tests can stop at each step of a handover.
.PHONY: cluster-deploy-faults
cluster-deploy-faults: cluster-up
	$(CLUSTER) build tests/e2e/faults.Dockerfile . $(FAULTS_IMG)
	AGENT_IMAGE=$(FAULTS_IMG) $(MAKE) cluster-deploy

# Every release, for the specs that upgrade from them.
.PHONY: cluster-load-releases
cluster-load-releases: cluster-up kustomize
	MEMCACHED_IMAGE=$(CLUSTER_MEMCACHED_IMAGE) hack/cluster/load-releases $(IMAGE_TAG_BASE)-released

# A release into the local cluster's registry, for the specs that install from its files.
.PHONY: cluster-release
cluster-release: olm-up cluster-load-releases
	hack/cluster/release localhost:5000/published/memcached-operator $(LOCALBIN)/published

# Debian 12's memcached, the last that Handover cannot use.
.PHONY: cluster-load-too-old
cluster-load-too-old: cluster-up
	$(CLUSTER) build hack/cluster/local/stand-ins/memcached.Dockerfile "$$(hack/cluster/local/memcached-rootfs 1.6.18)" \
		docker.io/library/memcached:1.6.18

.PHONY: cluster-down
cluster-down: ## Remove the cluster and all that it holds.
	@$(CLUSTER) down

# The steps below stand alone so that downloads can overlap compiles.
.PHONY: ci-install cluster-install cluster-start cluster-compile cluster-enforcer e2e-clients e2e-compile

# One at a time, because apt and micromamba each hold a lock.
ci-install:
	@for target in golangci-lint actionlint shellcheck kustomize kubectl envtest cluster-install e2e-clients \
		memcached memcached-old memccapable; do $(MAKE) $$target; done

cluster-install:
	@$(CLUSTER) install

cluster-start: cluster-install
	@$(CLUSTER) up
	@$(if $(NODES),$(CLUSTER) nodes $(NODES))

# The local image build has no network and shares the host's Go caches, so they are filled first.
cluster-compile:
	@if [ "$$($(CLUSTER) provider)" = local ]; then go mod download; go list -export -deps . ./cmd/agent >/dev/null; fi

cluster-enforcer:
	@if [ "$$($(CLUSTER) provider)" = local ]; then hack/cluster/local/install-enforcer; fi

e2e-clients:
	@if [ "$$($(CLUSTER) provider)" = local ]; then $(MAKE) prometheus; \
		hack/install-debs python3-pymemcache python3-memcache python3-pylibmc php-cli php-memcached php-memcache \
			libsasl2-modules ruby ruby-dalli python3-django nutcracker jq netcat-openbsd; fi

# Ginkgo runs a compiled suite in its own folder, so it is written beside its sources.
e2e-compile:
	go test -c -vet=off -tags e2e -o tests/e2e/e2e.test ./tests/e2e
	go tool ginkgo version
