package handover

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"path/filepath"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// podAsOwner connects a giver to the pod's memcached, its role, and its link to the successor.
type podAsOwner struct {
	*Pod
	conn      *peer.Conn
	successor netip.Addr
	asked     request
	began     time.Time
}

// give runs in the phase Giving, and ends in Standby or, having failed, in Owner.
func (p *Pod) give(ctx context.Context, conn *peer.Conn, r request) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, conn.Cut)
	if p.options.Mover != nil {
		defer p.options.Mover.Yield()()
	}
	o := &podAsOwner{Pod: p, conn: conn, successor: r.From.Pod, asked: r, began: time.Now()}

	outcome, err := steps.Give(ctx, o, p.relay, p.options.Timing.Stall(), r.Empty)
	if err != nil {
		o.abandon(steps.Explain(err, contract.Interrupted))
		return
	}
	if outcome.Reason == contract.Interrupted && r.Empty == nil {
		p.spare.close(o.successor)
	}
	time.AfterFunc(p.options.Timing.Stall(), func() { p.spare.close(o.successor) })
	_ = p.update(func(*role.Machine) { p.outcome = &outcome })
	p.metrics.record(outgoing, outcome)
	_ = peer.Send(conn, steps.Order{Verb: steps.VerbDone, Outcome: outcome})
	slog.Info("Handed the shard over", "successor", o.successor, "outcome", outcome)
	o.Reach(steps.Forwarding)
}

func (o *podAsOwner) abandon(f *steps.Failure) {
	o.metrics.failures.WithLabelValues(string(f.Reason)).Inc()
	slog.Warn("Abandoned a handover, and serving on", "successor", o.successor, "reason", f.Reason, "detail", f.Detail)
	o.spare.close(o.successor)
	_ = o.update((*role.Machine).Abandon)
	_ = peer.Send(o.conn, steps.Order{Verb: steps.VerbAbandon, Failure: f})
}

func (o *podAsOwner) Open(ctx context.Context) (steps.Contents, error) {
	o.conn.Stall = o.options.Timing.Stall()
	source, err := o.memcached.Read(ctx, o.conn.Data(), transfer.Clock{Unix: o.asked.Unix, At: o.began})
	return podContents{source, o}, err
}

type podContents struct {
	*transfer.Source
	owner *podAsOwner
}

func (c podContents) CopyAll(ctx context.Context, between func() error) error {
	o := c.owner
	return c.Source.CopyAll(ctx, transfer.Bulk{
		Memory: o.asked.Memory, Idle: o.relay.IdleTimes(),
		Deadline: o.Deadline, Overtime: o.deadlines().Overtime, Between: between,
	})
}

func (o *podAsOwner) Deadline() time.Time { return o.deadlines().CopyBy }

func (o *podAsOwner) deadlines() role.Deadlines {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.machine.Deadlines(o.began)
}

func (o *podAsOwner) FlushDelay(ctx context.Context) int64 {
	seconds, _ := o.memcached.PendingFlush(ctx)
	return seconds
}

func (o *podAsOwner) Confirm(given steps.Order, within time.Duration) (items int64, err error) {
	if given.Verb == steps.VerbGrant && o.options.Mover != nil {
		given.Holdings = o.options.Mover.State()
	}
	o.conn.Stall = within
	if err := peer.Send(o.conn, given); err != nil {
		return 0, err
	}
	confirmed, err := peer.Receive[steps.Confirmation](o.conn, nil)
	return confirmed.Items, err
}

// Hold also keeps the relay's backend as it is.
func (o *podAsOwner) Hold() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.held = true
	o.relay.Hold()
}

func (o *podAsOwner) Release() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.held = false
	o.steer(o.machine.Status())
	o.relay.Release(o.backend)
}

func (o *podAsOwner) Surrender(unconfirmed contract.Outcome) error {
	surrendered := false
	err := o.update(func(m *role.Machine) {
		if surrendered = m.Surrender(o.successor, time.Now()); surrendered {
			o.outcome = &unconfirmed
		}
	})
	if err != nil || !surrendered {
		return errors.Join(errors.New("the pod could not surrender"), err)
	}
	return nil
}

// Reach says whether to do the work that follows the step, which is always so in a released agent.
func (o *podAsOwner) Reach(step steps.Step) bool {
	slog.Info("Handover step", "step", step, "successor", o.successor)
	faults.Stall(filepath.Dir(o.options.RoleFile), string(step))
	return step != steps.Held || !faults.On(filepath.Dir(o.options.RoleFile), "skip-last-round")
}
