package handover

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"

	"github.com/example/memcached-operator/internal/handover/link"
	"github.com/example/memcached-operator/internal/handover/role"
	"github.com/example/memcached-operator/internal/handover/transfer"
)

// maxAttempts is how many copies a successor tries before it asks for the shard empty.
const maxAttempts = 3

var (
	errTurnedAway = errors.New("the owner is busy, or is the owner no longer")
	errLeaving    = errors.New("the successor was told to stop")
)

// take runs in the phase Receiving, and ends in Owner or, having failed, in Standby.
func (p *Pod) take(ctx context.Context) {
	owner := p.status().Via
	outcome, err := p.receive(ctx, owner)
	if err == nil {
		p.tookOver(outcome)
		return
	}
	_ = p.update((*role.Machine).Abandon)
	if errors.Is(err, errTurnedAway) {
		return
	}

	f := explain(err, Interrupted)
	p.metrics.failures.WithLabelValues(string(f.Reason)).Inc()
	slog.Warn("A handover failed", "owner", owner, "reason", f.Reason, "detail", f.Detail)
	if p.attempts > 0 {
		p.trouble = f
		if p.attempts--; f.Reason == Unsupported {
			p.attempts = 0
		}
	}
}

func (p *Pod) receive(ctx context.Context, owner netip.Addr) (Outcome, error) {
	sink, err := p.memcached.Fill(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer sink.Close()
	r := request{Purpose: toTake, Unix: sink.Unix()}
	if p.attempts == 0 {
		r.Empty = p.trouble
	} else if err := sink.Check(); err != nil {
		return Outcome{}, err
	}

	calling, cancel := context.WithTimeout(ctx, 2*surveyTimeout)
	defer cancel()
	conn, answer, err := p.call(calling, owner.String(), r)
	if err != nil {
		return Outcome{}, err
	}
	defer conn.Cut()
	if !answer.Accepted {
		return Outcome{}, errTurnedAway
	}
	slog.Info("Receiving the shard", "owner", owner, "empty", r.Empty != nil)
	conn.Stall = p.options.Timing.Stall()
	return p.follow(conn, whileStaying{p, sink})
}

// follow carries out the owner's orders, up to the grant.
func (p *Pod) follow(conn *link.Conn, sink whileStaying) (Outcome, error) {
	for {
		o, err := link.Receive[order](conn, sink)
		if err != nil {
			return Outcome{}, fmt.Errorf("receiving from the owner: %w", err)
		}
		switch o.Verb {
		case verbSync:
			items, err := sink.sync(o.FlushIn)
			if err == nil {
				err = link.Send(conn, confirmation{Items: items})
			}
			if err != nil {
				return Outcome{}, err
			}
		case verbGrant:
			return p.accept(conn, o.Outcome)
		case verbAbandon:
			return Outcome{}, o.Failure.or(Interrupted, "the owner gave no reason")
		default:
			return Outcome{}, fmt.Errorf("the owner's order %q is unknown", o.Verb)
		}
	}
}

func (p *Pod) accept(conn *link.Conn, outcome Outcome) (Outcome, error) {
	if err := p.update((*role.Machine).Granted); err != nil {
		return Outcome{}, err
	}
	// The shard is this pod's now, whatever becomes of the link.
	_ = link.Send(conn, confirmation{Items: outcome.Items})
	conn.Stall = surveyTimeout
	if last, err := link.Receive[order](conn, nil); err == nil && last.Verb == verbDone {
		outcome.Seconds, outcome.PauseSeconds = last.Outcome.Seconds, last.Outcome.PauseSeconds
	}
	return outcome, nil
}

// whileStaying fills memcached until the pod is told to stop. A grant is accepted even then, since the owner has
// surrendered by the time it sends one.
type whileStaying struct {
	pod  *Pod
	sink *transfer.Sink
}

func (w whileStaying) Write(commands []byte) (int, error) {
	if w.pod.status().Leaving {
		return 0, errLeaving
	}
	return w.sink.Write(commands)
}

func (w whileStaying) sync(flushIn int64) (items int64, err error) {
	if w.pod.status().Leaving {
		return 0, errLeaving
	}
	if err := errors.Join(w.sink.Sync(), w.sink.ScheduleFlush(flushIn)); err != nil {
		return 0, err
	}
	return w.sink.Items()
}
