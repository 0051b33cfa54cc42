# After changing either, run `make catalog`, which writes them wherever else they stand.
VERSION ?= 0.3.0
IMAGE_TAG_BASE ?= example.com/memcached-operator
IMG ?= $(IMAGE_TAG_BASE):v$(VERSION)
BUNDLE_IMG ?= $(IMAGE_TAG_BASE)-bundle:v$(VERSION)
CATALOG_IMG ?= $(IMAGE_TAG_BASE)-catalog:v$(VERSION)
SCORECARD_IMG ?= $(IMAGE_TAG_BASE)-scorecard:v$(VERSION)

CONTAINER_TOOL ?= docker
PLATFORMS ?= linux/amd64,linux/arm64,linux/ppc64le,linux/s390x
# config/default, config/namespaced (with WATCH_NAMESPACE) or config/pod-only.
OVERLAY ?= config/default
TEST_PACKAGES ?= ./...
TEST_PROCS ?= 4
FAULT_SEED ?= 1
FAULT_ROUNDS ?= 4
VULN_DB ?= https://vuln.go.dev
ignore-not-found ?= false

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := build

# The Dockerfile compiles the same way, so one build cache serves the image, tests, linters and tools.
export CGO_ENABLED := 0

include hack/tools.mk

##@ General

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ { print "\n" substr($$0, 5) } /^[a-z0-9-]+:.*## / { printf "  %-17s %s\n", $$1, $$2 }' \
		$(MAKEFILE_LIST)

##@ Development

.PHONY: manifests
manifests: controller-gen ## Generate the CRDs and the manager's role.
	$(CONTROLLER_GEN) rbac:roleName=manager-role crd paths=./api/... paths=./controllers/... paths=./internal/... \
		output:crd:artifacts:config=config/crd/bases output:rbac:artifacts:config=config/rbac

.PHONY: generate
generate: controller-gen ## Generate the DeepCopy methods.
	$(CONTROLLER_GEN) object:headerFile=hack/boilerplate.go.txt paths=./api/...

.PHONY: api-docs
api-docs: crd-ref-docs ## Generate docs/api.md.
	$(CRD_REF_DOCS) --config hack/api-docs.yaml --source-path api --renderer markdown --output-path docs/api.md \
		--log-level error

.PHONY: fmt
fmt: ## Format the Go code.
	gofmt -w .

.PHONY: vet
vet: ## Run go vet, on the tagged suites too.
	go vet -tags e2e,chaos,agent,bench ./...
	go vet -tags faults ./internal/agent/faults

.PHONY: vet-macos
vet-macos: ## Run go vet for macOS, on the programs and on all that `make test` compiles.
	GOOS=darwin GOARCH=arm64 go vet ./...

# A cache that checkouts share replays findings under another's paths, where no exclusion matches.
lint lint-fix: export GOLANGCI_LINT_CACHE = $(abspath $(LOCALBIN))/lint-cache

.PHONY: lint
lint: golangci-lint actionlint lint-shell ## Run golangci-lint, shellcheck and actionlint.
	$(LOCALBIN)/actionlint -shellcheck $(SHELLCHECK) .github/workflows/*.yaml
	$(GOLANGCI_LINT) run
	$(GOLANGCI_LINT) run --build-tags faults ./internal/agent/faults

.PHONY: lint-fix
lint-fix: golangci-lint ## Run golangci-lint and apply its fixes.
	$(GOLANGCI_LINT) run --fix

.PHONY: lint-shell
lint-shell: shellcheck
	grep -rlE '^(#!/usr/bin/env bash|# shellcheck shell=)' .ci hack | \
		xargs $(SHELLCHECK) --external-sources --source-path=SCRIPTDIR

.PHONY: vulncheck
vulncheck: govulncheck ## Look for known vulnerabilities in what the code calls, Go's own library included.
	$(LOCALBIN)/govulncheck -db $(VULN_DB) ./...

.PHONY: verify
verify: controller-gen crd-ref-docs kustomize operator-sdk opm ## Fail if a generated file, the formatting or go.mod is stale.
	hack/verify generate manifests api-docs bundle catalog fmt
	go mod tidy -diff

# A first run is mostly compiling, and the compiler spends a quarter of its time collecting garbage.
.PHONY: test
test: export GOGC ?= 400
test: kustomize ## Run the unit and envtest suites. Needs no root and no cluster.
	assets=$$(hack/envtest-assets $(ENVTEST_K8S_VERSION)); \
		KUBEBUILDER_ASSETS=$$assets KUSTOMIZE=$(abspath $(KUSTOMIZE)) \
		hack/test $(TEST_PROCS) '$(TEST_PACKAGES)' $(TEST_ARGS)

.PHONY: test-alerts
test-alerts: promtool ## Test the alerts of config/prometheus.
	hack/test-alerts

.PHONY: test-faults
test-faults: export GOGC ?= 400
test-faults: kustomize ## Run the operator through crashes and API faults. FAULT_LABELS=quick picks a few runs.
	assets=$$(hack/envtest-assets $(ENVTEST_K8S_VERSION)); \
		KUBEBUILDER_ASSETS=$$assets KUSTOMIZE=$(abspath $(KUSTOMIZE)) \
		go tool ginkgo --tags=chaos --vet=off --procs=$(TEST_PROCS) --seed=$(FAULT_SEED) --randomize-all \
		--fail-on-empty --label-filter='$(FAULT_LABELS)' $(FAULT_ARGS) ./tests/faults -- -rounds=$(FAULT_ROUNDS)

##@ Build

.PHONY: build
build: manifests generate ## Build bin/manager, bin/agent and bin/kubectl-memcached.
	go build -o $(LOCALBIN)/manager .
	go build -o $(LOCALBIN)/ ./cmd/...

.PHONY: run
run: manifests generate ## Run the operator here, against the current cluster. Flags go in ARGS.
	RELATED_IMAGE_AGENT=$${RELATED_IMAGE_AGENT:-$(IMG)} go run . $(ARGS)

.PHONY: docker-build
docker-build: ## Build the image IMG.
	$(CONTAINER_TOOL) build --tag $(IMG) .

.PHONY: docker-push
docker-push: ## Push the image IMG.
	$(CONTAINER_TOOL) push $(IMG)

##@ Your current cluster

.PHONY: install
install: manifests kustomize kubectl ## Install the CRDs, without the conversion webhook.
	$(KUSTOMIZE) build config/crd | $(KUBECTL) apply -f -

.PHONY: uninstall
uninstall: kustomize kubectl ## Remove the CRDs, and with them every cache.
	$(KUSTOMIZE) build config/crd | $(KUBECTL) delete --ignore-not-found=$(ignore-not-found) -f -

.PHONY: deploy
deploy: manifests kustomize kubectl ## Deploy the operator from the image IMG, as OVERLAY describes it.
	hack/render $(OVERLAY) $(IMG) | $(KUBECTL) apply -f -

.PHONY: undeploy
undeploy: kustomize kubectl ## Remove the operator and the CRDs, and with them every cache.
	$(KUSTOMIZE) build $(OVERLAY) | $(KUBECTL) delete --ignore-not-found=$(ignore-not-found) -f -

include hack/agent.mk
include hack/bench.mk
include hack/cluster.mk
include hack/olm.mk
include hack/release.mk
