package rollout

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// HowToResume ends a message about a paused cache.
const HowToResume = "Remove the annotation " + cachev1.PausedAnnotation + " to resume."

// HowToBeHeard ends one about agents that cannot be asked.
const HowToBeHeard = "The operator must reach port 9152 of the cache's pods, or be able to forward ports to them."

// Observation is all that is known of one shard.
type Observation struct {
	// Revision is what it is on record as running, and Deployment is its own. Either may be nil.
	Revision   *resources.Revision
	Deployment *appsv1.Deployment
	// Second is the other Deployment of a shard with two copies, or nil.
	Second *appsv1.Deployment
	Pods   []*corev1.Pod
	// Heard has the answers of the agents that are being asked.
	Heard map[types.UID]Heard
	// Departure is what a pod has said as it ended, since the shard was last at rest.
	Departure *contract.Move
	// RetiredAt is when the operator last retired its old pods.
	RetiredAt time.Time
	// Vanished is its last pod that was deleted by force, if any.
	Vanished Vanished
	// Fenced are the cache's pods that are on record as lost.
	Fenced contract.Fenced
	// Routing is the cache's layout, if any. AskAll has the agents of a shard asked even if that is at rest, and
	// Reconnect is as in their notice.
	Routing   contract.Layout
	AskAll    bool
	Reconnect int64
	// Last is its entry in the status.
	Last cachev1.ShardStatus
	// MayRetire means that Revision is what the user wants now. StartEmpty is the spec's onFailure.
	MayRetire, StartEmpty bool
	// Paused forbids any write but the status.
	Paused, NamespaceEnding bool
}

// running leaves out a pod that is fenced, or past its deadline: one on a lost node must not hold up a rollout.
func (o Observation) running(now time.Time) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(o.Pods), func(pod *corev1.Pod) bool {
		return diagnosis.Ended(pod) || o.isFenced(pod) || leaving(pod) && !now.Before(pod.DeletionTimestamp.Time)
	})
}

func (o Observation) isCurrent(pod *corev1.Pod) bool {
	return o.Revision == nil || o.Revision.Matches(pod.Annotations)
}

// Answering is the pod-template-hash of the pod that a shard's Service must stay with, or empty. Without a handover,
// nothing else keeps two pods from both answering, each with values of its own.
func (o Observation) Answering(next *resources.Revision, now time.Time) string {
	pods := o.running(now)
	ready := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !diagnosis.IsReady(pod) })
	if len(ready) == 0 || next == nil || resources.HandsOver(next.Template.Labels) && !slices.ContainsFunc(pods, isBare) {
		return ""
	}
	hash := func(pod *corev1.Pod) string { return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] }
	first := slices.MinFunc(ready, func(a, b *corev1.Pod) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	if next.Matches(first.Annotations) &&
		!slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return hash(p) != hash(first) }) {
		return ""
	}
	return hash(first)
}

// Shard is how one shard stands.
type Shard struct {
	// Revision is what it is on record as running. It is nil for a new shard, or if the record is lost.
	Revision *resources.Revision
	// Exists means that it has a Deployment.
	Exists bool
	// NoService means that it has no address yet.
	NoService bool
	// Pods counts those that run or are about to, stopping ones included.
	Pods int
	// Serving means that a pod answers, of whatever revision, as last heard.
	Serving bool
	// Replacing means that a pod of another revision is still there.
	Replacing bool
	// Complete means that it has only the pods of its revision, that they serve, and that nothing else is under way.
	Complete bool
	// Edited means that its pod runs with changes made by hand, so that a repair restarts it.
	Edited bool
	// Lingering means that it has no Deployment, but a pod that could hand its contents over.
	Lingering bool
	// ReadyAt is when its pod turned ready, to the second.
	ReadyAt time.Time
	// RecheckIn is how long until time alone changes any of this, or zero.
	RecheckIn time.Duration
	Problem   *diagnosis.Problem
	// AwaitsNode means that the Problem is a pod with no node, which an autoscaler may yet mend.
	AwaitsNode bool
	// ready counts the pods that serve.
	ready int
	// confirmed means that a pod which is staying is ready and, if it can be asked, has been heard to own the shard.
	confirmed bool
	// readyInDoubt means that a pod is ready, and yet says that it serves nothing.
	readyInDoubt bool
	receiving    bool
	failure      contract.Move
}

// Remedy is what must be done to a shard's pods before it can go on. The Shard that comes with it counts on that: a
// problem that it mends is none.
type Remedy struct {
	// Fence are the lost pods to put on record, and Dismiss those on record whose grace period is still to be cut short.
	Fence   contract.Fenced
	Dismiss []*corev1.Pod
	// Remove are those on record that fill a quota. It notices the end of a grace period only every five minutes.
	Remove []*corev1.Pod
	// Deployment is the one that Retire and RetryCreation are about.
	Deployment *appsv1.Deployment
	// Retire are the old pods to end for good, with their contents, and RetireBecause is what they hold up.
	Retire        []*corev1.Pod
	RetireBecause *diagnosis.Problem
	// Replace are the pods that their kubelet is stopping. Nothing makes a successor until they are deleted.
	Replace []*corev1.Pod
	// RetryCreation means that its ReplicaSet should try again now to create a pod.
	RetryCreation bool
}

// Runs reports whether the shard is on record as running a revision.
func (s Shard) Runs(revision *resources.Revision) bool {
	return s.Revision != nil && revision != nil && s.Revision.Name == revision.Name
}

// lacks counts the pods that it would take for every copy to serve.
func (s Shard) lacks() int {
	if !s.Serving {
		return s.Revision.Copies()
	}
	return max(s.Revision.Copies()-max(s.ready, 1), 0)
}

// isDue reports whether a time has come. If not, it has the shard assessed again then.
func (s *Shard) isDue(at, now time.Time) bool {
	s.RecheckIn = Sooner(s.RecheckIn, at.Sub(now))
	return !at.After(now)
}

// RevisionOf finds a shard in the records, which come newest first. If it is in none, because someone
// deleted one, its Deployment may still show what it runs.
func RevisionOf(
	shard int, deployment *appsv1.Deployment, revisions []*resources.Revision, target *resources.Revision,
) *resources.Revision {
	for _, revision := range revisions {
		if slices.Contains(revision.Shards, shard) {
			return revision
		}
	}
	if deployment == nil || target == nil {
		return nil
	}
	for _, revision := range slices.Concat([]*resources.Revision{target}, revisions) {
		if revision.Matches(deployment.Spec.Template.Annotations) {
			return revision
		}
	}
	return nil
}
