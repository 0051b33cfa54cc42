package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

const (
	// KeyBytes is the length of a handover key.
	KeyBytes = 32
	// maxLastKeys bounds the handshakes that a call may need.
	maxLastKeys = 4
)

// Keys are a cache's handover keys. A Secret that is replaced takes them with it, so the operator remembers them.
type Keys struct {
	// Present is nil while there is none.
	Present []byte
	// Last are those that still count, the newest first. With them, a new pod can take over from one that has yet to get
	// the present key, or never will.
	Last []contract.LastKey
}

// All has the newest first.
func (k Keys) All() (all [][]byte) {
	if k.Present != nil {
		all = append(all, k.Present)
	}
	for _, last := range k.Last {
		all = append(all, last.Key)
	}
	return all
}

// HandoverKeys joins those in the Secret and those that were seen before.
func (s *Snapshot) HandoverKeys() (keys Keys) {
	var last []contract.LastKey
	if secret := s.ownedSecret(resources.HandoverSecretName(s.Cache)); secret != nil {
		if key := secret.Data[resources.HandoverKey]; len(key) >= KeyBytes {
			keys.Present = key
		}
		_ = json.Unmarshal(secret.Data[contract.LastKeysFile], &last)
	}
	if s.newest() != nil { // or they may be those of an earlier cache of this name
		// Among those of one second, this order holds.
		newest := contract.LastKey{Key: s.SeenKeys.Present, ReplacedAt: s.Now.UTC().Truncate(time.Second)}
		last = slices.Concat([]contract.LastKey{newest}, s.SeenKeys.Last, last)
	}
	slices.SortStableFunc(last, func(a, b contract.LastKey) int { return b.ReplacedAt.Compare(a.ReplacedAt) })
	for _, one := range last {
		isKnown := slices.ContainsFunc(keys.All(), func(key []byte) bool { return bytes.Equal(key, one.Key) })
		one.Until = s.overlapEnd(one.ReplacedAt)
		if one.Key != nil && !isKnown && s.Now.Before(one.Until) && len(keys.Last) < maxLastKeys {
			keys.Last = append(keys.Last, one)
		}
	}
	return keys
}

// overlapEnd is as contract.LastKey's Until.
func (s *Snapshot) overlapEnd(replacedAt time.Time) time.Time {
	usual := replacedAt.Add(contract.KeyOverlap)
	until := usual
	for _, pod := range s.shardPods() {
		if end := pod.DeletionTimestamp; end != nil && end.After(until) {
			grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
			if end.Add(-grace).Before(usual) && !pod.CreationTimestamp.After(replacedAt) {
				until = end.UTC()
			}
		}
	}
	return until
}

// handoverKey is the one that the cache's agents have, or else a new one.
func (s *Snapshot) handoverKey() []byte {
	if key := s.HandoverKeys().Present; key != nil {
		return key
	}
	return s.NewKey
}
