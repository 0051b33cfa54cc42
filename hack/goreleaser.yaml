# The kubectl plugin's archives. `make plugin-archives` sets the variables.
version: 2
project_name: kubectl-memcached
dist: bin/archives

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/kubectl-memcached
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    ldflags: [-s -w]

archives:
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
    format_overrides:
      - {goos: windows, formats: [zip]}

checksum:
  name_template: checksums.txt

krews:
  - name: memcached
    homepage: "{{ .Env.HOMEPAGE }}"
    url_template: "{{ .Env.DOWNLOAD_URL }}/{{ .ArtifactName }}"
    short_description: Inspect, size, flush and fill Memcached caches
    description: >-
      Shows the shards, hot keys and right size of a cache that memcached-operator runs,
      lists and flushes its keys, and imports another cache into it.
    repository: {owner: kubernetes-sigs, name: krew-index}
    skip_upload: true
