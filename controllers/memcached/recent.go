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

// keysOf returns the handover keys that the cache's last reconcile saw.
func (m *memory) keysOf(cache client.ObjectKey) plan.Keys {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.keys[cache]
}

func (m *memory) noteKeys(cache client.ObjectKey, keys plan.Keys) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.keys == nil {
		m.keys = map[client.ObjectKey]plan.Keys{}
	}
	m.keys[cache] = keys
}

// of returns what is recent of a cache's shards, by shard.
func (m *memory) of(cache client.ObjectKey) map[int]plan.Recent {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return maps.Clone(m.caches[cache])
}

func (m *memory) change(cache client.ObjectKey, shard int, change func(*plan.Recent)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.caches == nil {
		m.caches = map[client.ObjectKey]map[int]plan.Recent{}
	}
	if m.caches[cache] == nil {
		m.caches[cache] = map[int]plan.Recent{}
	}
	r := m.caches[cache][shard]
	change(&r)
	m.caches[cache][shard] = r
}

// dropDepartures forgets those that a reconcile has seen, of the shards that are at rest or gone.
func (m *memory) dropDepartures(cache *cachev1.Memcached, seen map[int]plan.Recent) {
	for shard, was := range seen {
		if shard >= len(cache.Status.Shards) || cache.Status.Shards[shard].State == cachev1.ShardServing {
			m.change(client.ObjectKeyFromObject(cache), shard, func(r *plan.Recent) {
				if r.Departure == was.Departure {
					r.Departure = nil
				}
			})
		}
	}
}

// forget is for a cache that has gone.
func (m *memory) forget(cache client.ObjectKey) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.caches, cache)
	delete(m.keys, cache)
}

// noteRetirement records that a shard's old pods were retired.
func (m *memory) noteRetirement(cache client.ObjectKey, shard int, at time.Time) {
	m.change(cache, shard, func(r *plan.Recent) { r.RetiredAt = at })
}

// changeShardOf does nothing for a router's pod.
func (m *memory) changeShardOf(pod *corev1.Pod, change func(*plan.Recent)) {
	if shard, err := strconv.Atoi(pod.Labels[cachev1.ShardLabel]); err == nil {
		m.change(client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[cachev1.NameLabel]}, shard, change)
	}
}

// notingDepartures is a handler of pods that also remembers how each has ended. A pod holds its agent's last words only
// between its end and its removal, which a reconcile could miss.
type notingDepartures struct {
	handler.EventHandler
	recent *memory
}

func (h notingDepartures) Update(ctx context.Context, e event.UpdateEvent, q kube.Queue) {
	pod := e.ObjectNew.(*corev1.Pod)
	if outcome := newOutcome(e.ObjectOld.(*corev1.Pod), pod); outcome != nil {
		departure := &contract.Move{Outcome: *outcome, Time: time.Now()}
		h.recent.changeShardOf(pod, func(r *plan.Recent) { r.Departure = departure })
	}
	h.EventHandler.Update(ctx, e, q)
}

func (h notingDepartures) Delete(ctx context.Context, e event.DeleteEvent, q kube.Queue) {
	pod := e.Object.(*corev1.Pod)
	if vanished := rollout.VanishedAt(pod, time.Now()); vanished.IP.IsValid() {
		h.recent.changeShardOf(pod, func(r *plan.Recent) { r.Vanished = vanished })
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
