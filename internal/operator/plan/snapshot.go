package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Snapshot is what one reconcile knows of a cache. It holds facts only. The reconcile's own writes are added to it. Its
// objects share their maps and slices with the informers: change none.
type Snapshot struct {
	Cache    *cachev1.Memcached
	Now      time.Time
	Defaults resources.Defaults
	// NewKey is random, for a cache that has no handover key. SeenKeys are the HandoverKeys of the last reconcile.
	NewKey   []byte
	SeenKeys Keys
	// HasPodMonitors means that the cluster has that kind.
	HasPodMonitors bool

	// Pods and Recent are by shard, and Heard is by pod. The pods must be set before any object is added.
	Pods       map[int][]*corev1.Pod
	RouterPods []*corev1.Pod
	Heard      map[types.UID]rollout.Heard
	Recent     map[int]Recent
	// Orphans bear the cache's name, and have no owner.
	Orphans []client.Object

	// NamesAShard means that another cache has a shard of this one's name, or may get one.
	NamesAShard bool
	// Policies are the namespace's NetworkPolicies that no cache owns.
	Policies []*networkingv1.NetworkPolicy
	// Services are the others in the namespace, if it NeedsServices.
	Services []corev1.Service
	// Refusal is the API server's, of the Trial or of a read that the spec called for.
	Refusal error
	// Drift has the shards whose Deployment is not as Expected.
	Drift map[int]Drift
	// AwaitsReplicaSet means that one has yet to try a pod. Should that be refused as well, no watched object changes.
	AwaitsReplicaSet bool

	owned     map[resources.Key]client.Object
	revisions []*resources.Revision // newest first
	fenced    contract.Fenced
	secrets   map[string]*corev1.Secret       // users', by name; nil if missing
	foreign   map[resources.Key]client.Object // what was sought, and is not ours
	absent    sets.Set[resources.Key]         // what was sought, and does not exist

	// These follow from the rest, and are kept because they are costly.
	invalid, unusableSecrets error
	built                    *resources.Revision
}

// Recent is what has lately happened to a shard, and no object shows any longer. Losing it in a restart costs a less
// exact reason, or a longer wait.
type Recent struct {
	Departure *contract.Move
	RetiredAt time.Time
	Vanished  rollout.Vanished
}

// Drift is how a Deployment differs from what it should be.
type Drift uint8

const (
	// Altered means that a repair restarts no pod.
	Altered Drift = iota + 1
	// Edited means that its pod template was changed by hand.
	Edited
)

// NewSnapshot knows only the Memcached. unreadable says which part of that could not be decoded, if any.
func NewSnapshot(cache *cachev1.Memcached, unreadable error, defaults resources.Defaults, now time.Time) *Snapshot {
	return &Snapshot{
		Cache: cache, Now: now, Defaults: defaults, invalid: validate(cache, unreadable),
		owned: map[resources.Key]client.Object{}, foreign: map[resources.Key]client.Object{},
		secrets: map[string]*corev1.Secret{}, absent: sets.New[resources.Key](),
	}
}

// Add takes one of the cache's own objects, in place of any of that name.
func (s *Snapshot) Add(object client.Object) {
	s.owned[resources.KeyOf(object)] = object
	switch stored := object.(type) {
	case *appsv1.ControllerRevision:
		if revision, err := resources.ReadRevision(stored); err == nil &&
			!Intrudes(stored.Namespace, &revision.Template.Spec) {
			s.revisions, s.built = append(s.revisionsBut(stored.Name), revision), nil
			slices.SortFunc(s.revisions, func(a, b *resources.Revision) int {
				return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(a.Name, b.Name))
			})
		}
	case *appsv1.Deployment:
		if s.newest() == nil { // it may be all that shows the cache's sharding
			s.built = nil
		}
	case *corev1.Secret:
		if stored.Name == resources.HandoverSecretName(s.Cache) {
			s.readFenced(stored)
		}
	}
}

func (s *Snapshot) revisionsBut(name string) []*resources.Revision {
	return slices.DeleteFunc(slices.Clone(s.revisions), func(r *resources.Revision) bool { return r.Name == name })
}

// Remove is for one that has been deleted.
func (s *Snapshot) Remove(object client.Object) {
	delete(s.owned, resources.KeyOf(object))
	if _, ok := object.(*appsv1.ControllerRevision); ok {
		s.revisions, s.built = s.revisionsBut(object.GetName()), nil
	}
}

// Owned returns the cache's own object of the same kind and name as another, or nil.
func (s *Snapshot) Owned(like client.Object) client.Object { return s.owned[resources.KeyOf(like)] }

// PresentReplicas is what a spec means that names no number.
func (s *Snapshot) PresentReplicas() int32 {
	switch layout := s.Layout(); {
	case layout.Valid() && !layout.ClientsHash():
		return int32(layout.To)
	case s.newest() == nil:
		return max(int32(s.size()), ptr.Deref(s.Cache.Spec.Autoscaling, cachev1.Autoscaling{}).MinReplicas, 1)
	}
	return int32(s.size())
}

// Paused forbids any write but the status, and the purge of pods that intrude.
func (s *Snapshot) Paused() bool {
	paused, _ := isPaused(s.Cache)
	return paused
}

func (s *Snapshot) shardPods() []*corev1.Pod {
	return slices.Concat(slices.Collect(maps.Values(s.Pods))...)
}

func (s *Snapshot) allPods() []*corev1.Pod { return slices.Concat(s.shardPods(), s.RouterPods) }

// deployment returns a shard's Deployment, or nil.
func (s *Snapshot) deployment(shard int) *appsv1.Deployment {
	return s.deploymentNamed(resources.ShardName(s.Cache, shard))
}

func (s *Snapshot) deploymentNamed(name string) *appsv1.Deployment {
	deployment, _ := s.owned[resources.Key{Kind: "Deployment", Name: name}].(*appsv1.Deployment)
	return deployment
}

// newest returns the revision that the shards were last heading for, or nil.
func (s *Snapshot) newest() *resources.Revision {
	if len(s.revisions) > 0 {
		return s.revisions[0]
	}
	return nil
}

// size is the number of shards that the cache has now.
func (s *Snapshot) size() int {
	size := 0
	for _, revision := range s.revisions {
		for _, shard := range revision.Shards {
			size = max(size, shard+1)
		}
	}
	for s.deployment(size) != nil {
		size++
	}
	return size
}

// ownedSecret returns one of the cache's own Secrets, or nil.
func (s *Snapshot) ownedSecret(name string) *corev1.Secret {
	secret, _ := s.owned[resources.Key{Kind: "Secret", Name: name}].(*corev1.Secret)
	return secret
}

// readFenced takes a record that someone has spoilt for none.
func (s *Snapshot) readFenced(secret *corev1.Secret) {
	var records contract.Fenced
	_ = json.Unmarshal(secret.Data[contract.FencedKey], &records)
	s.fenced = rollout.StillFenced(records, s.shardPods())
}
