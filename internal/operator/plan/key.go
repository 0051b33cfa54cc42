package plan

import (
	"bytes"
	"encoding/json"
	"time"

	"k8s.io/utils/ptr"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// KeyBytes is the length of a handover key.
const KeyBytes = 32

// handoverKey is the one that the cache's agents have, or else a new one.
func (s *Snapshot) handoverKey() []byte {
	if secret := s.ownedSecret(resources.HandoverSecretName(s.Cache)); secret != nil &&
		len(secret.Data[resources.HandoverKey]) >= KeyBytes {
		return secret.Data[resources.HandoverKey]
	}
	return s.NewKey
}

// lastKey is the one before, or nil once that no longer counts. With it, a new pod can take over from one that has yet to
// get the present key, or never will.
func (s *Snapshot) lastKey() *contract.LastKey {
	var last contract.LastKey
	if secret := s.ownedSecret(resources.HandoverSecretName(s.Cache)); secret != nil {
		_ = json.Unmarshal(secret.Data[contract.LastKeyFile], &last)
	}
	if known := s.KnownKey; known != nil && s.newest() != nil && !bytes.Equal(known, s.handoverKey()) {
		last = contract.LastKey{Key: known, ReplacedAt: s.Now.UTC().Truncate(time.Second)}
	}
	overlapEnd := last.ReplacedAt.Add(contract.KeyOverlap)
	last.Until = overlapEnd
	for _, pod := range s.allPods() {
		if end := pod.DeletionTimestamp; end != nil && end.After(last.Until) {
			grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
			if end.Add(-grace).Before(overlapEnd) && !pod.CreationTimestamp.After(last.ReplacedAt) {
				last.Until = end.UTC()
			}
		}
	}
	if last.Key == nil || !s.Now.Before(last.Until) {
		return nil
	}
	return &last
}
