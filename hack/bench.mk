# Benchmarks. They need Linux, an idle machine, and no cluster.

BENCH_CACHES ?= 1000

##@ Benchmarks

# One at a time, even under make -j.
.PHONY: bench
bench: ## Run every benchmark.
	for target in bench-agent bench-handover bench-router bench-size bench-operator; do $(MAKE) $$target; done

# GOGC speeds up the control plane. The operators under test do not get it.
.PHONY: bench-operator
bench-operator: export GOGC ?= 400
bench-operator: kustomize bench-programs ## Measure the operator at scale. See BENCH_CACHES and BENCH_LABELS.
	assets=$$(hack/envtest-assets $(ENVTEST_K8S_VERSION)); \
		KUBEBUILDER_ASSETS=$$assets KUSTOMIZE=$(abspath $(KUSTOMIZE)) \
		go test -C tests/bench/operator -count=1 -vet=off -tags bench -timeout 2h -exec $(CURDIR)/hack/bench-network \
		-caches=$(BENCH_CACHES) -ginkgo.timeout=2h -ginkgo.succinct -ginkgo.fail-fast \
		-ginkgo.fail-on-empty -ginkgo.label-filter='$(BENCH_LABELS)'

.PHONY: bench-programs
bench-programs: controller-gen operator-sdk
	@hack/bench-programs
