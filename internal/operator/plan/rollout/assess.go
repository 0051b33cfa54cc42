package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// assessment is a Shard and its Remedy while they are worked out, since each bears on the other.
type assessment struct {
	Shard
	Remedy
}

// Assess tells how a shard stands, and what it needs.
func Assess(o Observation, now time.Time) (Shard, Remedy) {
	a := assess(o, now)
	return a.Shard, a.Remedy
}

func assess(o Observation, now time.Time) assessment {
	s, running := assessment{Shard: Shard{Revision: o.Revision, Exists: o.Deployment != nil}}, o.running(now)
	s.isDue(o.Vanished.endsBy(), now)
	for _, pod := range running {
		if leaving(pod) {
			s.isDue(pod.DeletionTimestamp.Time, now)
		}
		if deadline, isDown := resumesBy(pod); isDown && handsOver(pod) {
			s.isDue(deadline.Add(time.Second), now)
		}
	}
	if o.Deployment == nil {
		s.Lingering = slices.ContainsFunc(running, handsOver)
		return s
	}
	s.fence(o)
	s.Pods = len(running)
	for _, pod := range running {
		if heard := o.Heard[pod.UID]; heard.Stopping && heard.hasContents() && !leaving(pod) {
			s.Replace = append(s.Replace, pod)
		}
		s.addAnswers(o, pod, now)
		s.Replacing = s.Replacing || !o.isCurrent(pod)
	}

	// A deleted Deployment's pod, or one edited by hand, passes for current. So the Deployment must agree.
	s.Complete = isAvailable(o.Deployment, 1) && s.Pods == o.Revision.Copies() && s.confirmed && !s.Replacing &&
		o.hasItsSecond(now)
	first, second := o.sides()
	s.diagnose(first, now)
	if o.Second != nil && s.Problem == nil && s.Deployment == nil {
		s.diagnose(second, now)
	}
	if o.Paused {
		s.pause()
	}
	return s
}

func (h Heard) hasContents() bool { return h.Owner || h.Membership != nil && h.Membership.InSync }

// diagnose finds the problem of one of the shard's Deployments, as sides gives it.
func (s *assessment) diagnose(o Observation, now time.Time) {
	for _, pod := range o.running(now) {
		if o.isCurrent(pod) {
			s.addProblem(o, pod, now)
		}
	}
	if observed(o.Deployment) && !s.Complete {
		s.Problem = cmp.Or(s.Problem, refusedByNode(o.Revision, o.Pods, now), deploymentProblem(o.Deployment, s.receiving))
	}
	if s.Problem != nil {
		s.Deployment = o.Deployment
		s.unblock(o, now)
	}
}

// pause takes back the writes that the shard needs.
func (s *assessment) pause() {
	if len(s.Fence) > 0 {
		s.Problem, s.AwaitsNode = diagnosis.Problemf(cachev1.ReasonHandoverFailed,
			"A pod is lost with its node, and cannot be fenced while the cache is paused. %s", HowToResume), false
	}
	s.Dismiss, s.Remove, s.Replace, s.RetryCreation = nil, nil, nil, false
}

// addAnswers goes by a pod's readiness, and by its agent where that has been heard. With Handover, a pod that is
// leaving serves until it has a successor.
func (s *Shard) addAnswers(o Observation, pod *corev1.Pod, now time.Time) {
	since, ready := diagnosis.ReadySince(pod)
	if !ready || leaving(pod) && !canBeAsked(pod) {
		return
	}
	heard, answered := o.Heard[pod.UID]
	if answered && heard.Err == nil && !heard.Serving {
		s.readyInDoubt = true
		return
	}
	s.Serving, s.ready = true, s.ready+1
	if !leaving(pod) {
		// A pod with a backup is listened to, and would have said if it had stopped being the owner.
		isNew := heard.Question.Version == pod.ResourceVersion || heard.Membership != nil && o.Last.Pod == pod.Name
		owns := answered && (heard.Err != nil || heard.Owner) && isNew
		s.confirmed = s.confirmed || owns || !canBeAsked(pod) || o.atRest(now)
		if since.After(s.ReadyAt) {
			s.ReadyAt = since
		}
	}
}

func (s *Shard) addProblem(o Observation, pod *corev1.Pod, now time.Time) {
	heard, problem := o.Heard[pod.UID], cmp.Or(podProblem(pod, now), diagnosis.StorageFailed(pod))
	if problem != nil && s.Problem == nil {
		s.AwaitsNode = !s.isDue(diagnosis.NodeDue(pod), now)
	}
	if problem == nil || problem.Reason == cachev1.ReasonNotReady {
		switch {
		case o.awaitsFence(heard):
		case heard.Failure.Result != "" && !leaving(pod):
			problem, s.failure = handoverProblem(heard.Failure.Outcome), heard.Failure
		case heard.Receiving:
			problem, s.receiving = nil, true // a copy has a deadline of its own
		case heard.Err != nil && canBeAsked(pod) && !AgentStatus(pod).Ready && !leaving(pod):
			if s.isDue(AgentStatus(pod).State.Running.StartedAt.Add(contract.ResumeWithin), now) {
				problem = diagnosis.Problemf(cachev1.ReasonNotReady, "The pod is not ready, and its agent cannot be asked why. %s",
					HowToBeHeard).Quoting("The last attempt", heard.Err.Error())
			}
		}
	}
	s.Problem = cmp.Or(s.Problem, problem)
}

// podProblem knows that no field of the spec names the agent's image.
func podProblem(pod *corev1.Pod, now time.Time) *diagnosis.Problem {
	problem := diagnosis.Pod(pod, now)
	if problem == nil || problem.Reason != cachev1.ReasonImagePullFailed ||
		!slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
			return (c.Name == resources.AgentContainer || c.Name == resources.RouterContainer) &&
				strings.HasPrefix(problem.Message, "Image "+c.Image+" ")
		}) {
		return problem
	}
	return problem.Advising("It is the operator's own. Push it where the nodes can pull it, as with `make docker-build " +
		"docker-push IMG=...`, give the operator that name in RELATED_IMAGE_AGENT, and set the annotation " +
		cachev1.RestartedAtAnnotation + " to a new value.")
}

func observed(deployment *appsv1.Deployment) bool {
	return deployment.Status.ObservedGeneration >= deployment.Generation
}

// isAvailable reports whether a Deployment has so many pods, all ready and of its present template.
func isAvailable(deployment *appsv1.Deployment, pods int32) bool {
	status := deployment.Status
	return observed(deployment) && deployment.DeletionTimestamp == nil &&
		status.Replicas == pods && status.UpdatedReplicas == pods && status.ReadyReplicas == pods
}

func refusedByNode(revision *resources.Revision, pods []*corev1.Pod, now time.Time) *diagnosis.Problem {
	for _, pod := range pods {
		problem := cmp.Or(diagnosis.RefusedByNode(pod, now), diagnosis.EvictedForStorage(pod, now))
		if problem != nil && revision != nil && revision.Matches(pod.Annotations) {
			return problem
		}
	}
	return nil
}

// deploymentProblem covers what keeps a pod from existing at all.
func deploymentProblem(deployment *appsv1.Deployment, receiving bool) *diagnosis.Problem {
	if deployment.Spec.Paused {
		return diagnosis.Problemf(cachev1.ReasonDeploymentPaused,
			"Its Deployment is paused. Run: kubectl rollout resume -n %s deployment/%s", deployment.Namespace, deployment.Name)
	}
	for _, c := range deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return diagnosis.Refusal(deployment.Spec.Template.Spec, resources.ResourceFields, c.Message)
		}
	}
	if !receiving && slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded"
	}) {
		return diagnosis.Problemf(cachev1.ReasonNotReady,
			"Its Deployment has stopped making progress. Read the Events: kubectl events -n %s", deployment.Namespace)
	}
	return nil
}
