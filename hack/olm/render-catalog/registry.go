package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

const (
	repository   = "bundle"
	manifestType = "application/vnd.oci.image.manifest.v1+json"
)

// registry is a read-only image registry: the content at each path.
type registry map[string][]byte

func (r registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	content, found := r[request.URL.Path]
	if !found && request.URL.Path != "/v2/" {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Content-Type", manifestType) // clients ignore it for a blob
	_, _ = w.Write(content)
}

// add serves a bundle's folder as bundle.Dockerfile would build it: its files, with its annotations as labels.
func (r registry) add(tag, dir string) error {
	data, err := os.ReadFile(filepath.Join(dir, "metadata", "annotations.yaml"))
	if err != nil {
		return err
	}
	var metadata struct{ Annotations map[string]string }
	if err := yaml.Unmarshal(data, &metadata); err != nil {
		return fmt.Errorf("the annotations of %s: %w", dir, err)
	}

	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	if err := archive.AddFS(os.DirFS(dir)); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	layer := r.blob("application/vnd.oci.image.layer.v1.tar", files.Bytes())

	config, err := json.Marshal(map[string]any{
		"os": "linux", "architecture": "amd64",
		"config": map[string]any{"Labels": metadata.Annotations},
		"rootfs": map[string]any{"type": "layers", "diff_ids": []any{layer["digest"]}},
	})
	if err != nil {
		return err
	}
	r["/v2/"+repository+"/manifests/"+tag], err = json.Marshal(map[string]any{
		"schemaVersion": 2, "mediaType": manifestType,
		"config": r.blob("application/vnd.oci.image.config.v1+json", config), "layers": []any{layer},
	})
	return err
}

// blob serves some content, and returns its descriptor.
func (r registry) blob(mediaType string, content []byte) map[string]any {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
	r["/v2/"+repository+"/blobs/"+digest] = content
	return map[string]any{"mediaType": mediaType, "digest": digest, "size": len(content)}
}
