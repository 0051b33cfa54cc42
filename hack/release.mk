# A release: its images, and the files in dist/.

# Where the files will be published, which the krew manifest must know.
DOWNLOAD_URL ?= https://$(shell go list -m)/releases/download/v$(VERSION)

PUSH_IMAGE = CONTAINER_TOOL=$(CONTAINER_TOOL) PLATFORMS=$(PLATFORMS) hack/push-image

##@ Release

# The bundle may pin the operator's image by digest, and so follows it.
.PHONY: release
release: ## Push every image for all PLATFORMS, and replace dist/ with the files to publish.
	@[[ $(IMG) != example.com/* ]] || { echo 'error: example.com is a placeholder; set IMAGE_TAG_BASE' >&2; exit 1; }
	$(MAKE) stamp
	rm -rf dist
	$(MAKE) plugin-archives build-installer chart
	$(PUSH_IMAGE) Dockerfile $(IMG)
	$(PUSH_IMAGE) tests/scorecard/Dockerfile $(SCORECARD_IMG)
	$(MAKE) catalog
	$(PUSH_IMAGE) bundle.Dockerfile $(BUNDLE_IMG)
	$(PUSH_IMAGE) catalog.Dockerfile $(CATALOG_IMG)
	cp config/catalog/install.yaml dist/catalog.yaml

.PHONY: build-installer
build-installer: manifests kustomize ## Write dist/install.yaml, the operator for a cluster without OLM.
	mkdir -p dist
	hack/render $(OVERLAY) $(IMG) >dist/install.yaml

.PHONY: chart
chart: manifests kustomize helm ## Package the Helm chart into dist/.
	hack/chart $(VERSION) $(IMG) dist

# As a snapshot, GoReleaser takes our version, needs no tag, and uploads nothing.
.PHONY: plugin-archives
plugin-archives: goreleaser ## Write the plugin's archives, their checksums and a krew manifest into dist/.
	VERSION=$(VERSION) DOWNLOAD_URL=$(DOWNLOAD_URL) HOMEPAGE=https://$$(go list -m) \
		$(LOCALBIN)/goreleaser release --config hack/goreleaser.yaml --snapshot --clean --timeout 2h
	mkdir -p dist
	cp bin/archives/{*.tar.gz,*.zip,checksums.txt} dist
	cp bin/archives/krew/memcached.yaml dist/krew.yaml

.PHONY: docker-buildx
docker-buildx: ## Build and push IMG for all PLATFORMS.
	$(PUSH_IMAGE) Dockerfile $(IMG)

.PHONY: stamp print-image
stamp:
	@hack/stamp '$(IMAGE_TAG_BASE)' '$(VERSION)'

print-image:
	@echo $(IMG)
