# Pushes the images of a tag, and publishes its files. It needs the secrets REGISTRY_USERNAME and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04 # has Docker, buildx, helm and gh
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # the catalog takes each earlier bundle from git
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version-file: go.mod
          cache: false
      - name: Check that the tag is the Makefile's version
        run: |
          image=$(make print-image)
          [ "${image##*:}" = "$GITHUB_REF_NAME" ] || { echo "::error::The Makefile names $image; set its VERSION"; exit 1; }
          [[ ${image%%/*} = *[.:]* ]] || { echo "::error::Begin IMAGE_TAG_BASE with its registry, such as docker.io"; exit 1; }
          echo "REGISTRY=${image%%/*}" >>"$GITHUB_ENV"
      - run: make verify test
      - name: Log in to the registry
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: docker login --username "$USERNAME" --password-stdin "$REGISTRY" <<<"$PASSWORD"
      - run: make release DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag \
            --notes "Read the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md) before you upgrade."
