package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/agent/handover"
	"github.com/example/memcached-operator/internal/agent/move"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/agent/shards"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

// keyOverlap covers the time that the kubelets take to give every pod a new key.
const keyOverlap = 10 * time.Minute

// addRouter makes the agent a router, with no memcached.
func (a *agent) addRouter() error {
	given := a.options.Peers
	if given.KeyFile == "" || namespace() == "" || a.options.Peers.LayoutFile == "" {
		return errors.New("a router needs --handover-key-file, POD_NAMESPACE and --layout-file")
	}
	directory := a.directory(a.options.Peers.Cache, &peer.Key{File: given.KeyFile, Overlap: keyOverlap})
	login, err := a.addRelayLogin()
	if err = errors.Join(err, directory.Key.Check(), checkDescriptors(a.options.Clients.MaxConnections)); err != nil {
		return err
	}
	links, endLinks := context.WithCancel(context.Background())
	r := router.New(links, router.Options{
		Limits: a.limits(), Login: login, MaxItemBytes: a.options.Clients.MaxItemBytes, Directory: directory,
	}, a.metrics)
	a.followLayout(r.Learn)
	stopListening, err := a.serveClients(r.Serve)
	a.ready = func(context.Context) bool { return r.Ready() }
	a.lifetime = func(stop context.Context) error {
		defer endLinks()
		<-stop.Done()
		// kube-proxy has yet to move on. The clients then leave one by one, so that the other routers can take them in.
		timing := a.timing()
		time.Sleep(timing.Linger())
		slog.Info("Closing connections")
		stopListening()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(stop), timing.Stall()+drainTime)
		defer cancel()
		r.Drain(ctx, timing.Stall())
		return nil
	}
	return errors.Join(err, a.addReports(func(notice contract.Notice) contract.Report {
		return contract.Report{Serving: r.Ready(), Router: r.Report(notice.Layout)}
	}))
}

// addMover puts a shard behind routers.
func (a *agent) addMover(options *handover.Options, clients *relay.Relay) error {
	name := options.Identity.Shard
	at := strings.LastIndex(name, "-")
	number, err := strconv.Atoi(name[at+1:])
	if err != nil || at < 1 {
		return fmt.Errorf("--layout-file needs a shard's name such as pages-0, not %q", name)
	}
	options.Names, options.Identity.Key.Overlap = options.Names.BehindRouters(), keyOverlap
	options.Mover, err = move.New(move.Options{
		Shard: number, Self: options.Self, UID: options.UID, Directory: a.directory(name[:at], options.Identity.Key),
		Memcached: transfer.Server{Socket: options.Memcached, Stall: options.Timing.Stall()},
		Timing:    options.Timing, Dir: a.options.SharedDir,
	}, clients)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", a.options.Peers.ListenLinks)
	mover := options.Mover
	a.followLayout(mover.Learn)
	a.tasks = append(a.tasks, func(ctx context.Context) error {
		mover.Run(ctx, listener)
		return nil
	})
	return err
}

func (a *agent) directory(cache string, key *peer.Key) *shards.Directory {
	return &shards.Directory{
		Cache: cache, Domain: handover.FullDomain(a.domain(), resolvConf()), Key: key, Resolver: a.resolver(),
	}
}

// followLayout reads the mounted layout now, and as the kubelet changes it.
func (a *agent) followLayout(learn func(contract.Layout)) {
	var lastFault string
	read := func() {
		var layout contract.Layout
		text, err := os.ReadFile(a.options.Peers.LayoutFile)
		if err == nil {
			err = json.Unmarshal(text, &layout)
		}
		if err == nil {
			learn(layout)
		} else if err.Error() != lastFault {
			lastFault = err.Error()
			slog.Warn("Cannot read the layout, and going by the last that is known", "error", err)
		}
	}
	read()
	a.tasks = append(a.tasks, func(ctx context.Context) error {
		everySecond(ctx, read)
		return nil
	})
}
