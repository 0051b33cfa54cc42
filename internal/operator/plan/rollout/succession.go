package rollout

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Outgrown reports whether a revision would give a shard, or the routers, an older agent than they may have. No agent
// hands over to an older one.
func Outgrown(revision *resources.Revision, shards []Observation, routers Routers, now time.Time) bool {
	agent := released.AgentIn(&revision.Template)
	if revision.Router != nil && routers.Deployment != nil &&
		released.AgentIn(revision.Router).OlderThan(released.AgentIn(&routers.Deployment.Spec.Template)) {
		return true
	}
	return slices.ContainsFunc(shards, func(o Observation) bool { return o.hasOutgrown(agent, now) })
}

// hasOutgrown is false while the shard's old pod stays, and no newer one can have taken anything from it.
func (o Observation) hasOutgrown(agent released.Agent, now time.Time) bool {
	var newer []*corev1.Pod
	oldStays, oldOwns := false, false
	for _, pod := range o.running(now) {
		if handsOver(pod) && agent.OlderThan(released.AgentOf(pod)) {
			newer = append(newer, pod)
		} else if !leaving(pod) {
			oldStays, oldOwns = true, oldOwns || o.Heard[pod.UID].Owner
		}
	}
	mayOwn := func(pod *corev1.Pod) bool {
		heard := o.Heard[pod.UID]
		return diagnosis.IsReady(pod) || heard.Owner || heard.Receiving || !oldOwns && !isUnstarted(pod)
	}
	return slices.ContainsFunc(newer, mayOwn) ||
		!oldStays && slices.ContainsFunc(o.templates(), func(template *corev1.PodTemplateSpec) bool {
			return resources.HandsOver(template.Labels) && agent.OlderThan(released.AgentIn(template))
		})
}

// templates are those from which the shard's next pod may be made.
func (o Observation) templates() (all []*corev1.PodTemplateSpec) {
	if o.Revision != nil {
		all = append(all, &o.Revision.Template)
	}
	for _, deployment := range []*appsv1.Deployment{o.Deployment, o.Second} {
		if deployment != nil {
			all = append(all, &deployment.Spec.Template)
		}
	}
	return all
}

// AnyBehind reports whether a shard has, or may yet get, a pod with an older agent than the target's. The target's
// routers cannot use such a pod.
func AnyBehind(shards []Observation, target *resources.Revision, now time.Time) bool {
	agent := released.AgentIn(&target.Template)
	return slices.ContainsFunc(shards, func(o Observation) bool {
		return slices.ContainsFunc(o.running(now), func(pod *corev1.Pod) bool {
			return released.AgentOf(pod).OlderThan(agent)
		}) || slices.ContainsFunc(o.templates(), func(template *corev1.PodTemplateSpec) bool {
			return released.AgentIn(template).OlderThan(agent)
		})
	})
}

// Hold keeps the routers on an older agent than the target's, for as long as AnyBehind. It is nil if they have none to
// stay on.
func (r Routers) Hold(target *resources.Revision, recorded []*resources.Revision) *resources.RouterHold {
	isOlder := func(template *corev1.PodTemplateSpec) bool {
		return template != nil && released.AgentIn(template).OlderThan(released.AgentIn(target.Router))
	}
	if r.Deployment != nil && !isOlder(&r.Deployment.Spec.Template) {
		return nil
	}
	older := slices.DeleteFunc(slices.Clone(recorded), func(r *resources.Revision) bool { return !isOlder(r.Router) })
	hold := r.Stay(older)
	if hold.Revision == nil && r.Deployment == nil {
		return nil
	}
	return hold
}
