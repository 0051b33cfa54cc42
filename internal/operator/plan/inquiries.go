package plan

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Informers do not hold all that a plan depends on. The methods in this file say what else to ask the API server, in
// the order in which to ask. Once an answer has ruled the spec out, nothing more is asked about it.

// UnreadSecrets are the users' Secrets that are yet to be given to AddSecrets. Objects that are found may name more.
func (s *Snapshot) UnreadSecrets() []string {
	var names []string
	if s.invalid == nil {
		names = s.secretsOfSpec()
	}
	if newest := s.newest(); newest != nil {
		names = slices.Concat(names, newest.Published.SecretNames(), newest.Endpoint.SecretNames())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), s.hasRead)
}

// Sought are stubs of the objects that the spec needs, and the informers lack. Each goes to Found, after which there
// may be more.
func (s *Snapshot) Sought() []client.Object {
	if cmp.Or(s.invalid, s.Refusal, s.unusableSecrets) != nil {
		return nil
	}
	target, _ := s.target()
	return s.unknown(resources.Replicas(s.Cache), target)
}

// Found takes a stub as the API server has filled it in, which has no UID if there is no such object. It may be ours
// with its labels removed, an orphan to adopt, or foreign.
func (s *Snapshot) Found(object client.Object) {
	switch key := resources.KeyOf(object); {
	case object.GetUID() == "":
		s.absent.Insert(key)
	case resources.OwnerOf(object) != string(s.Cache.UID) && !resources.IsOrphanOf(s.Cache, object):
		s.foreign[key] = object
	default:
		s.Add(object)
	}
}

// NeedsServices holds if the spec gives pods labels that the Services of others may select.
func (s *Snapshot) NeedsServices() bool { return s.fault() == nil && len(s.comingLabels()) > 0 }

// Trial is the Deployment of a new revision, for a dry run, or nil. A shard on record for one that the API server
// refuses could no longer be repaired.
func (s *Snapshot) Trial() *appsv1.Deployment {
	if s.Paused() || s.fault() != nil || resources.Replicas(s.Cache) == 0 {
		return nil
	}
	if target, untried := s.target(); untried {
		return resources.Deployment(s.Cache, 0, target)
	}
	return nil
}

// SoughtToFreeze is Sought for the cache as it is, if its spec cannot be followed.
func (s *Snapshot) SoughtToFreeze() []client.Object {
	if s.newest() == nil || s.fault() == nil {
		return nil
	}
	return s.unknown(s.size(), s.newest())
}

// Expected has the Deployment of each shard that is complete unless that has drifted.
func (s *Snapshot) Expected() map[int]*appsv1.Deployment {
	goal, _ := s.goal()
	expected := map[int]*appsv1.Deployment{}
	for i := range max(s.size(), goal.Replicas) {
		if shard, _ := rollout.Assess(s.observation(i, goal), s.Now); shard.Complete && shard.Revision != nil {
			expected[i] = resources.Deployment(s.Cache, i, shard.Revision)
		}
	}
	return expected
}

// unknown includes the revisions that the shards' Deployments name.
func (s *Snapshot) unknown(replicas int, target *resources.Revision) []client.Object {
	stubs, names := s.stubs(replicas, target), sets.New(target.Name)
	for shard := range replicas {
		if deployment := s.deployment(shard); deployment != nil {
			names.Insert(deployment.Annotations[resources.RevisionAnnotation])
		}
	}
	for _, name := range sets.List(names.Delete("")) {
		stubs = append(stubs, s.revisionStub(name))
	}
	return slices.DeleteFunc(stubs, func(stub client.Object) bool {
		key := resources.KeyOf(stub)
		return s.owned[key] != nil || s.foreign[key] != nil || s.absent.Has(key)
	})
}

func (s *Snapshot) revisionStub(name string) client.Object {
	return &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: s.Cache.Namespace, Name: name}}
}

// stubs have only the kind and the name of each object that the cache needs at this size, before or after it is
// published anew. Revisions are not among them.
func (s *Snapshot) stubs(replicas int, target *resources.Revision) []client.Object {
	var stubs []client.Object
	seen := sets.New[resources.Key]()
	for _, published := range slices.Compact([]resources.Endpoint{target.Endpoint, target.Published}) {
		desired := s.surroundings(resources.Desired{Target: target, Earlier: s.revisions, Published: published})
		for _, object := range resources.Needed(s.Cache, replicas, desired) {
			if key := resources.KeyOf(object); !seen.Has(key) {
				seen, stubs = seen.Insert(key), append(stubs, resources.Blank(object))
			}
		}
	}
	return stubs
}
