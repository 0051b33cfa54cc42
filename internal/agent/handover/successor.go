package handover

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

var errTurnedAway = errors.New("the owner is busy, or is the owner no longer")

// take runs in the phase Receiving, and ends in Owner or, having failed, in Standby.
func (p *Pod) take(ctx context.Context) {
	owner := p.status().Via
	switch err := p.receive(ctx, owner); {
	case errors.Is(err, errTurnedAway):
		_ = p.update((*role.Machine).Abandon)
	case err != nil:
		f := steps.Explain(err, contract.Interrupted)
		p.metrics.failures.WithLabelValues(string(f.Reason)).Inc()
		slog.Warn("A handover failed", "owner", owner, "reason", f.Reason, "detail", f.Detail)
		_ = p.update(func(m *role.Machine) {
			m.Failed(time.Now())
			p.trouble.set(f, false)
		})
	}
}

func (p *Pod) receive(ctx context.Context, owner netip.Addr) error {
	sink, err := p.memcached.Fill(ctx)
	if err != nil {
		return err
	}
	defer sink.Close()
	if err := sink.Check(); err != nil {
		return err
	}

	calling, cancel := context.WithTimeout(ctx, 2*surveyTimeout)
	defer cancel()
	conn, answer, err := p.call(calling, owner.String(),
		request{Purpose: toTake, Unix: sink.Unix(), Memory: sink.Memory()})
	if err != nil {
		return err
	}
	defer conn.Cut()
	if !answer.Accepted {
		return errTurnedAway
	}
	slog.Info("Receiving the shard", "owner", owner)
	return steps.Take(podAsSuccessor{p, steps.Receiver{Conn: conn}}, sink, p.options.Timing.Stall())
}

// podAsSuccessor connects a taker to the pod's role, and its link to the owner.
type podAsSuccessor struct {
	*Pod
	steps.Receiver
}

func (s podAsSuccessor) Leaving() bool { return s.status().Leaving }

func (s podAsSuccessor) Granted(grant steps.Order) error {
	return s.update(func(m *role.Machine) {
		m.Granted()
		s.tookOver(grant.Outcome, grant.Holdings)
	})
}

func (s podAsSuccessor) Timed(seconds, pauseSeconds float64) {
	_ = s.update(func(*role.Machine) {
		s.arrival.Seconds, s.arrival.PauseSeconds = seconds, pauseSeconds
		s.metrics.record(incoming, s.arrival.Outcome)
	})
}
