package move

import (
	"context"
	"log/slog"
	"net/netip"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/shards"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

func (m *Mover) answer(conn *peer.Conn, call shards.Call) {
	m.Learn(call.Layout)
	switch {
	case call.Purpose == shards.ToRoute:
		m.serveRouter(conn, call)
	case call.Purpose == shards.ToGive && !m.options.Directory.Key.Fenced().Holds(call.UID, netip.Addr{}) &&
		m.inTurn(func(ctx context.Context) { m.take(ctx, conn, call) }):
	default:
		answer, _ := m.describe()
		_ = peer.Send(conn, answer)
	}
}

// describe also returns the terms for which the answer is true.
func (m *Mover) describe() (shards.Answer, relay.Terms) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	answer := shards.Answer{Pod: m.options.Self, UID: m.options.UID, Via: m.via}
	if m.machine != nil {
		answer.State = new(m.state)
	}
	return answer, m.relay.Terms()
}

type routerLink struct {
	conn  *peer.Conn
	ended chan struct{}
}

func (m *Mover) serveRouter(conn *peer.Conn, call shards.Call) {
	defer m.replaceLink(call.Link, conn)()
	answer, terms := m.describe()
	if answer.State != nil {
		ctx, cancel := context.WithTimeout(context.Background(), m.options.Timing.Stall())
		var err error
		if answer.MaxItemBytes, err = m.options.Memcached.MaxItemBytes(ctx); err == nil {
			answer.Swallows, err = m.relay.SwallowsDisputed()
		}
		answer.Accepted = err == nil
		cancel()
	}
	if peer.Send(conn, answer) == nil && answer.Accepted {
		m.relay.ServeRouter(conn.Stream(), terms, call.Binary)
	}
}

// replaceLink ends a link that its router has given up, so that no command on that lands after one on the new.
func (m *Mover) replaceLink(name string, conn *peer.Conn) (ended func()) {
	own := &routerLink{conn: conn, ended: make(chan struct{})}
	m.mutex.Lock()
	last := m.links[name]
	m.links[name] = own
	m.mutex.Unlock()
	if last != nil {
		last.conn.Cut()
		<-last.ended
	}
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if close(own.ended); m.links[name] == own {
			delete(m.links, name)
		}
	}
}

// take lets a giver copy its keys in, among those that the shard serves.
func (m *Mover) take(ctx context.Context, conn *peer.Conn, call shards.Call) {
	context.AfterFunc(ctx, conn.Cut)
	t := &taking{Mover: m, Receiver: steps.Receiver{Conn: conn}, giver: call.Giver}
	sink, err := m.options.Memcached.Fill(ctx)
	if err == nil {
		err = m.update(func(machine *holdings.Machine) {
			if machine.Intakes() < peersAtOnce && machine.OpenIntake(call.Layout.Epoch, call.Giver) {
				t.openIn = machine
			}
		})
		defer t.abandon(sink)
	}
	answer, _ := m.describe()
	if answer.Accepted = err == nil && t.openIn != nil; answer.Accepted {
		answer.Unix = sink.Unix()
	}
	if peer.Send(conn, answer) == nil && answer.Accepted {
		if err := steps.Take(t, liveServer{sink}, m.options.Timing.Stall()); err != nil {
			slog.Warn("Could not take keys", "giver", call.Giver, "error", err)
		}
	}
}

// taking connects the steps of a taker to the shard's holdings.
type taking struct {
	*Mover
	steps.Receiver
	giver int
	// openIn is the machine that has the intake, until that is closed.
	openIn *holdings.Machine
}

func (t *taking) close(grant *contract.Outcome) error {
	return t.update(func(machine *holdings.Machine) {
		if machine == t.openIn {
			t.openIn = nil
			machine.CloseIntake(t.giver, grant)
		}
	})
}

func (t *taking) abandon(sink *transfer.Sink) {
	sink.Close()
	_ = t.close(nil)
}

func (t *taking) Granted(grant steps.Order) error { return t.close(&grant.Outcome) }
func (*taking) Leaving() bool                     { return false }
func (*taking) Timed(_, _ float64)                {}

// liveServer is a memcached that has keys of its own.
type liveServer struct{ *transfer.Sink }

func (s liveServer) ScheduleFlush(seconds int64) error { return s.InheritFlush(seconds) }
