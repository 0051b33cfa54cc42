package rollout

import (
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
)

const (
	// RetireGrace is the grace period of a retired pod, in seconds: enough to close its connections.
	RetireGrace = 5
	// retryCreationFor is how long after a retirement a quota may still count the old pod.
	retryCreationFor = time.Minute
	// RetryCreationEvery paces the attempts meanwhile.
	RetryCreationEvery = 2 * time.Second
)

func isRetired(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds <= RetireGrace
}

func (o Observation) justRetired(now time.Time) bool { return now.Sub(o.RetiredAt) < retryCreationFor }

func (o Observation) justVacated(now time.Time) bool {
	return o.justRetired(now) || o.Departure != nil && now.Sub(o.Departure.Time) < retryCreationFor
}

// isHeldUp reports whether the end of the pods before it could rid a successor of a problem.
func (o Observation) isHeldUp(problem *diagnosis.Problem) bool {
	if o.Revision == nil || !o.Revision.Matches(o.Deployment.Spec.Template.Annotations) {
		return false
	}
	switch problem.Reason {
	case cachev1.ReasonPodRejected:
		return quotaHasRoomForOne(o.Deployment)
	case cachev1.ReasonUnschedulable:
		return crowdedOut.MatchString(problem.Message)
	}
	return problem.Reason == cachev1.ReasonHandoverFailed
}

// unblock deals with a successor that only the pods before it hold up, since it cannot get their contents, or has no
// room beside them. They serve on, unless the spec says otherwise or they are down.
func (s *assessment) unblock(o Observation, now time.Time) {
	if !o.isHeldUp(s.Problem) {
		return
	}
	refused := s.Problem.Reason == cachev1.ReasonPodRejected
	old := slices.DeleteFunc(o.running(now), func(pod *corev1.Pod) bool { return o.isCurrent(pod) && !leaving(pod) })
	holding := slices.DeleteFunc(slices.Clone(old), isRetired)
	isDown := !s.Serving && !slices.ContainsFunc(holding, func(pod *corev1.Pod) bool {
		return !s.isDown(o, pod, now)
	})
	patient := s.AwaitsNode && !keptOffByOldPod(s.Problem.Message)

	switch {
	case refused && len(s.Fence)+len(s.Remove) > 0:
		s.Problem = nil
	case len(old) == 0:
		// A ReplicaSet that has been refused for long waits for up to 16 minutes between attempts.
		if s.RetryCreation = refused && o.justVacated(now); s.RetryCreation {
			s.Problem, s.RecheckIn = nil, Sooner(s.RecheckIn, RetryCreationEvery)
		}
	case len(holding) == 0:
		s.Problem = nil
	case o.MayRetire && !o.Paused && (isDown || o.StartEmpty && s.Replacing && !patient):
		s.Retire, s.RetireBecause, s.Problem = holding, s.Problem, nil
	case s.Serving && s.Replacing && !patient:
		s.Problem = s.Problem.Advising("The old pod serves on. To go on without its contents, " +
			"set spec.rollout.onFailure: StartEmpty.")
	}
}

// keptOffByOldPod reads the scheduler's words. No autoscaler is worth waiting for where only an anti-affinity is in the
// way: the old pod's own, or that of a successor whose stored revision does not exempt its shard.
func keptOffByOldPod(words string) bool {
	return strings.Contains(words, "existing pods anti-affinity") ||
		strings.Contains(words, "anti-affinity") && !lacksRoom.MatchString(words)
}

// isDown reports whether an old pod has nothing left to lose. An owner whose agent has crashed may yet resume.
func (s *Shard) isDown(o Observation, pod *corev1.Pod, now time.Time) bool {
	if heard := o.Heard[pod.UID]; heard.findsNoOwner() || diagnosis.Pod(pod, now) == nil {
		return heard.findsNoOwner()
	}
	since, _ := diagnosis.ReadySince(pod)
	return !handsOver(pod) || isUnstarted(pod) || startsOver(pod, now) || s.isDue(since.Add(contract.ResumeWithin), now)
}

var (
	// crowdedOut finds the scheduler's reasons that the end of another pod can remove.
	crowdedOut = regexp.MustCompile(`Insufficient|Too many pods|anti-affinity|topology spread|free ports`)
	lacksRoom  = regexp.MustCompile(`Insufficient|Too many pods|untolerated taint|were unschedulable`)
	overQuota  = regexp.MustCompile(`exceeded quota: .*requested: (\S+), used: \S+, limited: (\S+)`)
)

// quotaHasRoomForOne reports whether a quota refuses the pod only because of others.
func quotaHasRoomForOne(deployment *appsv1.Deployment) bool {
	return slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		words := overQuota.FindStringSubmatch(c.Message)
		if c.Type != appsv1.DeploymentReplicaFailure || words == nil {
			return false
		}
		limits := quantities(words[2])
		for name, request := range quantities(words[1]) {
			if request.Cmp(limits[name]) > 0 {
				return false
			}
		}
		return true
	})
}

// quantities reads a list such as cpu=1,pods=2.
func quantities(list string) map[string]resource.Quantity {
	all := map[string]resource.Quantity{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(pair, "=")
		all[name], _ = resource.ParseQuantity(value)
	}
	return all
}

var handoverAdvice = map[contract.Reason]string{
	contract.Unreachable:     "The pods must reach DNS, and each other on port 9151.",
	contract.WrongKey:        "The pods hold different keys, until the kubelet has given both the handover Secret.",
	contract.OtherVersion:    "The two agents have no protocol in common.",
	contract.Unsupported:     "Both pods need memcached 1.6.19 or later, with its key listing on.",
	contract.UntrackedChange: "Clients must stop flushing for the length of a copy.",
	contract.TooBusy:         "Clients must write less for the length of a copy.",
}

func handoverProblem(failure contract.Outcome) *diagnosis.Problem {
	message := strings.TrimSpace("The successor cannot take the contents (%.40s), and keeps trying. " +
		handoverAdvice[failure.Reason])
	return diagnosis.Problemf(cachev1.ReasonHandoverFailed, message, failure.Reason).Quoting("Its agent", failure.Detail)
}
