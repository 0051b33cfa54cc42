# The bundle and the catalog, and the ways to run them on the project's own cluster.

# true pins the bundle's images by digest, as mirroring needs. They must be pushed first.
USE_IMAGE_DIGESTS ?= false

CHANNEL = stable-v$(firstword $(subst ., ,$(VERSION)))
RELEASE = VERSION=$(VERSION) CHANNEL=$(CHANNEL) IMG=$(IMG) BUNDLE_IMG=$(BUNDLE_IMG) CATALOG_IMG=$(CATALOG_IMG) \
	SCORECARD_IMG=$(SCORECARD_IMG)

##@ Bundle and catalog

.PHONY: bundle
bundle: stamp manifests kustomize operator-sdk ## Generate and validate bundle/ and bundle.Dockerfile.
	@$(RELEASE) USE_IMAGE_DIGESTS=$(USE_IMAGE_DIGESTS) MEMCACHED_IMAGE= hack/olm/bundle .

.PHONY: catalog
catalog: bundle opm ## Add the bundle to the semver template, then render and validate catalog/.
	@list=$$(hack/olm/released-bundles $(BUNDLE_IMG)); \
		IFS=$$'\n'; $(RELEASE) hack/olm/catalog . $$list

.PHONY: bundle-build
bundle-build: ## Build the image BUNDLE_IMG.
	$(CONTAINER_TOOL) build --file bundle.Dockerfile --tag $(BUNDLE_IMG) .

.PHONY: bundle-push
bundle-push: ## Push the image BUNDLE_IMG.
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)

.PHONY: catalog-build
catalog-build: ## Build the image CATALOG_IMG.
	$(CONTAINER_TOOL) build --file catalog.Dockerfile --tag $(CATALOG_IMG) .

.PHONY: catalog-push
catalog-push: ## Push the image CATALOG_IMG.
	$(CONTAINER_TOOL) push $(CATALOG_IMG)

.PHONY: scorecard-build
scorecard-build: ## Build the image SCORECARD_IMG, our own scorecard test.
	$(CONTAINER_TOOL) build --file tests/scorecard/Dockerfile --tag $(SCORECARD_IMG) .

.PHONY: scorecard-push
scorecard-push: ## Push the image SCORECARD_IMG.
	$(CONTAINER_TOOL) push $(SCORECARD_IMG)

##@ OLM on the project's own cluster

STAGE := $(LOCALBIN)/olm
NEXT_VERSION = $(shell awk -F. '{ print $$1 "." $$2 + 1 ".0" }' <<<'$(VERSION)')

.PHONY: olm-up
olm-up: cluster-up olm-tools ## Start the cluster, with OLM.
	@$(CLUSTER) olm-up

.PHONY: run-bundle
run-bundle: olm-stage ## Install the working tree there with `operator-sdk run bundle`.
	@hack/olm/install bundle $(STAGE)/$(VERSION)

.PHONY: catalog-install
catalog-install: olm-stage ## Install the working tree there with a Subscription to its catalog.
	@hack/olm/install catalog $(STAGE)/$(VERSION)

# One built-in test logs every CRD in full, which is cut.
.PHONY: scorecard
scorecard: catalog-install ## Install from the catalog, and run `operator-sdk scorecard`.
	$(LOCALBIN)/kubectl --kubeconfig $(LOCALBIN)/kubeconfig apply -f config/scorecard/access.yaml
	hack/cluster/run hack/olm/sdk scorecard $(STAGE)/$(VERSION)/bundle --namespace memcached-scorecard --wait-time 5m | \
		sed '/Loaded CustomresourceDefinitions/,/^---/ { /^---/!d; }'

.PHONY: olm-tools olm-stage olm-stage-next

olm-tools:
	@hack/olm/install-tools operator-sdk opm \
		$$([ "$$($(CLUSTER) provider)" != local ] || echo olm catalog cpb grpc-health-probe scorecard-test)

# The working tree as a release whose default memcached image is one that the cluster has.
olm-stage: olm-up manifests kustomize
	$(CLUSTER) build tests/scorecard/Dockerfile . $(SCORECARD_IMG)
	@$(RELEASE) MEMCACHED_IMAGE=$(CLUSTER_MEMCACHED_IMAGE) hack/olm/stage $(STAGE)/$(VERSION)

# The same again, as the next version and with another default image, to upgrade to.
olm-stage-next: olm-stage
	$(CLUSTER) build Dockerfile . $(IMAGE_TAG_BASE):v$(NEXT_VERSION)
	@$(RELEASE) VERSION=$(NEXT_VERSION) IMG=$(IMAGE_TAG_BASE):v$(NEXT_VERSION) \
		BUNDLE_IMG=$(IMAGE_TAG_BASE)-bundle:v$(NEXT_VERSION) CATALOG_IMG=$(IMAGE_TAG_BASE)-catalog:v$(NEXT_VERSION) \
		MEMCACHED_IMAGE=docker.io/library/$(CLUSTER_MEMCACHED_IMAGE) \
		hack/olm/stage $(STAGE)/$(NEXT_VERSION) $(BUNDLE_IMG)=$(STAGE)/$(VERSION)/bundle
