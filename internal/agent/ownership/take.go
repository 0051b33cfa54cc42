package ownership

import (
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// intake is one attempt to take items in: the whole shard from its owner, or some keys from another shard.
type intake struct {
	pod *Pod
	// move is the layout for the latter, and zero for the former.
	move contract.Layout
	// complete is nil for a whole shard.
	complete func(holdings.CopyID) error
	// granted is part of an update.
	granted func(steps.Order)
	steps.Receiver
}

func (in intake) take(conn *peer.Conn, server steps.Server) error {
	in.Conn = conn
	return steps.Take(in, server, in.pod.options.Timing.Stall())
}

// Leaving is no bar to keys, since the pod will hand them over with its own.
func (in intake) Leaving() bool { return !in.move.Valid() && in.pod.status().Leaving }

func (in intake) MakeRoom(need transfer.Need) (float64, error) { return in.pod.makeRoom(in.move, need) }

func (in intake) Complete(copied holdings.CopyID) error {
	if in.complete == nil {
		return nil
	}
	return in.complete(copied)
}

func (in intake) Granted(grant steps.Order) error { return in.pod.update(func() { in.granted(grant) }) }

func (in intake) Timed(seconds, pauseSeconds float64) {
	if p := in.pod; !in.move.Valid() {
		_ = p.update(func() {
			p.record.Arrival.Seconds, p.record.Arrival.PauseSeconds = seconds, pauseSeconds
			p.metrics.record(incoming, p.record.Arrival.Outcome)
		})
	}
}
