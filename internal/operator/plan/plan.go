// Package plan holds the operator's policy for a Memcached. A Snapshot goes in, and the objects, the actions and the
// status come out. It is pure: no client, and no clock.
package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Plan is one step toward a cache's spec.
type Plan struct {
	// Purge, unless it is empty, stands in for all the rest.
	Purge Purge
	// Damaged, if set, is a revision that cannot be read. Its data cannot change, so it is deleted, and no other object is
	// written until it can be made again.
	Damaged client.Object
	// Objects are as they should be, in the order to write them. Surplus are those to delete.
	Objects, Surplus []client.Object
	// Actions follow the writes.
	Actions []Action
	// Wait is how long until time alone changes the plan, or zero.
	Wait time.Duration

	// Goal is what the step is toward. Fault says why that is not the spec, if so.
	Goal  rollout.Goal
	Fault error

	// wanted is the number of shards that a cache with a layout is to scale to.
	wanted  int
	desired resources.Desired
}

// For makes the plan for a snapshot whose inquiries have all been answered.
func For(s *Snapshot) Plan {
	p := Plan{Purge: s.purge()}
	p.Goal, p.Fault = s.goal()
	p.Goal, p.wanted = s.fitToKeys(p.Goal)
	shards, remedies := s.assess(p.Goal.Replicas, p.Goal)
	p.desired, p.Wait = rollout.Plan(shards, p.Goal, s.revisions, s.Now)
	p.Actions = actions(s, shards, remedies)
	if !s.Paused() {
		p.Damaged = s.damagedRevision()
	}
	unread := func(secret string) bool { return !s.hasRead(secret) }
	if p.Damaged != nil || slices.ContainsFunc(p.desired.Published.SecretNames(), unread) {
		return p // Fault has the failure of that read
	}

	s.complete(&p.desired, remedies)
	p.Wait = rollout.Sooner(p.Wait, s.loginsSpreadFor(p.desired.Logins))
	for _, last := range p.desired.LastKeys {
		p.Wait = rollout.Sooner(p.Wait, last.Until.Sub(s.Now))
	}
	objects := resources.Build(s.Cache, p.desired)
	p.Surplus = surplus(s, p.Goal, p.desired, objects)
	p.Objects = slices.DeleteFunc(objects, func(o client.Object) bool {
		return s.foreign[resources.KeyOf(o)] != nil || s.Paused() && s.isUnnamedKey(o)
	})
	return p
}

// complete adds what no rollout decides.
func (s *Snapshot) complete(desired *resources.Desired, remedies []rollout.Remedy) {
	if desired.Target == nil {
		return
	}
	desired.Logins = s.nextLogins(desired.Target, desired.Published)
	desired.Credentials, desired.HandoverKey = s.credentials(desired.Published, desired.Logins), s.handoverKey()
	desired.LastKeys = s.HandoverKeys().Last
	*desired = s.surroundings(*desired)
	desired.ClusterDomain, desired.Pods = s.Defaults.ClusterDomain, s.guardedPods(len(desired.Shards))
	desired.Trusted, desired.Answering = s.trusted(desired.Target), map[int]string{}
	for shard, next := range desired.Shards {
		o := s.observation(shard, rollout.Goal{})
		desired.Answering[shard] = o.Answering(next, s.Now)
		if o.SecondWaits(next, s.Now) {
			desired.SecondWaiting = append(desired.SecondWaiting, shard)
		}
	}
	desired.Fenced = slices.Clone(s.fenced)
	for _, remedy := range remedies {
		desired.Fenced = append(desired.Fenced, remedy.Fence...)
	}
	if routers := s.routers().Deployment; routers != nil {
		desired.Routers = ptr.Deref(routers.Spec.Replicas, 0)
	}
}

// CredentialsOnly is the binding while a shard has no address, or nil if there is none yet. Some clients give up on the
// whole list if one name does not resolve, but the shards take a new password all the same.
func (p Plan) CredentialsOnly(s *Snapshot) *corev1.Secret {
	if live := s.ownedSecret(resources.BindingName(s.Cache)); live != nil {
		return resources.WithLiveAddresses(s.Cache, live, p.desired)
	}
	return nil
}

// surplus returns the owned objects that are no longer needed.
func surplus(s *Snapshot, goal rollout.Goal, desired resources.Desired, objects []client.Object) []client.Object {
	if goal.Mode == rollout.Freeze {
		return nil
	}
	rest := maps.Clone(s.owned)
	for _, needed := range objects {
		delete(rest, resources.KeyOf(needed))
	}
	// A Deployment may be needed as it is.
	for shard := range goal.Replicas {
		delete(rest, resources.Key{Kind: "Deployment", Name: resources.ShardName(s.Cache, shard)})
	}
	for _, shard := range desired.SecondWaiting {
		delete(rest, resources.Key{Kind: "Deployment", Name: resources.SecondName(s.Cache, shard)})
	}
	if desired.HasRouters() {
		delete(rest, resources.Key{Kind: "Deployment", Name: resources.RouterName(s.Cache)})
	}
	maps.DeleteFunc(rest, func(_ resources.Key, object client.Object) bool { return object.GetDeletionTimestamp() != nil })
	return slices.SortedFunc(maps.Values(rest), func(a, b client.Object) int {
		return cmp.Compare(resources.KeyOf(a).String(), resources.KeyOf(b).String())
	})
}

// damagedRevision returns one that cannot be read, or nil.
func (s *Snapshot) damagedRevision() client.Object {
	for key, object := range s.owned {
		if key.Kind == "ControllerRevision" && object.GetDeletionTimestamp() == nil &&
			!slices.ContainsFunc(s.revisions, func(r *resources.Revision) bool { return r.Name == key.Name }) {
			return object
		}
	}
	return nil
}
