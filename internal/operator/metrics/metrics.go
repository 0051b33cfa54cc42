// Package metrics is what the operator tells Prometheus about its caches.
package metrics

import (
	"errors"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

var (
	cachesByState = prometheus.NewDesc("memcached_operator_caches",
		"Caches in each state.", []string{"state"}, nil)
	cacheStalled = prometheus.NewDesc("memcached_operator_cache_stalled",
		"1 for each cache in the state ERROR.", []string{"namespace", "cache", "reason"}, nil)
	unreadyShards = prometheus.NewDesc("memcached_operator_cache_unready_shards",
		"Shards that a cache should have, and that no ready pod serves.", []string{"namespace", "cache"}, nil)
	lastLoss = prometheus.NewDesc("memcached_operator_cache_last_loss_timestamp_seconds",
		"When one of a cache's shards last crashed or started empty.", []string{"namespace", "cache"}, nil)
)

// Caches counts what the Memcached controller does, and collects what it last saw of each cache.
type Caches struct {
	rollouts, restarts prometheus.Counter
	repairs, handovers *prometheus.CounterVec

	mutex  sync.Mutex
	caches map[client.ObjectKey]lastSeen
}

type lastSeen struct {
	state   cachev1.ServiceState
	reason  string
	unready int
	// lostAt is a Unix time, or zero.
	lostAt int64
}

// NewCaches has seen no cache yet.
func NewCaches() *Caches {
	return &Caches{
		caches: map[client.ObjectKey]lastSeen{},
		rollouts: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "memcached_operator_rollouts_total", Help: "Rollouts begun.",
		}),
		restarts: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "memcached_operator_shard_restarts_total", Help: "Shards restarted by rollouts.",
		}),
		repairs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "memcached_operator_drift_repairs_total", Help: "Objects put back after someone changed or deleted them.",
		}, []string{"kind"}),
		handovers: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "memcached_operator_handovers_total", Help: "Replaced pods of caches with Handover, by how that ended.",
		}, []string{"result", "reason"}),
	}
}

// Register adds every series, at zero.
func (m *Caches) Register(registry prometheus.Registerer) error {
	// A series that begins at 1 has no rate.
	for _, kind := range append(resources.Kinds(), resources.PodMonitorKind()) {
		m.repairs.WithLabelValues(resources.KeyOf(kind.Object).Kind)
	}
	m.handovers.WithLabelValues(string(contract.Moved), "")
	m.handovers.WithLabelValues(string(contract.Moved), string(contract.FailedOver))
	for _, reason := range contract.Reasons {
		m.handovers.WithLabelValues(string(contract.Empty), string(reason))
	}
	for _, reason := range contract.PartialReasons {
		m.handovers.WithLabelValues(string(contract.Partial), string(reason))
	}
	return errors.Join(registry.Register(m), registry.Register(m.rollouts), registry.Register(m.restarts),
		registry.Register(m.repairs), registry.Register(m.handovers))
}

// CountRollout counts one that has begun.
func (m *Caches) CountRollout() { m.rollouts.Inc() }

// CountRestart counts a shard that a rollout has come to.
func (m *Caches) CountRestart() { m.restarts.Inc() }

// CountRepair counts an object that was put back.
func (m *Caches) CountRepair(kind string) { m.repairs.WithLabelValues(kind).Inc() }

// CountHandover keeps the labels bounded, whatever a pod says.
func (m *Caches) CountHandover(outcome *contract.Outcome) {
	result, reason := outcome.Result, outcome.Reason
	switch result {
	case contract.Moved:
		if reason != contract.FailedOver {
			reason = ""
		}
	case contract.Partial:
		reason = knownOrOther(reason, contract.PartialReasons)
	default:
		result, reason = contract.Empty, knownOrOther(reason, contract.Reasons)
	}
	m.handovers.WithLabelValues(string(result), string(reason)).Inc()
}

func knownOrOther(reason contract.Reason, known []contract.Reason) contract.Reason {
	if slices.Contains(known, reason) {
		return reason
	}
	return "Other"
}

// Observe takes a cache's status, and the number of shards that it should have.
func (m *Caches) Observe(cache *cachev1.Memcached, wanted int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var lostAt int64
	for _, shard := range cache.Status.Shards {
		if move := shard.LastMove; move != nil && move.Result == cachev1.MoveEmpty {
			lostAt = max(lostAt, move.Time.Unix())
		}
	}
	m.caches[client.ObjectKeyFromObject(cache)] = lastSeen{
		lostAt:  lostAt,
		state:   cache.Status.ServiceState,
		reason:  verdict.ConditionOf(cache.Status.Conditions, cachev1.ConditionReady).Reason,
		unready: max(wanted-int(cache.Status.ReadyReplicas), 0),
	}
}

// Forget is for a cache that has gone.
func (m *Caches) Forget(cache client.ObjectKey) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.caches, cache)
}

// Describe implements prometheus.Collector.
func (m *Caches) Describe(out chan<- *prometheus.Desc) {
	out <- cachesByState
	out <- cacheStalled
	out <- unreadyShards
	out <- lastLoss
}

// Collect implements prometheus.Collector.
func (m *Caches) Collect(out chan<- prometheus.Metric) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	counts := map[cachev1.ServiceState]int{cachev1.StatePending: 0, cachev1.StateReady: 0, cachev1.StateError: 0}
	for name, seen := range m.caches {
		counts[seen.state]++
		gauge(unreadyShards, seen.unready, name.Namespace, name.Name)
		if seen.lostAt > 0 {
			gauge(lastLoss, int(seen.lostAt), name.Namespace, name.Name)
		}
		if seen.state == cachev1.StateError {
			gauge(cacheStalled, 1, name.Namespace, name.Name, seen.reason)
		}
	}
	for state, count := range counts {
		gauge(cachesByState, count, string(state))
	}
}
