package ownership

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

var errTurnedAway = errors.New("the owner is busy, or is the owner no longer")

// giveShard runs in the phase Giving, and ends in Standby or, having failed, in Owner.
func (p *Pod) giveShard(call *peer.Call) {
	ctx, cancel := context.WithCancel(p.life)
	defer cancel()
	successor, began := call.From.Pod, time.Now()
	p.awaitJobs()
	g := &gift{
		pod: p, takers: []taker{{call.Conn, transfer.Clock{Unix: call.Unix, At: began}}}, memory: call.Memory,
		deadlines: func() role.Deadlines {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			return p.role.Deadlines(began)
		},
		surrender: func(unconfirmed contract.Outcome, grant *steps.Order) bool {
			if !p.role.Surrender(successor, time.Now()) {
				return false
			}
			p.record.Outcome, grant.Holdings, grant.Epoch = &unconfirmed, p.holdingsState(), p.role.Status().Epoch
			return true
		},
		reach: func(step steps.Step) bool {
			slog.Info("Handover step", "step", step, "successor", successor)
			faults.Stall(string(p.options.Dir), string(step))
			return step != steps.Held || !faults.On(string(p.options.Dir), "skip-last-round")
		},
	}

	outcome, f := g.give(ctx)
	if f != nil {
		p.metrics.failures.WithLabelValues(string(f.Reason)).Inc()
		slog.Warn("Abandoned a handover, and serving on", "successor", successor, "reason", f.Reason, "detail", f.Detail)
		_ = p.update(p.role.Abandon)
		g.finish(outcome, f)
		return
	}
	_ = p.update(func() { p.record.Outcome = &outcome })
	p.metrics.record(outgoing, outcome)
	g.finish(outcome, nil)
	slog.Info("Handed the shard over", "successor", successor, "outcome", outcome)
	g.reach(steps.Forwarding)
}

// takeShard runs in the phase Receiving, and ends in Owner or, having failed, in Standby.
func (p *Pod) takeShard() {
	owner := p.status().Via
	switch err := p.receiveShard(p.life, owner); {
	case errors.Is(err, errTurnedAway):
		_ = p.update(p.role.Abandon)
	case err != nil:
		f := steps.Explain(err, contract.Interrupted)
		p.metrics.failures.WithLabelValues(string(f.Reason)).Inc()
		slog.Warn("A handover failed", "owner", owner, "reason", f.Reason, "detail", f.Detail)
		_ = p.update(func() {
			p.role.Failed(time.Now())
			p.trouble.set(f, false)
		})
	}
}

func (p *Pod) receiveShard(ctx context.Context, owner netip.Addr) error {
	sink, err := p.options.Memcached.Fill(ctx)
	if err != nil {
		return err
	}
	defer p.closeSink(sink)
	if err := sink.Check(); err != nil {
		return err
	}

	conn, err := p.askForContents(ctx, owner, peer.Hello{Purpose: peer.ToTake, From: p.status()}, sink)
	if err != nil {
		return err
	}
	defer conn.Cut()
	slog.Info("Receiving the shard", "owner", owner)
	in := intake{pod: p, granted: func(grant steps.Order) {
		p.role.Granted(grant.Epoch)
		p.tookOver(grant, owner, 0)
	}}
	return in.take(conn, emptyServer{sink, p.watchFlushes()})
}

// emptyServer is a memcached that has no keys of its own.
type emptyServer struct {
	*transfer.Sink
	flushes
}

// askForContents calls the owner, as its successor or as a backup, and returns the connection on which they will come.
func (p *Pod) askForContents(
	ctx context.Context, owner netip.Addr, hello peer.Hello, sink *transfer.Sink,
) (*peer.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*surveyTimeout)
	defer cancel()
	hello.Unix, hello.Memory = sink.Unix(), sink.Memory()
	conn, answer, err := p.options.Directory.CallPod(ctx, owner.String(), hello)
	if err != nil {
		return nil, err
	}
	if !answer.Accepted {
		conn.Cut()
		return nil, errTurnedAway
	}
	return conn, nil
}

// handOn is a handover to a backup, which needs only the last round.
func (p *Pod) handOn() {
	ctx, cancel := context.WithTimeout(p.life, steps.MaxPause)
	defer cancel()
	began := time.Now()
	p.options.Relay.Hold()
	defer p.options.Relay.Resume()
	if p.options.Relay.Settle(ctx) != nil || p.awaitBackups(ctx) != nil {
		return
	}
	_ = p.update(func() {
		if p.role.HandOn(time.Now()) {
			p.record.Outcome = &contract.Outcome{Result: contract.Moved, PauseSeconds: time.Since(began).Seconds()}
			p.metrics.record(outgoing, *p.record.Outcome)
			slog.Info("Handed the shard to a backup", "successor", p.role.Status().Via)
		}
	})
}
