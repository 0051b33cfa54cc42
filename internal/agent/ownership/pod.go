// Package ownership runs the rules of who owns a shard (role) and who holds a key (holdings). A Pod tells them what
// happens, saves what they decide, and only then lets the relay or any other pod see it.
package ownership

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

var errNotOwner = errors.New("the pod does not own the shard")

// Options are a pod's parts and settings.
type Options struct {
	Directory *peer.Directory
	Relay     Relay
	Memcached transfer.Server
	Flusher   Flusher
	Watchdog  Watchdog
	Timing    role.Timing
	// Dir must outlive the agent, and end with the pod.
	Dir shareddir.Dir
	// HasLayout is set unless clients do the hashing, and the shard serves any key.
	HasLayout bool
	// Copies is how many pods of the shard are to hold its contents.
	Copies int
}

// Watchdog is as in package watchdog.
type Watchdog interface {
	IsHung() bool
	IsDown() bool
	Silence() time.Duration
}

// Pod is one pod's part in its shard's handovers, and in its cache's moves. Its methods are safe for concurrent use.
type Pod struct {
	options Options
	metrics *metrics
	// life ends when Run does.
	life context.Context
	end  context.CancelFunc
	// changed has the loop look again.
	changed chan struct{}

	mutex sync.Mutex
	role  *role.Machine
	// holdings is nil unless the pod owns a shard that has a layout.
	holdings *holdings.Machine
	record   record
	file     stateFile
	// broken is why the state could not be saved. Run then returns it.
	broken error
	// published are the last holdings that every backup has, and unpublished the later ones. cover is the last that the
	// relay was given.
	published   *holdings.State
	unpublished []markedHoldings
	cover       role.Cover
	// covered fires when those may have changed, and updated after each update.
	covered, updated signal
	// An owner has streams and beaters, and a backup has following and replica.
	streams   map[contract.Member]*stream
	beaters   map[contract.Member]*beater
	following following
	replica   replica
	// told are the last orders that the relay was given.
	told orders
	// term is the present one or, unless the phase is Owner, the last.
	term *term
	// working is set while the job that the loop has started runs.
	working  bool
	progress progress
	trouble  trouble
	// roomMaking is the last, if any.
	roomMaking *roomMaking
	// draining are the copies into memcached that have ended, and that it may not have worked through.
	draining []<-chan struct{}
	// notice is the operator's last.
	notice    contract.Notice
	noticedAt time.Time
	contact   role.Contact
	// suspended is set while the relay fails every request, since contact is lost.
	suspended bool
}

// New resumes the saved state, if there is one.
func New(options Options, registry prometheus.Registerer) (*Pod, error) {
	p := &Pod{
		options: options, metrics: newMetrics(registry, options.Copies), changed: make(chan struct{}, 1),
		file: stateFile{dir: options.Dir}, term: endedTerm(),
		streams: map[contract.Member]*stream{}, beaters: map[contract.Member]*beater{},
		following: following{end: func() {}, ended: make(chan struct{})},
	}
	close(p.following.ended)
	p.life, p.end = context.WithCancel(context.Background())
	saved, away, err := p.file.load()
	if err != nil {
		return nil, err
	}
	self := role.Pod{IP: options.Directory.IP(), UID: options.Directory.UID(), Copies: options.Copies}
	p.role, p.record = role.Start(self, options.Timing, saved.Role, away, rand.Uint64(), time.Now()), saved.record
	phase := p.role.Status().Phase
	if phase.Owns() {
		p.hold(saved.Holdings)
	} else if saved.Role.Owner || saved.Role.Retired {
		p.trouble.set(steps.Fail(contract.Interrupted, "the agent restarted"), false)
	}
	slog.Info("Handover role", "phase", phase, "retired", saved.Role.Retired)
	return p, p.update(func() {})
}

// hold starts the holdings that the contents came with, if any.
func (p *Pod) hold(carried *holdings.State) {
	if !p.options.HasLayout {
		return
	}
	if carried == nil {
		carried = new(holdings.Unhashed(p.options.Directory.Self().Shard, p.record.Latest))
	}
	p.holdings = holdings.Start(*carried)
	p.holdings.Learn(p.record.Latest)
}

// tookOver is part of an update, so that no report shows an owner without it. Only a backup has a nextCAS.
func (p *Pod) tookOver(grant steps.Order, from netip.Addr, nextCAS uint64) {
	p.options.Relay.TakeOver(nextCAS, time.Now())
	p.hold(grant.Holdings)
	p.trouble, p.record.Arrival = trouble{}, contract.Move{Outcome: grant.Outcome, Time: time.Now()}
	p.record.Predecessor = from
	p.metrics.record(incoming, grant.Outcome)
	slog.Info("Took the shard over", "outcome", grant.Outcome)
}

// Learn takes a layout from any source, however old.
func (p *Pod) Learn(layout contract.Layout) {
	if layout.Valid() {
		_ = p.update(func() { p.learn(layout) })
	}
}

func (p *Pod) learn(layout contract.Layout) {
	if layout.After(p.record.Latest) {
		p.record.Latest = layout
	}
	if p.holdings != nil {
		p.holdings.Learn(layout)
	}
}

func (p *Pod) status() role.Status {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.role.Status()
}

// updateHoldings is update for a pod that has any.
func (p *Pod) updateHoldings(transition func(*holdings.Machine)) error {
	refusal := errNotOwner
	err := p.update(func() {
		if p.holdings != nil {
			refusal = nil
			transition(p.holdings)
		}
	})
	return errors.Join(err, refusal)
}

// update makes a transition, saves the state, and only then lets the relay or any other pod see the change.
func (p *Pod) update(transition func()) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.broken != nil {
		return p.broken
	}
	transition()
	status := p.role.Status()
	if status.Phase.Owns() {
		p.record.Outcome = nil
	} else {
		p.holdings = nil
	}
	next, last := state{Role: p.role.Role(), Holdings: p.holdingsState()}, p.file.saved.Holdings
	if next.Holdings != nil && next.Holdings.Latest.After(p.record.Latest) {
		p.record.Latest = next.Holdings.Latest
	}
	next.record = p.record
	if err := p.file.save(next); err != nil {
		p.broken = fmt.Errorf("saving the pod's state: %w", err)
		p.tell(orders{})
		p.term.end()
		p.covered.fire()
		p.wake()
		return p.broken
	}

	if !reflect.DeepEqual(next.Holdings, last) && next.Holdings != nil {
		p.unpublished = append(p.unpublished, markedHoldings{next.Holdings, p.options.Relay.Mark()})
	}
	p.metrics.setRole(status)
	p.publish()
	p.keepTerm(status.Phase)
	p.keepPartners(status)
	p.updated.fire()
	return nil
}

func (p *Pod) holdingsState() *holdings.State {
	if p.holdings == nil {
		return nil
	}
	return new(p.holdings.State())
}

func (p *Pod) wake() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}
