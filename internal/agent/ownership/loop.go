package ownership

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// tick is the time between surveys, and between attempts at a move's work.
const tick = 200 * time.Millisecond

// moment is the time between two attempts that clients wait for.
const moment = 5 * time.Millisecond

// rest reports whether ctx has outlasted a wait.
func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Run answers the other agents on the listeners, takes the shard over when it can, and does the shard's work in each
// move. The end of stop tells it that the pod is terminating, and it returns when no client needs the pod any longer.
// The outcome is nil if there was nothing to hand over, or no shard to hand it to.
func (p *Pod) Run(stop context.Context, listeners ...net.Listener) (*contract.Outcome, error) {
	defer p.end()
	context.AfterFunc(stop, func() {
		_ = p.update(func() { p.role.Leave(time.Now()) })
		slog.Info("Told to stop", "phase", p.status().Phase)
	})
	for _, listener := range listeners {
		go p.options.Directory.Serve(p.life, listener, p)
	}
	go tasks.EverySecond(p.life, p.markAlive)
	go p.keepContact()
	go p.keepTime()

	for ticks := time.Tick(tick); ; {
		action, err := p.decide()
		if err != nil {
			return nil, err
		}
		switch action {
		case role.Exit, role.GiveUp, role.StandDown:
			defer p.routeOn()
			return p.lastOutcome(action), nil
		case role.Take:
			p.takeShard()
		case role.HandOn:
			p.handOn()
		case role.Wipe:
			if p.wipe(stop) {
				continue
			}
		}
		for due := false; !due; {
			p.startJob()
			select {
			case <-ticks:
				due = true
			case <-p.changed:
			}
		}
	}
}

// routeOn takes a while in a pod that has been scaled away, since kube-proxy may still send it clients. It owns nothing
// meanwhile, or the other shards would give it the keys of a shard that is added again.
func (p *Pod) routeOn() {
	lingers := false
	_ = p.update(func() {
		layout := p.record.Latest
		if lingers = layout.To > 0 && p.options.Directory.Self().Shard >= layout.Shards(); lingers {
			p.role.Fence()
		}
	})
	for lingers {
		p.mutex.Lock()
		lingers = p.role.Lingers(time.Now())
		p.mutex.Unlock()
		time.Sleep(tick)
	}
}

func (p *Pod) markAlive() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.broken == nil {
		p.file.aliveAt(time.Now())
	}
}

func (p *Pod) decide() (role.Action, error) {
	p.mutex.Lock()
	settled, broken := p.role.Settled(), p.broken
	p.mutex.Unlock()
	if settled || broken != nil {
		return role.Wait, broken
	}

	survey, silence := p.survey(p.life)
	var action role.Action
	err := p.update(func() {
		now, knewOwner := time.Now(), p.role.Status().Via.IsValid()
		action = p.role.Observe(survey, now)
		p.noteSilence(silence, p.role.Stuck(now))
		switch {
		case (action == role.Take || action == role.Follow) && p.role.Failures() == 0:
			p.trouble = trouble{}
		case action == role.Claim && knewOwner:
			p.claimed(p.trouble.or(contract.Interrupted, "the last owner has gone"))
		case action == role.Claim:
			p.claimed(p.trouble.or(contract.NoPredecessor, "its last pod has crashed, or did not use Handover"))
		}
	})
	return action, err
}

func (p *Pod) noteSilence(silence *steps.Failure, stuck bool) {
	if stuck {
		silence = silence.Or(contract.Unreachable, "a pod that may own the shard does not answer")
	}
	// A pod that has refused this one, and is now merely silent, is not there for a new reason.
	known := p.trouble.failure.Reason != "" && !p.trouble.passing
	if silence != nil && (!known || silence.Reason != contract.Unreachable) &&
		p.trouble.set(silence, silence.Reason == contract.Unreachable && !stuck) {
		slog.Info("Another pod of the shard does not answer", "reason", silence.Reason, "detail", silence.Detail)
	}
}

func (p *Pod) claimed(outcome contract.Outcome) {
	nothing := holdings.Empty(p.options.Directory.Self().Shard)
	p.tookOver(steps.Order{Outcome: outcome, Holdings: &nothing}, netip.Addr{}, 0)
}

func (p *Pod) wipe(ctx context.Context) bool {
	p.awaitJobs()
	p.awaitFollowing()
	err := p.settle(ctx)
	if err == nil {
		err = p.options.Memcached.Wipe(ctx)
	}
	if err != nil {
		slog.Warn("Could not empty memcached", "error", err)
		_ = p.update(p.role.CannotWipe)
		time.Sleep(p.options.Timing.Stall() / 5)
		return false
	}
	return p.update(p.role.Wiped) == nil
}

func (p *Pod) lastOutcome(action role.Action) *contract.Outcome {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case action == role.GiveUp && p.options.Watchdog.IsDown():
		return new(steps.Fail(contract.Crashed, "the old pod's memcached had ended, or stopped answering").Outcome())
	case action == role.GiveUp && p.notice.NoSuccessor:
		return new(steps.Fail(contract.NoSuccessor, "the old pod was told not to wait for one").Outcome())
	case action == role.GiveUp:
		return new(steps.Fail(contract.NoSuccessor, "no pod took over in time").Outcome())
	case action == role.StandDown:
		return new(p.trouble.or(contract.Unreachable, "another pod is serving the shard"))
	}
	return p.record.Outcome
}
