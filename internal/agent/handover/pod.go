// Package handover moves a shard's contents, and the right to serve them, from one pod to the next.
package handover

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/move"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

const surveyInterval = 200 * time.Millisecond

// Options say where a pod is.
type Options struct {
	// Self is the pod's IP, and Port is where every agent listens for the others.
	Self netip.Addr
	Port uint16
	// UID is the pod's.
	UID string
	// Names and Resolver lead to the shard's other pods.
	Names    Names
	Resolver *net.Resolver
	Identity *peer.Identity
	Timing   role.Timing
	// Memcached is the path of its socket.
	Memcached string
	// RoleFile must outlive the agent, and end with the pod.
	RoleFile string
	// Mover is nil unless the shard is behind routers.
	Mover *move.Mover
}

// Pod is one pod's part in its shard's handovers. It carries out what its role.Machine decides, and points the
// relay at whoever owns the shard.
type Pod struct {
	options   Options
	relay     *relay.Relay
	memcached transfer.Server
	metrics   *metrics

	mutex   sync.Mutex
	machine *role.Machine
	file    roleFile
	// outcome is that of the last surrender, unless the pod has owned the shard since.
	outcome *contract.Outcome
	// broken is why the role could not be saved. From then on the pod serves nothing.
	broken error
	// held keeps the relay as it is, in the pause.
	held bool
	// route is the pod that the relay's backend leads to, if any.
	route   netip.Addr
	backend *relay.Backend
	spare   spareLinks
	// arrival is how the pod last came by the shard.
	arrival contract.Move
	// carried are the holdings that came with it, and owns is what the Mover was last told.
	carried *holdings.State
	owns    bool
	trouble trouble
	// notice is the operator's last.
	notice    contract.Notice
	noticedAt time.Time
}

// NewPod resumes the saved role, if there is one.
func NewPod(options Options, r *relay.Relay, registry prometheus.Registerer) (*Pod, error) {
	if err := options.Identity.Key.Check(); err != nil {
		return nil, err
	}
	p := &Pod{
		options: options, relay: r, file: roleFile{path: options.RoleFile},
		memcached: transfer.Server{Socket: options.Memcached, Stall: options.Timing.Stall()},
		metrics:   newMetrics(registry),
	}
	saved, away, err := p.file.load()
	if err != nil {
		return nil, err
	}
	p.machine, p.outcome = role.Start(options.Self, options.Timing, saved.Role, away, rand.Uint64()), saved.Outcome
	if p.arrival = saved.Arrival; !p.status().Phase.Owns() && (saved.Owner || saved.Retired) {
		p.trouble.set(steps.Fail(contract.Interrupted, "the agent restarted"), false)
	}
	if options.Mover != nil {
		p.carried = options.Mover.State()
	}
	slog.Info("Handover role", "phase", p.status().Phase, "retired", saved.Retired)
	return p, p.update(func(*role.Machine) {})
}

// Ready answers a readiness probe.
func (p *Pod) Ready(ctx context.Context) bool {
	if status := p.status(); status.Phase.Owns() || !status.Via.IsValid() {
		if conn, err := p.memcached.Dial(ctx); err == nil {
			_ = conn.Close()
		} else if !errors.Is(err, syscall.EAGAIN) { // busy is not dead
			return false
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.broken == nil && p.machine.Probe()
}

// Run answers the other agents on peers, and takes the shard over when it can. The end of stop tells it that
// the pod is terminating, and it returns when no client needs the pod any longer. The outcome is nil if there
// was nothing to hand over, or no shard to hand it to.
func (p *Pod) Run(stop context.Context, peers net.Listener) (*contract.Outcome, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	context.AfterFunc(stop, func() {
		_ = p.update(func(m *role.Machine) { m.Leave(time.Now()) })
		slog.Info("Told to stop", "phase", p.status().Phase)
	})
	go p.serve(ctx, peers)
	go p.file.keepFresh(ctx)

	for ticks := time.Tick(surveyInterval); ; {
		action, err := p.decide(ctx)
		if err != nil {
			return nil, err
		}
		switch action {
		case role.Exit, role.GiveUp, role.StandDown:
			return p.lastOutcome(action), nil
		case role.Take:
			p.take(ctx)
		case role.Wipe:
			if p.wipe(stop) {
				continue
			}
		}
		<-ticks
	}
}

func (p *Pod) decide(ctx context.Context) (role.Action, error) {
	p.mutex.Lock()
	settled, broken := p.machine.Settled(), p.broken
	p.mutex.Unlock()
	if settled || broken != nil {
		return role.Wait, broken
	}

	survey, silence := p.survey(ctx)
	var action role.Action
	err := p.update(func(m *role.Machine) {
		now, knewOwner := time.Now(), m.Status().Via.IsValid()
		action = m.Observe(survey, now)
		if m.Stuck(now) {
			silence = silence.Or(contract.Unreachable, "a pod that may own the shard does not answer")
		}
		// A pod that has refused this one, and is now merely silent, is not there for a new reason.
		known := p.trouble.failure.Reason != "" && !p.trouble.passing
		if silence != nil && (!known || silence.Reason != contract.Unreachable) &&
			p.trouble.set(silence, silence.Reason == contract.Unreachable && !m.Stuck(now)) {
			slog.Info("Another pod of the shard does not answer", "reason", silence.Reason, "detail", silence.Detail)
		}
		switch {
		case action == role.Take && m.Failures() == 0:
			p.trouble = trouble{}
		case action == role.Claim && knewOwner:
			p.tookOver(p.trouble.or(contract.Interrupted, "the last owner has gone"), nil)
		case action == role.Claim:
			p.tookOver(p.trouble.or(contract.NoPredecessor, "its last pod has crashed, or did not use Handover"), nil)
		}
	})
	return action, err
}

func (p *Pod) wipe(ctx context.Context) bool {
	if err := p.memcached.Wipe(ctx); err != nil {
		slog.Warn("Could not empty memcached", "error", err)
		_ = p.update((*role.Machine).CannotWipe)
		time.Sleep(p.options.Timing.Stall() / 5)
		return false
	}
	return p.update((*role.Machine).Wiped) == nil
}

// tookOver is part of an update, so that no report shows an owner without it.
func (p *Pod) tookOver(outcome contract.Outcome, carried *holdings.State) {
	p.carried = carried
	p.trouble, p.arrival = trouble{}, contract.Move{Outcome: outcome, Time: time.Now()}
	p.metrics.record(incoming, outcome)
	slog.Info("Took the shard over", "outcome", outcome)
}

func (p *Pod) lastOutcome(action role.Action) *contract.Outcome {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case action == role.GiveUp && p.notice.NoSuccessor:
		return new(steps.Fail(contract.NoSuccessor, "the old pod was told not to wait for one").Outcome())
	case action == role.GiveUp:
		return new(steps.Fail(contract.NoSuccessor, "no pod took over in time").Outcome())
	case action == role.StandDown:
		return new(p.trouble.or(contract.Unreachable, "another pod is serving the shard"))
	}
	return p.outcome
}

func (p *Pod) status() role.Status {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.machine.Status()
}

// update makes a transition, saves the role, and only then lets the relay or any other pod see the change.
func (p *Pod) update(transition func(*role.Machine)) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.broken != nil {
		return p.broken
	}
	transition(p.machine)
	status := p.machine.Status()
	if status.Phase.Owns() {
		p.outcome = nil
	}
	err := p.tellMover(status)
	if err == nil {
		err = p.file.save(record{Role: p.machine.Role(), Outcome: p.outcome, Arrival: p.arrival})
	}
	if err != nil {
		p.broken = fmt.Errorf("saving the role: %w", err)
		p.relay.Close()
		return p.broken
	}

	p.metrics.setPhase(status.Phase)
	if !p.held && p.steer(status) {
		p.relay.Release(p.backend)
	}
	return nil
}

// tellMover comes before the role is saved, so that no owner resumes with the holdings of earlier contents.
func (p *Pod) tellMover(status role.Status) (err error) {
	switch mover := p.options.Mover; {
	case mover == nil:
	case !status.Phase.Owns():
		mover.Disown(status.Via)
	case !p.owns:
		err = mover.Own(p.carried)
	}
	p.owns = status.Phase.Owns()
	return err
}

// steer chooses the backend, and says whether it has changed.
func (p *Pod) steer(status role.Status) bool {
	route := status.Via
	if status.Phase.Owns() {
		route = status.Pod
	}
	switch {
	case route == p.route:
		return false
	case route == status.Pod:
		p.backend = relay.Memcached(p.memcached.Dial)
	case route.IsValid():
		p.backend = relay.Successor(func(ctx context.Context) (net.Conn, error) { return p.dialOwner(ctx, route) })
	default:
		p.backend = nil
	}
	p.route = route
	return true
}
