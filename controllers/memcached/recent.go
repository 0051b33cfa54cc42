package memcached

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// memory holds what is recent of every shard, and each cache's handover keys. Its zero value is empty.
type memory struct {
	mutex  sync.Mutex
	caches map[client.ObjectKey]map[int]plan.Recent
	keys   map[client.ObjectKey]plan.Keys
}

// KeysOf returns what NoteKeys was last given.
func (e *memory) KeysOf(cache client.ObjectKey) plan.Keys {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.keys[cache]
}

// NoteKeys is for the next reconcile.
func (e *memory) NoteKeys(cache client.ObjectKey, keys plan.Keys) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.keys == nil {
		e.keys = map[client.ObjectKey]plan.Keys{}
	}
	e.keys[cache] = keys
}

// Of returns it by shard.
func (e *memory) Of(cache client.ObjectKey) map[int]plan.Recent {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return maps.Clone(e.caches[cache])
}

func (e *memory) change(cache client.ObjectKey, shard int, change func(*plan.Recent)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.caches == nil {
		e.caches = map[client.ObjectKey]map[int]plan.Recent{}
	}
	if e.caches[cache] == nil {
		e.caches[cache] = map[int]plan.Recent{}
	}
	r := e.caches[cache][shard]
	change(&r)
	e.caches[cache][shard] = r
}

// DropDepartures forgets those that a reconcile has seen, of the shards that are at rest or gone.
func (e *memory) DropDepartures(cache *cachev1.Memcached, seen map[int]plan.Recent) {
	for shard, was := range seen {
		if shard >= len(cache.Status.Shards) || cache.Status.Shards[shard].State == cachev1.ShardServing {
			e.change(client.ObjectKeyFromObject(cache), shard, func(r *plan.Recent) {
				if r.Departure == was.Departure {
					r.Departure = nil
				}
			})
		}
	}
}

// Forget is for a cache that has gone.
func (e *memory) Forget(cache client.ObjectKey) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.caches, cache)
	delete(e.keys, cache)
}

// NoteRetirement records that a shard's old pods were retired.
func (e *memory) NoteRetirement(cache client.ObjectKey, shard int, at time.Time) {
	e.change(cache, shard, func(r *plan.Recent) { r.RetiredAt = at })
}

// NotingDepartures adds that to a handler of pods. A pod holds its agent's last words only between its end and its
// removal, which a reconcile could miss.
func (e *memory) NotingDepartures(pods handler.EventHandler) handler.EventHandler {
	return notingDepartures{pods, e}
}

type notingDepartures struct {
	handler.EventHandler
	recent *memory
}

func (h notingDepartures) Update(ctx context.Context, e event.UpdateEvent, q kube.Queue) {
	pod := e.ObjectNew.(*corev1.Pod)
	shard, err := strconv.Atoi(pod.Labels[cachev1.ShardLabel])
	if outcome := newOutcome(e.ObjectOld.(*corev1.Pod), pod); outcome != nil && err == nil {
		h.recent.change(client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[cachev1.NameLabel]}, shard,
			func(r *plan.Recent) { r.Departure = &contract.Move{Outcome: *outcome, Time: time.Now()} })
	}
	h.EventHandler.Update(ctx, e, q)
}

func (h notingDepartures) Delete(ctx context.Context, e event.DeleteEvent, q kube.Queue) {
	pod := e.Object.(*corev1.Pod)
	shard, err := strconv.Atoi(pod.Labels[cachev1.ShardLabel])
	if vanished := rollout.VanishedAt(pod, time.Now()); vanished.IP.IsValid() && err == nil {
		h.recent.change(client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[cachev1.NameLabel]}, shard,
			func(r *plan.Recent) { r.Vanished = vanished })
	}
	h.EventHandler.Delete(ctx, e, q)
}

// newOutcome returns what the agent has left behind, if it has ended between two versions of its pod.
func newOutcome(before, after *corev1.Pod) *contract.Outcome {
	was, end := rollout.AgentStatus(before), rollout.AgentStatus(after).State.Terminated
	if !resources.HandsOver(after.Labels) || end == nil || was.State.Terminated != nil {
		return nil
	}
	var outcome contract.Outcome
	if json.Unmarshal([]byte(end.Message), &outcome) == nil && outcome.Result != "" {
		return &outcome
	}
	// A stopping pod gets no new agent.
	if after.DeletionTimestamp != nil && was.Ready && end.ExitCode != 0 {
		return &contract.Outcome{
			Result: contract.Empty, Reason: contract.Interrupted,
			Detail: fmt.Sprintf("the old agent ended with code %d; the contents are kept only if they had moved by then",
				end.ExitCode),
		}
	}
	return nil
}
