package rollout

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/released"
)

// evictedForATaint is the reason that Kubernetes gives a pod which it deletes because its node is unreachable.
const evictedForATaint = "DeletionByTaintManager"

// vanishedFor is how long a kubelet may take to end a pod that was deleted by force.
const vanishedFor = 5 * time.Second

// Vanished is a pod that was deleted by force, and so may run on with no object and no name in DNS.
type Vanished struct {
	IP netip.Addr
	At time.Time
}

// VanishedAt takes the last version of a pod that is gone. It is zero for one that had ended.
func VanishedAt(pod *corev1.Pod, now time.Time) Vanished {
	if ip, err := netip.ParseAddr(pod.Status.PodIP); err == nil && canBeAsked(pod) && !lostItsNode(pod) {
		return Vanished{IP: ip, At: now}
	}
	return Vanished{}
}

func (v Vanished) endsBy() time.Time { return v.At.Add(vanishedFor) }

// isLost holds for a deleted pod that has fallen silent, as on a node that is cut off. No kubelet may ever report its
// end, and its status may be from before its agent started.
func (o Observation) isLost(pod *corev1.Pod) bool {
	if !handsOver(pod) || !leaving(pod) || diagnosis.IsReady(pod) {
		return false
	}
	if canBeAsked(pod) {
		return o.Heard[pod.UID].Err != nil
	}
	return AgentStatus(pod).State.Terminated == nil && lostItsNode(pod)
}

func (o Observation) isFenced(pod *corev1.Pod) bool {
	return o.Fenced.Holds(string(pod.UID), netip.Addr{})
}

// fence gives up on the lost pods, once another has no use for them: it owns the shard, cannot reach them either, or
// cannot be made beside them. Until then their node may come back, or may have lost only its kubelet. It also
// gives up on those that a failover has dropped.
func (r *Remedy) fence(o Observation) {
	inTheWay := o.lostPodsFillQuota()
	receiving, done := false, inTheWay
	for _, pod := range slices.DeleteFunc(slices.Clone(o.Pods), o.isFenced) {
		heard := o.Heard[pod.UID]
		receiving = receiving || heard.Receiving
		done = done || heard.Owner || heard.findsNoOwner()
	}
	_, dropped := o.decideFailover()
	for _, pod := range o.Pods {
		switch {
		case o.isFenced(pod) && inTheWay && ptr.Deref(pod.DeletionGracePeriodSeconds, 1) > 0:
			r.Remove = append(r.Remove, pod)
		case o.isFenced(pod) && !isRetired(pod):
			r.Dismiss = append(r.Dismiss, pod)
		case o.isFenced(pod):
		case slices.Contains(dropped, string(pod.UID)):
			r.Fence = append(r.Fence, contract.FencedPod{UID: string(pod.UID)})
		case o.isLost(pod) && done && !receiving:
			record := contract.FencedPod{UID: string(pod.UID)}
			if !released.AgentOf(pod).SaysItsUID() {
				record.IP, _ = netip.ParseAddr(pod.Status.PodIP)
			}
			if inTheWay {
				record.LastIP, _ = netip.ParseAddr(pod.Status.PodIP)
				record.SeekUntil = pod.DeletionTimestamp.Add(diagnosis.Patience).Unix()
			}
			r.Fence = append(r.Fence, record)
		}
	}
}

// StillFenced drops the IP of each pod that has gone, since another can get it.
func StillFenced(records contract.Fenced, pods []*corev1.Pod) contract.Fenced {
	records = slices.Clone(records)
	for i, record := range records {
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return string(pod.UID) == record.UID }) {
			records[i].IP = netip.Addr{}
		}
	}
	return records
}

// awaitsFence reports whether a successor's failure is about to end, since it waits for a pod that is lost.
func (o Observation) awaitsFence(heard Heard) bool {
	return heard.findsNoOwner() && slices.ContainsFunc(o.Pods, func(pod *corev1.Pod) bool {
		if o.isFenced(pod) {
			return !heard.Question.Notice.Fenced.Holds(string(pod.UID), netip.Addr{})
		}
		return o.isLost(pod)
	})
}

// lostPodsFillQuota holds when they are all that keeps a successor from being made.
func (o Observation) lostPodsFillQuota() bool {
	return quotaHasRoomForOne(o.Deployment) && !slices.ContainsFunc(o.Pods, func(pod *corev1.Pod) bool {
		return !diagnosis.Ended(pod) && !o.isFenced(pod) && (!o.isLost(pod) || !lostItsNode(pod))
	})
}

func lostItsNode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions,
		func(c corev1.PodCondition) bool { return c.Reason == evictedForATaint })
}
