package ownership

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/contract"
)

// direction tells how a pod came by its shard from how it passed it on.
type direction string

const (
	incoming direction = "in"
	outgoing direction = "out"
)

type metrics struct {
	phase, outcome, items, seconds, pause *prometheus.GaugeVec
	failures                              *prometheus.CounterVec
	copies                                prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer, copies int) *metrics {
	const prefix = "memcached_agent_handover_"
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
	}
	m := &metrics{
		phase: gauge("phase", "1 for what the pod is doing about its shard.", "phase"),
		outcome: gauge("outcome", "1 for how the pod last took its shard over (in), or passed it on (out).",
			"direction", "result", "reason"),
		items:   gauge("items", "Items that the successor held when it took over.", "direction"),
		seconds: gauge("duration_seconds", "How long the copy took.", "direction"),
		pause:   gauge("pause_seconds", "How long clients' commands were held.", "direction"),
		failures: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "failures_total", Help: "Attempts at a handover that were abandoned.",
		}, []string{"reason"}),
		copies: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Name: "memcached_agent_copies",
			Help: "In a shard's owner, the pods that have every acknowledged write. Otherwise 0.",
		}),
	}
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "memcached_agent_copies_wanted", Help: "The pod's spec.copies.",
	}).Set(float64(copies))
	for _, reason := range []contract.Reason{
		contract.Interrupted, contract.Unsupported, contract.UntrackedChange, contract.TooBusy,
	} {
		m.failures.WithLabelValues(string(reason))
	}
	return m
}

func (m *metrics) setRole(status role.Status) {
	copies := 0.0
	if status.Phase.Owns() {
		copies++
		for _, f := range status.Followers {
			if f.State == role.InSync {
				copies++
			}
		}
	}
	m.copies.Set(copies)
	for _, phase := range role.Phases {
		value := 0.0
		if phase == status.Phase {
			value = 1
		}
		m.phase.WithLabelValues(string(phase)).Set(value)
	}
}

func (m *metrics) record(d direction, outcome contract.Outcome) {
	m.items.WithLabelValues(string(d)).Set(float64(outcome.Items))
	m.seconds.WithLabelValues(string(d)).Set(outcome.Seconds)
	m.pause.WithLabelValues(string(d)).Set(outcome.PauseSeconds)
	m.outcome.DeletePartialMatch(prometheus.Labels{"direction": string(d)})
	m.outcome.WithLabelValues(string(d), string(outcome.Result), string(outcome.Reason)).Set(1)
}
