package ownership

import (
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
)

// intake is one attempt to take items in: the whole shard from its owner, or some keys from another shard.
type intake struct {
	pod *Pod
	// whole is set for the former.
	whole bool
	// granted is part of an update.
	granted func(steps.Order)
	steps.Receiver
}

func (in intake) take(conn *peer.Conn, server steps.Server) error {
	in.Conn = conn
	return steps.Take(in, server, in.pod.options.Timing.Stall())
}

// Leaving is no bar to keys, since the pod will hand them over with its own.
func (in intake) Leaving() bool { return in.whole && in.pod.status().Leaving }

func (in intake) Granted(grant steps.Order) error { return in.pod.update(func() { in.granted(grant) }) }

func (in intake) Timed(seconds, pauseSeconds float64) {
	if p := in.pod; in.whole {
		_ = p.update(func() {
			p.record.Arrival.Seconds, p.record.Arrival.PauseSeconds = seconds, pauseSeconds
			p.metrics.record(incoming, p.record.Arrival.Outcome)
		})
	}
}
