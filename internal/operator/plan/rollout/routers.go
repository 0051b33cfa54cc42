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
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Routers is all that is known of a cache's routers.
type Routers struct {
	// Deployment may be nil.
	Deployment *appsv1.Deployment
	Pods       []*corev1.Pod
	Heard      map[types.UID]Heard
}

func (r Routers) running(now time.Time) []*corev1.Pod { return Observation{Pods: r.Pods}.running(now) }

// Assess tells how they stand, as it would of a shard.
func (r Routers) Assess(target *resources.Revision, now time.Time) (s Shard) {
	if r.Deployment == nil {
		return s
	}
	s.Exists = true
	for _, pod := range r.running(now) {
		if leaving(pod) {
			s.isDue(pod.DeletionTimestamp.Time, now)
		}
		s.Pods, s.Serving = s.Pods+1, s.Serving || diagnosis.IsReady(pod)
		if !target.MatchesRouter(pod.Annotations) {
			s.Replacing = true
		} else if s.Problem == nil {
			s.Problem = podProblem(pod, now)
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
func (r Routers) Questions(layout contract.Layout, listen bool) map[types.UID]Question {
	questions := map[types.UID]Question{}
	for _, pod := range r.mayServe() {
		question := QuestionFor(pod, contract.Notice{Layout: layout})
		question.Listen = listen
		questions[pod.UID] = question
	}
	return questions
}

// Answers are those of their pods.
func (r Routers) Answers() RouterAnswers { return answersOf(r.mayServe(), r.Heard) }

// RouterAnswers are those of the routers in the shard's own pods.
func (o Observation) RouterAnswers(now time.Time) RouterAnswers {
	return answersOf(slices.DeleteFunc(o.running(now), func(pod *corev1.Pod) bool {
		return !canBeAsked(pod) || !resources.HasLayout(pod.Labels) || !released.AgentOf(pod).RoutesInShards()
	}), o.Heard)
}

// RouterAnswers have one entry for each router that may be serving.
type RouterAnswers []Heard

// answersOf leaves out a pod that is deleted and silent. It is lost with its node, and holds up no move.
func answersOf(pods []*corev1.Pod, heard map[types.UID]Heard) (answers RouterAnswers) {
	for _, pod := range pods {
		if answer := heard[pod.UID]; answer.Err == nil || !leaving(pod) || diagnosis.IsReady(pod) {
			answers = append(answers, answer)
		}
	}
	return answers
}

// ReachAll reports whether every router that can be asked has a link to each shard of the layout.
func (answers RouterAnswers) ReachAll(layout contract.Layout) bool {
	return !slices.ContainsFunc(answers, func(heard Heard) bool {
		return heard.Err == nil && (heard.Router == nil || layout.After(heard.Router.Layout) || heard.Router.Unreached > 0)
	})
}

// Stay keeps the routers as they are.
func (r Routers) Stay(recorded []*resources.Revision) *resources.RouterHold {
	for _, revision := range recorded {
		if revision.Router != nil && (r.Deployment == nil || revision.MatchesRouter(r.Deployment.Spec.Template.Annotations)) {
			return &resources.RouterHold{Revision: revision}
		}
	}
	return &resources.RouterHold{}
}

// Remain reports whether any of them may still be serving.
func (r Routers) Remain(now time.Time) bool {
	return r.Deployment != nil || len(r.running(now)) > 0
}

// Layouts says whether a shard has, or may yet get, pods with a layout and pods without one.
func (o Observation) Layouts(now time.Time) (with, without bool) {
	note := func(labels map[string]string) {
		with, without = with || resources.HasLayout(labels), without || !resources.HasLayout(labels)
	}
	for _, template := range o.templates() {
		note(template.Labels)
	}
	if with || without { // or else its pods only linger, and none comes before they have gone
		for _, pod := range o.running(now) {
			note(pod.Labels)
		}
	}
	return with, without
}

// IsReplacing reports whether a shard has, or is yet to get, another pod on its way to the target.
func (o Observation) IsReplacing(target *resources.Revision, now time.Time) bool {
	pods := o.running(now)
	return len(pods) > target.Copies() ||
		slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return leaving(pod) || !target.Matches(pod.Annotations) }) ||
		slices.ContainsFunc(o.templates(), func(t *corev1.PodTemplateSpec) bool { return !target.Matches(t.Annotations) })
}

// Keys says what a move needs to know of a shard.
func (o Observation) Keys(now time.Time) scaling.Shard {
	s := scaling.Shard{Absent: true}
	for _, pod := range o.Pods {
		if !diagnosis.Ended(pod) && !o.isFenced(pod) && !startsOver(pod, now) && (!isUnstarted(pod) || o.isLost(pod)) {
			heard := o.Heard[pod.UID]
			s.Absent, s.Holdings, s.Leftovers = false, cmp.Or(s.Holdings, heard.Holdings), s.Leftovers || heard.Leftovers
		}
	}
	return s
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
		return heard[pod.UID].Err != nil && isServing(pod)
	})
}
