package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"os"

	"github.com/example/memcached-operator/internal/agent/exporter"
	"github.com/example/memcached-operator/internal/agent/httpserver"
	"github.com/example/memcached-operator/internal/agent/ownership"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/watchdog"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

// wireShard puts the data path in front of memcached, and lets ownership steer it.
func wireShard(p process) (command, error) {
	given := p.options.Peers
	directory, err := shardDirectory(given)
	if err != nil {
		return command{}, err
	}
	if err := watchdog.Conceal(); err != nil {
		return command{}, err
	}
	path, err := newDataPath(p, directory)
	if err != nil {
		return command{}, err
	}
	dog := watchdog.New(p.options.Memcached, path.Pulse, p.metrics)
	p.tasks.Add(dog.Run)
	pod, err := ownership.New(ownership.Options{
		Directory: directory, Relay: path, Memcached: ownMemcached(p), Flusher: path.flusher, Watchdog: dog,
		Timing: timing(given), Dir: p.dir, HasLayout: given.LayoutFile != "", Copies: given.Copies,
	}, p.metrics)
	if err != nil {
		return command{}, err
	}
	listeners, err := listenForPeers(given)
	if err != nil {
		return command{}, err
	}
	ready := pod.Ready
	if given.LayoutFile != "" {
		ready = func(ctx context.Context) bool { return path.router.Ready() && pod.Ready(ctx) }
		path.router.Share(pod.Learn)
		followLayout(p, func(layout contract.Layout) {
			pod.Learn(layout)
			path.router.Learn(layout)
		})
	}

	report := func(notice contract.Notice) contract.Report { return path.report(notice, pod.Report(notice)) }
	run := func(stop context.Context) error {
		outcome, err := pod.Run(stop, listeners...)
		if err != nil {
			return err // the sooner the agent restarts, the sooner it serves again
		}
		leaveOutcome(given.OutcomeFile, outcome)
		path.drain(0)
		dog.Leave()
		return nil
	}
	stats := exporter.Exporter{Memcached: &memcache.Kept{Address: p.options.Memcached}, OwnStats: map[string]func() int{
		// memcached sees only the relay's connections.
		"curr_connections": path.router.Connections, "rejected_connections": path.router.Refused,
		"maxconns":   func() int { return p.options.Clients.MaxConnections },
		"get_hits":   func() int { hits, _ := path.Reads(); return hits },
		"get_misses": func() int { _, misses := path.Reads(); return misses },
	}}
	answers := httpserver.Operator{Report: report, Await: pod.Await, Curve: path.curve.Read}
	return command{ready: ready, respond: func() { path.awaitLoops(); pod.Respond() }, run: run},
		cmp.Or(stats.Start(p.tasks, p.dir, p.metrics), serveOperator(p, directory, answers))
}

func ownMemcached(p process) transfer.Server {
	return transfer.Server{Socket: p.options.Memcached, Stall: timing(p.options.Peers).Stall()}
}

func shardDirectory(given contract.Peers) (*peer.Directory, error) {
	host, _ := os.Hostname()
	name, err := peer.ShardName(os.Getenv(contract.PodNamespaceVariable), cmp.Or(given.Shard, host))
	if err != nil {
		return nil, err
	}
	return newDirectory(given, name)
}

// listenForPeers opens a port for the shard's own pods and, with a layout, one for routers and other shards. They are
// served alike, and kept apart for NetworkPolicies.
func listenForPeers(given contract.Peers) ([]net.Listener, error) {
	own, err := net.Listen("tcp", given.ListenPeers)
	if err != nil || given.LayoutFile == "" {
		return []net.Listener{own}, err
	}
	others, err := net.Listen("tcp", given.ListenLinks)
	return []net.Listener{own, others}, err
}

// leaveOutcome writes it where the kubelet puts it into the pod's status.
func leaveOutcome(path string, outcome *contract.Outcome) {
	if outcome == nil {
		return
	}
	slog.Info("Leaving", "outcome", outcome)
	text, err := json.Marshal(outcome)
	if err = cmp.Or(err, os.WriteFile(path, text, 0o600)); err != nil {
		slog.Error("Could not report the outcome", "error", err)
	}
}
