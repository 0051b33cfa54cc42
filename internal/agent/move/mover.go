// Package move is a shard's part behind routers. It admits their links, and passes keys to and from other shards as the
// cache grows and shrinks. It carries out what its holdings.Machine decides, with the steps of a handover.
package move

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"sync"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/shards"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

var errNotOwner = errors.New("the pod does not own the shard")

// Options say where a pod is.
type Options struct {
	Shard int
	// Self and UID are the pod's.
	Self      netip.Addr
	UID       string
	Directory *shards.Directory
	Memcached transfer.Server
	Timing    role.Timing
	// Dir must outlive the agent, and end with the pod.
	Dir string
}

// Mover is one pod's part.
type Mover struct {
	options Options
	relay   *relay.Relay
	// changed has the pod's work looked at again.
	changed chan struct{}
	// turns is shared by transfers and sweeps, and taken whole by a handover.
	turns sync.RWMutex

	mutex sync.Mutex
	// machine is nil unless the pod owns the shard. state is its last, as saved.
	machine *holdings.Machine
	state   holdings.State
	via     netip.Addr
	latest  contract.Layout
	// term ends the work in hand, when a handover begins or the pod stops being the owner.
	term    context.Context
	endTerm context.CancelFunc
	// links are the routers', by name.
	links map[string]*routerLink
}

// New reads the saved state, if there is one.
func New(options Options, r *relay.Relay) (*Mover, error) {
	m := &Mover{
		options: options, relay: r, changed: make(chan struct{}, 1), state: holdings.Empty(options.Shard),
		links: map[string]*routerLink{},
	}
	m.term, m.endTerm = context.WithCancel(context.Background())
	text, err := os.ReadFile(m.file())
	if err == nil {
		m.state = holdings.State{}
		err = json.Unmarshal(text, &m.state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading %s: %w", m.file(), err)
	}
	m.latest = m.state.Latest
	return m, nil
}

func (m *Mover) file() string { return filepath.Join(m.options.Dir, "holdings.json") }

// Own begins to serve the keys that the contents came with. Without a state, the shard starts empty.
func (m *Mover) Own(carried *holdings.State) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.machine = holdings.Start(*cmp.Or(carried, new(holdings.Empty(m.options.Shard))))
	m.machine.Learn(m.latest)
	return m.commit()
}

// Disown serves no key any longer, and sends callers on to another pod, if it is given one.
func (m *Mover) Disown(via netip.Addr) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.via = via; m.machine != nil {
		m.machine = nil
		m.relay.EndTerms()
		m.newTerm()
	}
}

// State is the shard's, as this pod last had it.
func (m *Mover) State() *holdings.State {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return new(m.state)
}

// Yield ends every transfer and sweep, and begins none until resume is called.
func (m *Mover) Yield() (resume func()) {
	m.mutex.Lock()
	m.endTerm()
	m.mutex.Unlock()
	m.turns.Lock()
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.newTerm()
		m.turns.Unlock()
		m.notify()
	}
}

func (m *Mover) newTerm() {
	m.endTerm()
	m.term, m.endTerm = context.WithCancel(context.Background())
}

// inTurn runs work that no handover may overlap, unless one is under way.
func (m *Mover) inTurn(work func(context.Context)) (ran bool) {
	if !m.turns.TryRLock() {
		return false
	}
	defer m.turns.RUnlock()
	m.mutex.Lock()
	ctx, cancel := context.WithCancel(m.term)
	m.mutex.Unlock()
	defer cancel()
	if ran = ctx.Err() == nil; ran {
		work(ctx)
	}
	return ran
}

// Learn takes a layout from any source.
func (m *Mover) Learn(layout contract.Layout) {
	m.mutex.Lock()
	if layout.After(m.latest) {
		m.latest = layout
	}
	m.mutex.Unlock()
	_ = m.update(func(machine *holdings.Machine) { machine.Learn(layout) })
}

// Report takes the operator's layout, and returns the shard's holdings if the pod owns it.
func (m *Mover) Report(current contract.Layout) (report *contract.Holdings) {
	m.Learn(current)
	err := m.update(func(machine *holdings.Machine) {
		machine.Confirm(current)
		report = new(machine.State().Holdings)
	})
	if err != nil {
		return nil
	}
	return report
}

// update makes a transition, saves the state, and only then lets any router or other shard see the change.
func (m *Mover) update(transition func(*holdings.Machine)) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.machine == nil {
		return errNotOwner
	}
	transition(m.machine)
	return m.commit()
}

func (m *Mover) commit() error {
	next := m.machine.State()
	if reflect.DeepEqual(next, m.state) {
		return nil
	}
	text, err := json.Marshal(next)
	if err = cmp.Or(err, os.WriteFile(m.file()+".partial", text, 0o600)); err == nil {
		err = os.Rename(m.file()+".partial", m.file())
	}
	if err != nil {
		slog.Error("Cannot save the shard's holdings, and so serves no key", "error", err)
		m.machine = nil
		m.relay.Close()
		return err
	}
	if next.Void != m.state.Void || !reflect.DeepEqual(next.Holdings, m.state.Holdings) {
		m.relay.EndTerms()
		slog.Info("Holdings", "layout", next.Layout, "surrendered", next.Surrendered, "granted", next.Granted,
			"void", next.Void)
	}
	if m.state = next; next.Latest.After(m.latest) {
		m.latest = next.Latest
	}
	m.notify()
	return nil
}

func (m *Mover) notify() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}
