package rollout

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Question is what the operator puts to one pod's agent.
type Question struct {
	Pod types.NamespacedName
	IP  netip.Addr
	// Version is the pod's, so that an answer shows whether it is newer than the pod's last change.
	Version string
	Notice  contract.Notice
	// Listen has a change heard at once, also after a long rest.
	Listen bool
	// Agent says how it can be asked.
	Agent released.Agent
}

// Heard is an agent's last answer.
type Heard struct {
	Question Question
	contract.Report
	// Err says why the agent cannot be heard. Its pod's readiness then has to do.
	Err error
}

var sameValues = conversion.EqualitiesOrDie(same[netip.Addr], same[released.Agent], time.Time.Equal)

func same[T comparable](a, b T) bool { return a == b }

// Equal reports whether two questions are the same.
func (q Question) Equal(other Question) bool { return sameValues.DeepEqual(q, other) }

// Equal tells no two errors apart.
func (h Heard) Equal(other Heard) bool {
	return h.Question.Equal(other.Question) && sameValues.DeepEqual(h.Report, other.Report) &&
		(h.Err == nil) == (other.Err == nil)
}

func (h Heard) findsNoOwner() bool { return h.Failure.Result != "" && !h.Serving }

// Questions are for the agents of a shard that is changing. One at rest has none.
func Questions(o Observation, now time.Time) map[types.UID]Question {
	if o.atRest(now) && !o.AskAll {
		return nil
	}
	list := contract.Notice{Layout: o.Routing, Reconnect: o.Reconnect, Roster: o.roster()}
	for _, pod := range o.Pods {
		if i := slices.IndexFunc(o.Fenced, func(f contract.FencedPod) bool { return f.UID == string(pod.UID) }); i >= 0 {
			list.Fenced = append(list.Fenced, o.Fenced[i])
		}
		if ip, err := netip.ParseAddr(pod.Status.PodIP); err == nil && handsOver(pod) && !diagnosis.Ended(pod) {
			list.Pods = append(list.Pods, ip)
			switch {
			case o.isFenced(pod), startsOver(pod, now):
				list.Excused = append(list.Excused, ip)
			case isUnstarted(pod) && !o.isLost(pod):
				list.Unstarted = append(list.Unstarted, ip)
			}
		}
	}

	if now.Before(o.Vanished.endsBy()) { // so that no successor starts empty beside it
		list.Pods = append(list.Pods, o.Vanished.IP)
	}
	questions := map[types.UID]Question{}
	for _, pod := range o.Pods {
		if !canBeAsked(pod) || o.Deployment == nil && !leaving(pod) {
			continue
		}
		notice := list
		if leaving(pod) {
			notice.GraceSeconds = ptr.Deref(pod.DeletionGracePeriodSeconds, 0)
			notice.NoSuccessor = o.noSuccessor() || isRetired(pod) && o.justRetired(now)
		}
		questions[pod.UID] = QuestionFor(pod, notice)
	}
	return questions
}

// QuestionFor is the one that gives a pod this notice.
func QuestionFor(pod *corev1.Pod, notice contract.Notice) Question {
	ip, _ := netip.ParseAddr(pod.Status.PodIP)
	notice.UID = string(pod.UID)
	return Question{
		Pod: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, IP: ip, Version: pod.ResourceVersion,
		Notice: notice, Agent: released.AgentOf(pod), Listen: notice.Roster != nil,
	}
}

// atRest reports whether the shard's only pod is ready, and the one that the status has as serving. One with backups
// never is.
func (o Observation) atRest(now time.Time) bool {
	pods := o.running(now)
	return !o.hasBackups() && len(pods) == 1 && isServing(pods[0]) &&
		o.Last.State == cachev1.ShardServing && o.Last.Pod == pods[0].Name
}

// noSuccessor also holds once a pod without Handover serves. The old pod's contents are stale from then on.
func (o Observation) noSuccessor() bool {
	servesPlain := func(pod *corev1.Pod) bool { return isBare(pod) && isServing(pod) }
	return o.NamespaceEnding || slices.ContainsFunc(o.Pods, servesPlain) ||
		o.Revision == nil && (o.Deployment == nil || o.Deployment.DeletionTimestamp != nil)
}

// Abandoned reports whether a shard has pods that would wait for a successor, and none that is staying.
func (o Observation) Abandoned() bool {
	pods := slices.DeleteFunc(slices.Clone(o.Pods), diagnosis.Ended)
	return slices.ContainsFunc(pods, handsOver) && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return !leaving(pod)
	})
}

// NotWaiting are the pods that know that no successor is coming, or cannot be told.
func (o Observation) NotWaiting() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(o.Pods), func(pod *corev1.Pod) bool {
		return !leaving(pod) || !o.Heard[pod.UID].Question.Notice.NoSuccessor
	})
}

// startsOver holds for a pod whose agent has been down for too long to resume. Like one that has yet to start, it
// learns of every other pod before it claims.
func startsOver(pod *corev1.Pod, now time.Time) bool {
	deadline, isDown := resumesBy(pod)
	return isDown && now.After(deadline)
}

// resumesBy is when an agent that is down must have restarted, to be the owner still.
func resumesBy(pod *corev1.Pod) (deadline time.Time, isDown bool) {
	agent := AgentStatus(pod)
	if end := diagnosis.LastEnd(&agent); agent.State.Running == nil && end != nil {
		return end.FinishedAt.Add(contract.ResumeWithin), true
	}
	return deadline, false
}

func isUnstarted(pod *corev1.Pod) bool {
	agent := AgentStatus(pod)
	return agent.State.Running == nil && diagnosis.LastEnd(&agent) == nil && agent.RestartCount == 0
}

func canBeAsked(pod *corev1.Pod) bool {
	return handsOver(pod) && !diagnosis.Ended(pod) && AgentStatus(pod).State.Running != nil
}

// AgentStatus is that of the agent in a pod with Handover, or zero.
func AgentStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == resources.AgentContainer {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func handsOver(pod *corev1.Pod) bool { return resources.HandsOver(pod.Labels) }

func isBare(pod *corev1.Pod) bool { return !handsOver(pod) }

func leaving(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func isServing(pod *corev1.Pod) bool { return diagnosis.IsReady(pod) && !leaving(pod) }
