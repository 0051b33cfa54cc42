package memcached

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/resources"
)

const (
	eventHandedOver       = "HandedOver"
	eventHandedOverInPart = "HandedOverInPart"
	eventFailedOver       = "FailedOver"
	eventStartedEmpty     = "StartedEmpty"
	eventAgentUnheard     = "AgentUnheard"
	eventMovingKeys       = "MovingKeys"
	eventKeysMoved        = "KeysMoved"
	eventKeysMovedInPart  = "KeysMovedInPart"
)

// moves follows the write that has put them in the status, so each is told once. One that has failed is told
// as the state ERROR.
func (a announcer) moves(ctx context.Context, cache *cachev1.Memcached, moves []*contract.Move) {
	for i, move := range moves {
		if move == nil || move.Result == contract.Failed {
			continue
		}
		shard := cache.Status.Shards[i]
		kind, reason, message := describeOutcome(shard.Name, &move.Outcome)
		a.metrics.CountHandover(&move.Outcome)
		log.FromContext(ctx).Info("Handover ended", "pod", shard.Pod, "detail", message)
		a.Events.Eventf(cache, podReference(cache, shard.Pod), kind, reason, "Handover", "%s", kube.Clip(message))
	}
}

// unheard tells of each shard that has come to rest with no word from its agent.
func (a announcer) unheard(before, after *cachev1.Memcached, s *plan.Snapshot) {
	for i, shard := range after.Status.Shards {
		if shard.State != cachev1.ShardServing || i < len(before.Status.Shards) &&
			before.Status.Shards[i].State == shard.State && before.Status.Shards[i].Pod == shard.Pod {
			continue
		}
		for _, pod := range s.Pods[i] {
			if err := s.Heard[pod.UID].Err; err != nil && pod.Name == shard.Pod {
				a.Events.Eventf(after, pod, corev1.EventTypeWarning, eventAgentUnheard, "Handover", "%s", kube.Clip(fmt.Sprintf(
					"The agent of shard %s cannot be asked, so only its readiness is known: %v", shard.Name, err)))
			}
		}
	}
}

// podReference keeps the Events of two moves apart: those with the same reason and objects are merged.
func podReference(cache *cachev1.Memcached, name string) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: cache.Namespace, Name: name}
}

func describeOutcome(shard string, o *contract.Outcome) (kind, reason, message string) {
	detail := ""
	if o.Detail != "" {
		detail = ": " + o.Detail
	} else if o.Dropped > 0 {
		detail = noRoomFor(o.Dropped)
	}
	timing := fmt.Sprintf("The copy took %.1f s, and paused clients for %.1f ms.", o.Seconds, o.PauseSeconds*1000)
	switch o.Result {
	case contract.Moved:
		if o.Reason == contract.FailedOver {
			return corev1.EventTypeWarning, eventFailedOver,
				fmt.Sprintf("Shard %s failed over to its backup, and kept its %d items.", shard, o.Items)
		}
		return corev1.EventTypeNormal, eventHandedOver,
			fmt.Sprintf("Shard %s kept %d items%s. %s", shard, o.Items, detail, timing)
	case contract.Partial:
		return corev1.EventTypeWarning, eventHandedOverInPart,
			fmt.Sprintf("Shard %s kept %d items, but not all (%s)%s. %s", shard, o.Items, o.Reason, detail, timing)
	}
	return corev1.EventTypeWarning, eventStartedEmpty,
		fmt.Sprintf("Shard %s starts empty (%s)%s.", shard, o.Reason, detail)
}

func noRoomFor(items int64) string {
	return fmt.Sprintf(": about %d of the coldest had no room, and were dropped", items)
}

// layout follows the write that has put a move's beginning or end on record.
func (a announcer) layout(s *plan.Snapshot, before contract.Layout) {
	after := s.Layout()
	// Events with the same reason and objects are merged.
	record := &corev1.ObjectReference{
		APIVersion: "v1", Kind: "ConfigMap", Namespace: s.Cache.Namespace, Name: resources.LayoutName(s.Cache),
		FieldPath: fmt.Sprint("epoch-", after.Epoch),
	}
	switch {
	case after.ClientsHash():
		if before.Step == contract.Done {
			a.Events.Eventf(s.Cache, record, corev1.EventTypeWarning, eventStartedEmpty, "Convert",
				"Clients now do the hashing, so every shard starts empty.")
		}
	case before.ClientsHash() && after.Converting():
		a.Events.Eventf(s.Cache, record, corev1.EventTypeNormal, eventMovingKeys, "Convert",
			"Moving keys to the shards that they hash to, from one shard at a time.")
	case before.Valid() && after.Epoch > before.Epoch+1 && min(before.To, after.To) > 0:
		a.Events.Eventf(s.Cache, record, corev1.EventTypeWarning, eventStartedEmpty, "Scale",
			"The agents know a newer layout than the one on record, as after a restore, so every shard starts empty.")
	case !before.Moving() && after.Moving():
		a.Events.Eventf(s.Cache, record, corev1.EventTypeNormal, eventMovingKeys, "Scale",
			"Moving keys from %d to %d shards.", after.From, after.To)
	case before.Moving() && after.Step == contract.Done && after.Epoch == before.Epoch:
		kind, reason, loss, sum := corev1.EventTypeNormal, eventKeysMoved, "", s.Taken()
		if sum.Result != contract.Moved && sum.Result != "" {
			kind, reason = corev1.EventTypeWarning, eventKeysMovedInPart
			loss = fmt.Sprintf(", but not all (%s)", sum.Reason)
			if sum.Dropped > 0 {
				loss += noRoomFor(sum.Dropped)
			}
		}
		action, change := "Scale", fmt.Sprintf("Scaled from %d to %d shards", before.From, after.To)
		if after.Converts {
			action, change = "Convert", "Changed to sharding: Server"
		}
		a.Events.Eventf(s.Cache, record, kind, reason, action,
			"%s, and moved %d items%s. The longest pause for clients was %.1f ms.",
			change, sum.Items, loss, sum.PauseSeconds*1000)
	}
}
