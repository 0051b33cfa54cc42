package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// StatusOf gives a shard's entry in the status. news is its last move, unless the entry before already had that.
func StatusOf(o Observation, s Shard, now time.Time) (status cachev1.ShardStatus, news *contract.Move) {
	status = o.Last
	if owner, move := o.owner(s, now); owner != nil {
		news = o.newMove(owner, move, now)
		if owner.Name != status.Pod {
			status.Pod, status.LastMove = owner.Name, nil
		}
	}
	news = cmp.Or(news, o.newCrash(status))
	if last := status.LastMove; news == nil && s.failure.Result != "" &&
		(last == nil || last.Result != cachev1.MoveFailed || last.Reason != string(s.failure.Reason)) {
		news = &s.failure
	}
	if news != nil {
		status.LastMove = &cachev1.Move{
			Result: cachev1.MoveResult(news.Result), Reason: string(news.Reason), Items: news.Items,
			Time: metav1.NewTime(news.Time).Rfc3339Copy(),
		}
		if news.Result == contract.Empty && o.Last.Pod == "" {
			news = nil // a new shard has lost nothing
		}
	}

	status.Backup = nil
	if o.Revision.Copies() > 1 {
		status.Backup = new(o.backup(now))
	}
	status.State = s.state(o.Revision.Copies(), status.Pod != "")
	return status, news
}

func (s Shard) state(copies int, hasHadOwner bool) cachev1.ShardState {
	switch {
	case s.Serving && s.Pods <= copies && s.confirmed:
		return cachev1.ShardServing
	case s.Serving && hasHadOwner:
		return cachev1.ShardMoving
	case !hasHadOwner && (s.Problem == nil || s.AwaitsNode) && !s.readyInDoubt:
		return cachev1.ShardStarting
	}
	return cachev1.ShardDown
}

// owner returns the pod that answers from its own memory, if that is known, and what it says of how it came to.
func (o Observation) owner(s Shard, now time.Time) (owner *corev1.Pod, move contract.Move) {
	pods := o.running(now)
	for _, pod := range pods {
		if heard := o.Heard[pod.UID]; heard.Owner && owner != nil {
			return nil, contract.Move{} // one of the two answers is from before a handover
		} else if heard.Owner {
			owner, move = pod, heard.Move
		}
	}
	if owner == nil && len(pods) == 1 && s.confirmed {
		owner = pods[0]
	}
	return owner, move
}

// newMove prefers the owner's own word. The last pod's stands in for that, and knows better why none came in time.
func (o Observation) newMove(owner *corev1.Pod, move contract.Move, now time.Time) *contract.Move {
	sameOwner, left := owner.Name == o.Last.Pod, o.Departure
	switch {
	case move.Result == "" && sameOwner && canBeAsked(owner):
		return nil // at rest, or unheard
	case move.Result == "":
		return left
	case move.Reason == contract.NoPredecessor && o.Last.Pod == "":
		return nil // a new shard
	case sameOwner && (move.Reason == contract.NoPredecessor || !laterThan(o.Last.LastMove, move.Time)):
		return nil
	case move.Reason == contract.NoPredecessor && left != nil && left.Result == contract.Empty:
		move.Outcome = left.Outcome
	}
	if move.Time.IsZero() {
		move.Time = now
	}
	return &move
}

// newCrash is nil unless the memcached of the shard's pod has ended since its last move, and the pod stays.
func (o Observation) newCrash(status cachev1.ShardStatus) *contract.Move {
	if slices.ContainsFunc(o.Pods, func(pod *corev1.Pod) bool {
		m := o.Heard[pod.UID].Membership
		return pod.Name != status.Pod && m != nil && (m.InSync || m.Owner)
	}) {
		return nil // another pod has the contents
	}
	for _, pod := range o.Pods {
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if end := diagnosis.LastEnd(&c); pod.Name == status.Pod && !leaving(pod) &&
				c.Name == resources.ServerContainer && end != nil && laterThan(status.LastMove, end.FinishedAt.Time) {
				return &contract.Move{Time: end.FinishedAt.Time, Outcome: contract.Outcome{
					Result: contract.Empty, Reason: contract.Crashed,
					Detail: fmt.Sprintf("its memcached ended with code %d (%.40s)", end.ExitCode, end.Reason),
				}}
			}
		}
	}
	return nil
}

// laterThan compares to the second, as the status holds times.
func laterThan(last *cachev1.Move, t time.Time) bool {
	return !t.IsZero() && (last == nil || t.Truncate(time.Second).After(last.Time.Time))
}
