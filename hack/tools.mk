# Pinned tools. Each is installed on first use under bin/tools, and linked from bin.

export LOCALBIN ?= $(CURDIR)/bin

ACTIONLINT_VERSION := 1.7.12
CONTROLLER_GEN_VERSION := 0.23.0
CRD_REF_DOCS_VERSION := 0.3.0
GOLANGCI_LINT_VERSION := 2.12.2
GORELEASER_VERSION := 2.11.2
GOVULNCHECK_VERSION := 1.10.0
HELM_VERSION := 4.2.0
KUSTOMIZE_VERSION := 5.8.1
PROMETHEUS_VERSION := 2.34.0
PROMTOOL_VERSION := 2.42.0
SHELLCHECK_VERSION := 0.11.0
export OPERATOR_SDK_VERSION := 1.42.0
export OLM_VERSION := 0.46.0
# catalog.Dockerfile starts from the same version.
export OPM_VERSION := 1.73.0
export KIND_VERSION := 0.33.0
export KWOK_VERSION := 0.8.0
export SETUP_ENVTEST_VERSION := 0.25.3
export K8S_VERSION := 1.34.3
# Not ETCD_VERSION, which etcd would read as a flag.
export PINNED_ETCD_VERSION := 3.4.16
export NETWORK_POLICIES_VERSION := 0.8.0
export COREDNS_VERSION := 1.8.4
# The operator's default, from Debian testing, and the one that Debian 13 has.
export MEMCACHED_VERSION := 1.6.45
export OLD_MEMCACHED_VERSION := 1.6.38
ENVTEST_K8S_VERSION ?= $(K8S_VERSION)

CONTROLLER_GEN := $(LOCALBIN)/controller-gen
CRD_REF_DOCS := $(LOCALBIN)/crd-ref-docs
GOLANGCI_LINT := $(LOCALBIN)/golangci-lint
SHELLCHECK := $(LOCALBIN)/shellcheck
OPERATOR_SDK := $(LOCALBIN)/operator-sdk
OPM := $(LOCALBIN)/opm
KUBECTL ?= $(LOCALBIN)/kubectl
export KUSTOMIZE := $(LOCALBIN)/kustomize

.PHONY: controller-gen crd-ref-docs golangci-lint govulncheck kubectl kustomize operator-sdk opm prometheus promtool
.PHONY: actionlint goreleaser helm shellcheck envtest

actionlint:
	@hack/install-tool $@ $(ACTIONLINT_VERSION) conda:$@ go:github.com/rhysd/actionlint/cmd/actionlint

controller-gen:
	@hack/install-tool $@ $(CONTROLLER_GEN_VERSION) go:sigs.k8s.io/controller-tools/cmd/controller-gen

crd-ref-docs:
	@hack/install-tool $@ $(CRD_REF_DOCS_VERSION) go:github.com/elastic/crd-ref-docs

golangci-lint:
	@hack/install-tool $@ $(GOLANGCI_LINT_VERSION) conda:$@ go:github.com/golangci/golangci-lint/v2/cmd/golangci-lint

goreleaser:
	@hack/install-tool $@ $(GORELEASER_VERSION) conda:$@ go:github.com/goreleaser/goreleaser/v2

govulncheck:
	@hack/install-tool $@ $(GOVULNCHECK_VERSION) go:golang.org/x/vuln/cmd/govulncheck

helm:
	@hack/install-tool $@ $(HELM_VERSION) conda:kubernetes-helm path

kubectl:
	@hack/install-tool $@ $(K8S_VERSION) conda:kubernetes-client path

kustomize:
	@hack/install-tool $@ $(KUSTOMIZE_VERSION) conda:$@ go:sigs.k8s.io/kustomize/kustomize/v5

operator-sdk opm:
	@hack/olm/install-tools $@

# Debian's build cannot discover pods, and conda-forge's has no promtool.
prometheus:
	@hack/install-tool $@ $(PROMETHEUS_VERSION) conda:$@ path

promtool:
	@hack/install-tool $@ $(PROMTOOL_VERSION) deb:prometheus path

shellcheck:
	@hack/install-tool $@ $(SHELLCHECK_VERSION) conda:$@ path

envtest:
	@hack/envtest-assets $(ENVTEST_K8S_VERSION)
