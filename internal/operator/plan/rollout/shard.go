package rollout

import (
	"cmp"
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

// Observation is all that is known of one shard.
type Observation struct {
	// Revision is what it is on record as running, and Deployment is its own. Either may be nil.
	Revision   *resources.Revision
	Deployment *appsv1.Deployment
	Pods       []*corev1.Pod
	// Heard has the answers of the agents that are being asked.
	Heard map[types.UID]Heard
	// Departure is what a pod has said as it ended, since the shard was last at rest.
	Departure *contract.Move
	// RetiredAt is when the operator last retired its old pods.
	RetiredAt time.Time
	// Fenced are the cache's pods that are on record as lost.
	Fenced contract.Fenced
	// Routing is a routed cache's layout. Scaling has the agents of a shard asked even if that is at rest.
	Routing contract.Layout
	Scaling bool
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
	// Complete means that its only pod serves and is of its revision, and that nothing else is under way.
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
	// Fence are the lost pods to put on record, and Dismiss those on record whose grace period is still to be cut short.
	Fence   contract.Fenced
	Dismiss []*corev1.Pod
	// Remove are those on record that fill a quota. It notices the end of a grace period only every five minutes.
	Remove []*corev1.Pod
	// Retire are the old pods to end for good, with their contents, and RetireBecause is what they hold up.
	Retire        []*corev1.Pod
	RetireBecause *diagnosis.Problem
	// RetryCreation means that its ReplicaSet should try again now to create a pod.
	RetryCreation bool

	// confirmed means that a pod which is staying is ready and, if it can be asked, has been heard to own the shard.
	confirmed bool
	// readyInDoubt means that a pod is ready, and yet says that it serves nothing.
	readyInDoubt bool
	receiving    bool
	failure      contract.Move
}

// Runs reports whether the shard is on record as running a revision.
func (s Shard) Runs(revision *resources.Revision) bool {
	return s.Revision != nil && revision != nil && s.Revision.Name == revision.Name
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

// Assess tells how a shard stands.
func Assess(o Observation, now time.Time) Shard {
	s, running := Shard{Revision: o.Revision, Exists: o.Deployment != nil}, o.running(now)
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
		s.addAnswers(o, pod, now)
		if o.isCurrent(pod) {
			s.addProblem(o, pod, now)
		} else {
			s.Replacing = true
		}
	}

	// A deleted Deployment's pod, or one edited by hand, passes for current. So the Deployment must agree.
	s.Complete = isAvailable(o.Deployment, 1) && s.Pods == 1 && s.confirmed && !s.Replacing
	if observed(o.Deployment) && !s.Complete {
		s.Problem = cmp.Or(s.Problem, refusedByNode(o.Revision, o.Pods, now), deploymentProblem(o.Deployment, s.receiving))
	}
	if s.Problem != nil {
		s.unblock(o, now)
	}
	if o.Paused {
		s.pause()
	}
	return s
}

// pause takes back the writes that the shard needs.
func (s *Shard) pause() {
	if len(s.Fence) > 0 {
		s.Problem, s.AwaitsNode = diagnosis.Problemf(cachev1.ReasonHandoverFailed,
			"A pod is lost with its node, and cannot be fenced while the cache is paused. %s", HowToResume), false
	}
	s.Dismiss, s.Remove, s.RetryCreation = nil, nil, false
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
	if s.Serving = true; !leaving(pod) {
		owns := answered && (heard.Err != nil || heard.Owner) && heard.Question.Version == pod.ResourceVersion
		s.ReadyAt, s.confirmed = since, s.confirmed || owns || !canBeAsked(pod) || o.atRest(now)
	}
}

func (s *Shard) addProblem(o Observation, pod *corev1.Pod, now time.Time) {
	heard, problem := o.Heard[pod.UID], cmp.Or(diagnosis.Pod(pod, now), diagnosis.StorageFailed(pod))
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
				problem = diagnosis.Problemf(cachev1.ReasonNotReady, "The pod is not ready, and its agent cannot be asked "+
					"why. The operator must be able to forward ports to it.").Quoting("The last attempt", heard.Err.Error())
			}
		}
	}
	s.Problem = cmp.Or(s.Problem, problem)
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
