package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Bare memcached adds to the authorities that it trusts at each reload, and never drops one. So each revision records
// those that its pods may have seen, and the shards restart when one of them leaves the Secret.

// authorities are the fingerprints of those in the Secret, or nil unless bare pods check clients against them.
func (s *Snapshot) authorities(revision *resources.Revision) (fingerprints []string) {
	if !revision.Endpoint.RequireClientCert || resources.HandsOver(revision.Template.Labels) {
		return nil
	}
	bundle, problem := s.authority(revision.Endpoint)
	for block, rest := pem.Decode(bundle); block != nil && problem == nil; block, rest = pem.Decode(rest) {
		fingerprints = append(fingerprints, fingerprint(block.Bytes))
	}
	return fingerprints
}

func fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// trusted is what to record for the target.
func (s *Snapshot) trusted(target *resources.Revision) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(target.Trusted, s.authorities(target)))))
}

// withDistrust gives a cache the annotation that its pods have had since an authority was last removed.
func (s *Snapshot) withDistrust(cache *cachev1.Memcached) *cachev1.Memcached {
	newest := s.newest()
	if newest == nil {
		return cache
	}
	mark, current := newest.Template.Annotations[resources.DistrustAnnotation], s.authorities(newest)
	if len(current) > 0 &&
		slices.ContainsFunc(newest.Trusted, func(old string) bool { return !slices.Contains(current, old) }) {
		mark = fingerprint([]byte(newest.Name + strings.Join(current, "")))
	}
	if mark != "" {
		cache = cache.DeepCopy()
		metav1.SetMetaDataAnnotation(&cache.ObjectMeta, resources.DistrustAnnotation, mark)
	}
	return cache
}
