package agent

import (
	"context"
	"errors"
	"hash/crc32"
	"log/slog"
	"net"
	"runtime"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/flush"
	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/ownership"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// drainTime is when to reset the clients that stall a drain. It fits in what role.Deadlines.ExitBy leaves.
const drainTime = 8 * time.Second

// dataPath is a pod's router and, in a shard's pod, its relay. It is that pod's ownership.Relay.
type dataPath struct {
	*relay.Relay
	router        *router.Router
	loops         []*loop.Loop
	stopListening func()
	reconnection  router.Reconnection
	logins        *secret.Logins
	flusher       *flush.Flusher
	curve         *insight.Curve
}

func newDataPath(p process, directory *peer.Directory) (d *dataPath, err error) {
	d = &dataPath{}
	given, hasLayout := p.options.Clients, p.options.Peers.LayoutFile != ""
	options := router.Options{Clients: given, Dial: dialLink(directory, hasLayout)}
	samples := !faults.On(string(p.dir), "no-sampling")
	if samples {
		options.Top = &insight.Top{}
	}
	if d.logins, err = clientLogins(p); err != nil {
		return nil, err
	} else if d.logins != nil {
		options.JudgeLogin = d.logins.Judge
	}
	if err := checkDescriptors(given.MaxConnections); err != nil {
		return nil, err
	}
	if d.loops, err = startLoops(hasLayout); err != nil {
		return nil, err
	}
	if p.options.Command == contract.Shard {
		d.curve = insight.NewCurve(time.Now())
		if samples {
			p.tasks.AddEverySecond(func() { beginCurve(d.curve, ownMemcached(p)) })
		}
		p.metrics.MustRegister(d.curve)
		d.Relay = relay.New(d.loops, relay.Options{
			Dial:     func() (loop.Socket, int64, error) { return loop.DialUnix(p.options.Memcached) },
			Flush:    func(order relay.FlushOrder) { d.flusher.Take(order) },
			Extstore: p.options.StorageDir != "", Copies: p.options.Peers.Copies, Curve: d.curve,
			FaultsDir: string(p.dir),
		})
		if d.flusher, err = flush.New(ownMemcached(p), d.Relay, p.dir); err != nil {
			return nil, err
		}
		p.tasks.Add(d.flusher.Run)
		options.Own = &router.OwnShard{
			Number: directory.Self().Shard, Hashes: hasLayout,
			Connect: func(loop int, r link.Router) link.Relay { return d.Core(loop).Connect(r) },
		}
	}
	d.router = router.New(d.loops, options)
	d.reconnection = router.Reconnection{Router: d.router, After: p.options.Peers.Linger, Within: drainTime}
	p.metrics.MustRegister(d.router)
	d.stopListening, err = serveClients(p, d.router.Serve)
	return d, err
}

// beginCurve starts the curve, once memcached has said how it keeps its items.
func beginCurve(curve *insight.Curve, memcached transfer.Server) {
	if curve.HasBegun() {
		return
	}
	if conn, err := memcached.Open(context.Background()); err == nil {
		defer conn.Close()
		if stats, err := conn.Stats("settings", ""); err == nil {
			curve.Begin(insight.MemoryOf(stats))
		}
	}
}

// startLoops runs one for each core or, with links to other pods, for every two: the fewer links there are, the more
// requests share each of their system calls.
func startLoops(hasLinks bool) (loops []*loop.Loop, err error) {
	cores := runtime.GOMAXPROCS(0)
	count := cores
	if hasLinks {
		count /= 2
	}
	loops = make([]*loop.Loop, min(max(count, 1), contract.MaxLoops))
	// A loop keeps its share of Go's scheduler while it waits, so accepting and copying need one more.
	runtime.GOMAXPROCS(max(cores, len(loops)+1))
	for i := range loops {
		if loops[i], err = loop.Start(); err != nil {
			return nil, err
		}
	}
	return loops, nil
}

// dialLink returns how a router reaches a shard's owner. It stops waiting for one as soon as a backup has taken over.
func dialLink(directory *peer.Directory, hasLayout bool) func(router.Destination) (router.Dialled, error) {
	return func(to router.Destination) (dialled router.Dialled, err error) {
		ctx, cancel := directory.UntilSuccessor(to.Shard, to.Backups)
		defer cancel()
		hello := peer.Hello{Purpose: peer.ToRoute, Layout: to.Layout, Link: to.Link}
		conn, answer, err := directory.CallOwnerVia(ctx, to.Via, hello)
		if err != nil && hasLayout && ctx.Err() == nil {
			conn, answer, err = directory.CallOwner(ctx, to.Shard, hello)
		}
		if err != nil && directory.HasSuccessor(context.Background(), to.Shard, to.Backups) {
			conn, answer, err = directory.CallOwner(context.Background(), to.Shard, hello)
		}
		if err != nil {
			return dialled, err
		}
		if conn.Released() || !answer.Accepted {
			conn.Cut()
			return dialled, errors.New("its pod takes no link from this router")
		}
		dialled.IsFenced = func() bool { return directory.IsFenced(answer) }
		dialled.HasSuccessor = func(backups contract.Backups) bool {
			return directory.HasSuccessor(context.Background(), to.Shard, backups)
		}
		dialled.Socket, err = loop.Detach(conn.Stream())
		return dialled, err
	}
}

// awaitLoops returns once each has taken a turn.
func (d *dataPath) awaitLoops() {
	for _, l := range d.loops {
		l.Do(func() {})
	}
}

// Route is as in ownership.Relay.
func (d *dataPath) Route(call *peer.Call, answer peer.Answer) {
	at := int(crc32.ChecksumIEEE([]byte(call.Link)) % uint32(len(d.loops)))
	core := d.Core(at)
	var terms link.Terms
	d.loops[at].Do(func() { terms = core.Terms() })

	// A released router reads in the answer what today's reads in its link's terms.
	answer.Accepted = !call.Conn.Released() || terms.Owner && !terms.Down
	answer.MaxItemBytes, answer.Swallows = terms.Server.MaxItemBytes, terms.Server.Dialect.Swallows
	if call.Reply(answer) != nil || !answer.Accepted {
		return
	}
	socket, err := loop.Detach(call.Conn.Stream())
	switch {
	case err != nil:
		slog.Warn("Cannot serve a router's link", "error", err)
	case call.Conn.Released():
		d.router.ServeReleased(at, socket, router.ReleasedLink{Name: call.Link, Binary: call.Binary, Told: answer.State})
	default:
		d.loops[at].Do(func() { core.Serve(socket, call.Link) })
	}
}

// Forward is as in ownership.Relay.
func (d *dataPath) Forward(conn net.Conn) {
	if socket, err := loop.Detach(conn); err == nil {
		d.router.ServeForwarded(socket)
	}
}

// Follow is as in ownership.Relay.
func (d *dataPath) Follow(ctx context.Context, pace relay.Pace, only func([]byte) bool) (steps.ChangeLog, error) {
	return d.Relay.Follow(ctx, pace, only)
}

// Back is as in ownership.Relay.
func (d *dataPath) Back(ctx context.Context, pace relay.Pace) (ownership.ChangeFeed, error) {
	reader, err := d.Relay.Back(ctx, pace)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// report takes the operator's notice, and adds the router's part to the pod's report.
func (d *dataPath) report(notice contract.Notice, report contract.Report) contract.Report {
	if ofRouter := d.router.Report(notice.Layout); ofRouter.Layout.Valid() {
		ofRouter.Reconnected = d.reconnection.Ask(notice.Reconnect)
		report.Router = ofRouter
	}
	if d.logins != nil {
		report.Logins = d.logins.Learn(notice.Logins)
	}
	return report
}

// drain closes every connection. The clients leave over the spread, so that other routers can take them in.
func (d *dataPath) drain(spread time.Duration) {
	slog.Info("Closing connections", "open", d.router.Connections())
	d.stopListening()
	ctx, cancel := context.WithTimeout(context.Background(), spread+drainTime)
	defer cancel()
	d.router.Drain(ctx, spread)
	if d.Relay != nil {
		d.Close(ctx)
	}
}
