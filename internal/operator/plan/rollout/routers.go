package rollout

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Routers is all that is known of a cache's routers.
type Routers struct {
	// Deployment may be nil.
	Deployment *appsv1.Deployment
	Pods       []*corev1.Pod
	Heard      map[types.UID]Heard
}

// Assess tells how they stand, as it would of a shard.
func (r Routers) Assess(target *resources.Revision, now time.Time) (s Shard) {
	if s.Exists = r.Deployment != nil; !s.Exists {
		return s
	}
	for _, pod := range (Observation{Pods: r.Pods}).running(now) {
		if leaving(pod) {
			s.isDue(pod.DeletionTimestamp.Time, now)
		}
		s.Pods, s.Serving = s.Pods+1, s.Serving || diagnosis.IsReady(pod)
		if !target.MatchesRouter(pod.Annotations) {
			s.Replacing = true
		} else if s.Problem == nil {
			s.Problem = diagnosis.Pod(pod, now)
			s.AwaitsNode = s.Problem != nil && !s.isDue(diagnosis.NodeDue(pod), now)
		}
	}
	s.Complete = isAvailable(r.Deployment, ptr.Deref(r.Deployment.Spec.Replicas, 1)) && !s.Replacing &&
		target.MatchesRouter(r.Deployment.Spec.Template.Annotations)
	if observed(r.Deployment) && !s.Complete {
		s.Problem = cmp.Or(s.Problem, deploymentProblem(r.Deployment, false))
	}
	return s
}

// mayServe leaves out a router whose container does not run, since it asks the shards as it starts.
func (r Routers) mayServe() []*corev1.Pod {
	runs := func(c corev1.ContainerStatus) bool {
		return c.Name == resources.RouterContainer && c.State.Running != nil
	}
	return slices.DeleteFunc(slices.Clone(r.Pods), func(pod *corev1.Pod) bool {
		return diagnosis.Ended(pod) || !slices.ContainsFunc(pod.Status.ContainerStatuses, runs)
	})
}

// Questions tell each router the layout.
func (r Routers) Questions(layout contract.Layout) map[types.UID]Question {
	questions := map[types.UID]Question{}
	for _, pod := range r.mayServe() {
		questions[pod.UID] = Question{
			Pod: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, Notice: contract.Notice{Layout: layout},
		}
	}
	return questions
}

// Reports are their answers. A router that is deleted and silent is lost with its node, and holds up no move.
func (r Routers) Reports() (reports []*contract.RouterReport) {
	for _, pod := range r.mayServe() {
		if heard := r.Heard[pod.UID]; heard.Err == nil || !leaving(pod) || diagnosis.IsReady(pod) {
			reports = append(reports, heard.Router)
		}
	}
	return reports
}

// ReachAll reports whether every router that can be asked has a link to each shard of the layout.
func (r Routers) ReachAll(layout contract.Layout) bool {
	return !slices.ContainsFunc(r.mayServe(), func(pod *corev1.Pod) bool {
		heard := r.Heard[pod.UID]
		return heard.Err == nil && (heard.Router == nil || layout.After(heard.Router.Layout) || heard.Router.Unreached > 0)
	})
}

// Keys says what a move needs to know of a shard.
func (o Observation) Keys(now time.Time) scaling.Shard {
	s := scaling.Shard{Absent: true}
	for _, pod := range o.Pods {
		if !diagnosis.Ended(pod) && !o.isFenced(pod) && !startsOver(pod, now) && (!isUnstarted(pod) || o.isLost(pod)) {
			s.Absent, s.Holdings = false, cmp.Or(s.Holdings, o.Heard[pod.UID].Holdings)
		}
	}
	return s
}

// kubeletLag is how long past its deadline a pod may still run, since a kubelet counts the grace period from when it
// sees the deletion.
const kubeletLag = 30 * time.Second

// MustStop reports whether anything is left of the other way into the cache, with routers or without. All of that ends
// before any pod of the target starts, or two clients could each have a shard of their own for one key.
func MustStop(
	shards []Observation, routers Routers, target *resources.Revision, recorded []*resources.Revision, now time.Time,
) bool {
	routed, kubeletsNow := target.Endpoint.Routed, now.Add(-kubeletLag)
	otherWay := func(pod *corev1.Pod) bool { return resources.IsRouted(pod.Labels) != routed }
	// A change that is taken back goes through too, so that all shards start together.
	if slices.ContainsFunc(recorded, func(r *resources.Revision) bool { return r.Endpoint.Routed != routed }) &&
		!slices.ContainsFunc(shards, func(o Observation) bool { return o.Deployment != nil || o.Revision != nil }) {
		otherWay = func(*corev1.Pod) bool { return true }
	}
	return !routed && (routers.Deployment != nil || len(Observation{Pods: routers.Pods}.running(kubeletsNow)) > 0) ||
		slices.ContainsFunc(shards, func(o Observation) bool {
			return o.Revision != nil && o.Revision.Endpoint.Routed != routed ||
				o.Deployment != nil && resources.IsRouted(o.Deployment.Spec.Template.Labels) != routed ||
				slices.ContainsFunc(o.running(kubeletsNow), otherWay)
		})
}

// Lingerers are the pods that a stop need not wait for, since no successor is coming.
func Lingerers(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !leaving(pod) || isRetired(pod) })
}

// RollsBeforeShrinking reports whether the shards that stay are on their way to the target, which may give them the
// room for the others' keys. With startEmpty, a rollout that has failed holds up no shrinking.
func RollsBeforeShrinking(shards []Shard, staying int, target *resources.Revision, startEmpty bool) bool {
	failed := slices.ContainsFunc(shards, func(s Shard) bool { return s.Problem != nil && !s.AwaitsNode })
	return staying > 0 && (!failed || !startEmpty) &&
		slices.ContainsFunc(shards[:min(staying, len(shards))], func(s Shard) bool { return !s.Runs(target) || s.Replacing })
}

// AnyUnheard reports whether the agent of a pod that is ready and staying cannot be asked.
func AnyUnheard(pods []*corev1.Pod, heard map[types.UID]Heard) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return heard[pod.UID].Err != nil && diagnosis.IsReady(pod) && !leaving(pod)
	})
}
