package memcached

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// inventory is what one reconcile knows of a cache. The reconcile's own writes are added to it.
type inventory struct {
	cache      *cachev1.Memcached
	now        time.Time
	owned      map[resources.Key]client.Object
	revisions  []*resources.Revision // newest first
	fenced     contract.Fenced
	pods       map[int][]*corev1.Pod       // by shard
	secrets    map[string]*corev1.Secret   // users', by name; nil if missing
	heard      map[types.UID]rollout.Heard // by pod
	recent     map[int]Recent              // by shard
	routerPods []*corev1.Pod
	// wanted is the number of shards that a routed cache is to scale to.
	wanted int
	// taken are the names, among those that a frozen cache needs, that foreign objects have.
	taken []resources.Key
	// hasPodMonitors means that the cluster has that kind.
	hasPodMonitors bool
}

// observe reads a cache's objects and pods. They share their maps and slices with the informers: change none.
func (r *Reconciler) observe(ctx context.Context, cache *cachev1.Memcached) (*inventory, error) {
	name := client.ObjectKeyFromObject(cache)
	seen := &inventory{
		cache: cache, now: time.Now(), owned: map[resources.Key]client.Object{},
		heard: r.agents.Heard(name), recent: r.recent.Of(name),
		secrets: map[string]*corev1.Secret{}, hasPodMonitors: r.podMonitors.Served(),
	}
	var err error
	if seen.pods, seen.routerPods, err = r.pods.Of(ctx, name); err != nil {
		return nil, err
	}
	here := &client.ListOptions{Namespace: cache.Namespace, UnsafeDisableDeepCopy: new(true)}
	kinds, owned := resources.Kinds(), client.MatchingFields{byOwner: string(cache.UID)}
	if seen.hasPodMonitors {
		kinds = append(kinds, resources.PodMonitorKind())
	}
	for _, kind := range kinds {
		if err := r.Cached.List(ctx, kind.List, here, owned); err != nil {
			return nil, err
		}
		err := meta.EachListItem(kind.List, func(o runtime.Object) error {
			seen.add(o.(client.Object))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return seen, nil
}

func (inv *inventory) add(object client.Object) {
	inv.owned[resources.KeyOf(object)] = object
	switch stored := object.(type) {
	case *appsv1.ControllerRevision:
		if revision, err := resources.ReadRevision(stored); err == nil &&
			!plan.Intrudes(stored.Namespace, &revision.Template.Spec) {
			inv.revisions = append(inv.revisionsBut(stored.Name), revision)
			slices.SortFunc(inv.revisions, func(a, b *resources.Revision) int {
				return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(a.Name, b.Name))
			})
		}
	case *corev1.Secret:
		if stored.Name == resources.HandoverSecretName(inv.cache) {
			inv.readFenced(stored)
		}
	}
}

func (inv *inventory) revisionsBut(name string) []*resources.Revision {
	return slices.DeleteFunc(slices.Clone(inv.revisions), func(r *resources.Revision) bool { return r.Name == name })
}

// damagedRevision returns one that cannot be read, or nil.
func (inv *inventory) damagedRevision() client.Object {
	for key, object := range inv.owned {
		if key.Kind == "ControllerRevision" && object.GetDeletionTimestamp() == nil &&
			!slices.ContainsFunc(inv.revisions, func(r *resources.Revision) bool { return r.Name == key.Name }) {
			return object
		}
	}
	return nil
}

func (inv *inventory) remove(object client.Object) {
	delete(inv.owned, resources.KeyOf(object))
	if _, ok := object.(*appsv1.ControllerRevision); ok {
		inv.revisions = inv.revisionsBut(object.GetName())
	}
}

// stubs have only the kind and the name of each object that the cache needs at this size, revisions aside.
func (inv *inventory) stubs(replicas int, target *resources.Revision) []client.Object {
	stubs := resources.Needed(inv.cache, replicas, target, inv.revisions, inv.hasPodMonitors)
	for i, object := range stubs {
		stubs[i] = resources.Blank(object)
	}
	return stubs
}

func (inv *inventory) allPods() []*corev1.Pod {
	return slices.Concat(slices.Collect(maps.Values(inv.pods))...)
}

// deployment returns a shard's Deployment, or nil.
func (inv *inventory) deployment(shard int) *appsv1.Deployment {
	key := resources.Key{Kind: "Deployment", Name: resources.ShardName(inv.cache, shard)}
	deployment, _ := inv.owned[key].(*appsv1.Deployment)
	return deployment
}

// newest returns the revision that the shards were last heading for, or nil.
func (inv *inventory) newest() *resources.Revision {
	if len(inv.revisions) > 0 {
		return inv.revisions[0]
	}
	return nil
}

// size is the number of shards that the cache has now.
func (inv *inventory) size() int {
	size := 0
	for _, revision := range inv.revisions {
		for _, shard := range revision.Shards {
			size = max(size, shard+1)
		}
	}
	for inv.deployment(size) != nil {
		size++
	}
	return size
}
