package agent

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// drainTime is when to reset the clients that stall a drain. It fits in what role.Deadlines.ExitBy leaves.
const drainTime = 8 * time.Second

// wrapPeerConn is given each TCP connection between agents, dialled or accepted, before TLS is put on it.
func wrapPeerConn(raw net.Conn) net.Conn { return raw }

// shardPath is the data path of a shard's pod.
type shardPath struct {
	relay ownership.Relay
	// learn takes a layout from any source. It may be old, or the zero value.
	learn func(contract.Layout)
	// stats replace those of memcached, which sees only the relay's links.
	stats map[string]func() int
	// drain closes every connection, once no client needs the pod.
	drain func()
}

// routerPath is that of a pod with no memcached.
type routerPath struct {
	learn  func(contract.Layout)
	ready  func() bool
	report func(current contract.Layout) *contract.RouterReport
	drain  func()
}

func newShardPath(p process, directory *peer.Directory, memcached transfer.Server) (shardPath, error) {
	given := p.options.Clients
	login, err := relayLogin(p)
	if err = cmp.Or(err, checkDescriptors(given.MaxConnections)); err != nil {
		return shardPath{}, err
	}
	r := relay.New(relay.Options{
		Limits: limits(given), Login: login, Links: int(contract.Links(int32(given.MaxConnections))),
		Extstore: p.options.StorageDir != "",
	})
	stopListening := func() {}
	if p.options.Peers.LayoutFile == "" {
		stopListening, err = serveClients(p, withTLS(r.Serve))
	}
	return shardPath{
		relay: &steeredRelay{Relay: r, directory: directory, memcached: memcached, links: map[string]*routerLink{}},
		learn: func(contract.Layout) {},
		stats: map[string]func() int{
			"curr_connections": r.Connections, "rejected_connections": r.Refused,
			"maxconns": func() int { return given.MaxConnections },
		},
		drain: func() {
			slog.Info("Closing connections", "open", r.Connections())
			stopListening()
			ctx, cancel := context.WithTimeout(context.Background(), drainTime)
			defer cancel()
			r.Drain(ctx)
		},
	}, err
}

func newRouterPath(p process, directory *peer.Directory) (routerPath, error) {
	given := p.options.Clients
	login, err := relayLogin(p)
	if err = cmp.Or(err, checkDescriptors(given.MaxConnections)); err != nil {
		return routerPath{}, err
	}
	r := router.New(context.Background(), router.Options{
		Limits: limits(given), Login: login, MaxItemBytes: given.MaxItemBytes, Directory: directory,
	}, p.metrics)
	stopListening, err := serveClients(p, withTLS(r.Serve))
	return routerPath{learn: r.Learn, ready: r.Ready, report: r.Report, drain: func() {
		// The clients leave one by one, so that the other routers can take them in.
		spread := timing(p.options.Peers).Stall()
		slog.Info("Closing connections")
		stopListening()
		ctx, cancel := context.WithTimeout(context.Background(), spread+drainTime)
		defer cancel()
		r.Drain(ctx, spread)
	}}, err
}

func withTLS(serve func(net.Listener) error) func(clientPort) error {
	return func(port clientPort) error {
		if port.tls == nil {
			return serve(port.Listener)
		}
		return serve(tls.NewListener(port.Listener, port.tls))
	}
}

func limits(given contract.Clients) relay.Limits {
	return relay.Limits{
		MaxConnections: given.MaxConnections, QueueConnections: given.QueueConnections, IdleTimeout: given.IdleTimeout,
	}
}

func relayLogin(p process) (relay.Login, error) {
	switch login, err := clientLogin(p); {
	case login == nil:
		return relay.Login{}, err
	case login.Text:
		return relay.Login{Protocol: relay.Text, Check: login.Admits}, err
	default:
		return relay.Login{Protocol: relay.SASL, Check: login.Admits}, err
	}
}

// steeredRelay is a relay.Relay as an ownership.Relay.
type steeredRelay struct {
	*relay.Relay
	directory *peer.Directory
	memcached transfer.Server

	mutex       sync.Mutex
	owns, held  bool
	state       *holdings.State
	nextBackend *relay.Backend
	// links are the routers', by name.
	links map[string]*routerLink
}

func (s *steeredRelay) Own(state *holdings.State) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.state = state; !s.owns {
		s.owns = true
		s.steer(relay.Memcached(s.memcached.Dial))
	}
	s.EndTerms()
}

func (s *steeredRelay) Disown(via netip.Addr) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.owns, s.state = false, nil
	s.EndTerms()
	if !via.IsValid() {
		s.steer(nil)
		return
	}
	s.steer(relay.Successor(func(ctx context.Context) (net.Conn, error) {
		from := role.Status{Pod: s.directory.IP(), Phase: role.Standby}
		conn, _, err := s.directory.CallOwnerVia(ctx, via, peer.Hello{Purpose: peer.ToForward, From: from})
		if err != nil {
			return nil, err
		}
		return conn.Stream(), nil
	}))
}

// steer waits for the end of a hold, since Release would bring that about.
func (s *steeredRelay) steer(backend *relay.Backend) {
	if s.nextBackend = backend; !s.held {
		s.Release(backend)
	}
}

func (s *steeredRelay) Hold() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.held = true
	s.Relay.Hold()
}

func (s *steeredRelay) Resume() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.held = false
	s.Release(s.nextBackend)
}

func (s *steeredRelay) Settle(ctx context.Context) error { return s.AwaitChanges(ctx) }
func (s *steeredRelay) Forward(conn net.Conn)            { s.ServeForwarded(conn) }

func (s *steeredRelay) Follow(ctx context.Context, pace relay.Pace, only func([]byte) bool) (steps.ChangeLog, error) {
	if err := s.StartNotingOnly(ctx, pace, only); err != nil {
		s.StopNoting()
		return nil, err
	}
	return notedKeys{s.Relay}, nil
}

type notedKeys struct{ *relay.Relay }

func (n notedKeys) Close() { n.StopNoting() }

func (n notedKeys) Take(ctx context.Context, pace relay.Pace) (relay.Changes, error) {
	return n.TakeNoted(ctx, pace)
}

func (s *steeredRelay) Route(call *peer.Call, answer peer.Answer) {
	defer s.replaceLink(call.Link, call.Conn)()
	s.mutex.Lock()
	state, terms := s.state, s.Terms()
	s.mutex.Unlock()
	if state != nil {
		ctx, cancel := context.WithTimeout(context.Background(), s.memcached.Stall)
		var err error
		if answer.MaxItemBytes, err = s.memcached.MaxItemBytes(ctx); err == nil {
			answer.Swallows, err = s.SwallowsDisputed()
		}
		answer.State, answer.Accepted = state, err == nil
		cancel()
	}
	if call.Reply(answer) == nil && answer.Accepted {
		s.ServeRouter(call.Conn.Stream(), terms, call.Binary)
	}
}

type routerLink struct {
	conn  *peer.Conn
	ended chan struct{}
}

// replaceLink ends a link that its router has given up, so that no command on that lands after one on the new.
func (s *steeredRelay) replaceLink(name string, conn *peer.Conn) (ended func()) {
	own := &routerLink{conn: conn, ended: make(chan struct{})}
	s.mutex.Lock()
	last := s.links[name]
	s.links[name] = own
	s.mutex.Unlock()
	if last != nil {
		last.conn.Cut()
		<-last.ended
	}
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if close(own.ended); s.links[name] == own {
			delete(s.links, name)
		}
	}
}
