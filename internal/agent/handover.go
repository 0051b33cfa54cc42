package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/handover"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract"
)

// drainTime is when to reset the clients that stall a drain. It fits in what role.Deadlines.ExitBy leaves.
const drainTime = 8 * time.Second

// addHandover puts the relay in front of memcached, and lets the handover steer it.
func (a *agent) addHandover() error {
	options, err := a.handoverOptions()
	if err != nil {
		return err
	}
	login, err := a.addRelayLogin()
	if err != nil {
		return err
	}
	given := a.options.Clients
	if err := checkDescriptors(given.MaxConnections); err != nil {
		return err
	}
	clients := relay.New(relay.Options{
		Limits: a.limits(), Login: login, Links: int(contract.Links(int32(given.MaxConnections))),
		Extstore: a.options.StorageDir != "",
	})
	stopListening := func() {}
	if a.options.Peers.LayoutFile != "" {
		err = a.addMover(&options, clients)
	} else {
		stopListening, err = a.serveClients(clients.Serve)
	}
	if err != nil {
		return err
	}
	pod, err := handover.NewPod(options, clients, a.metrics)
	if err != nil {
		return err
	}
	peers, err := net.Listen("tcp", a.options.Peers.ListenPeers)
	if err != nil {
		return err
	}

	// memcached sees only the relay's links.
	a.ownStats = map[string]func() int{
		"curr_connections": clients.Connections, "rejected_connections": clients.Refused,
		"maxconns": func() int { return given.MaxConnections },
	}
	a.ready = pod.Ready
	a.lifetime = func(stop context.Context) error {
		outcome, err := pod.Run(stop, peers)
		a.leaveOutcome(outcome)
		slog.Info("Closing connections", "open", clients.Connections())
		stopListening()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(stop), drainTime)
		defer cancel()
		clients.Drain(ctx)
		return err
	}
	return a.addReports(pod.Report)
}

// checkDescriptors refuses to start, as memcached does. Out of descriptors, the agent could not hand the shard over.
func checkDescriptors(connections int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	if needed := contract.RelayDescriptors(int32(connections)); uint64(needed) > limit.Cur {
		return fmt.Errorf("spec.maxConnections is %d, which needs %d open files, but the node allows %d: lower it",
			connections, needed, limit.Cur)
	}
	return nil
}

func (a *agent) handoverOptions() (handover.Options, error) {
	given := a.options.Peers
	self, err := netip.ParseAddr(os.Getenv(contract.PodIPVariable))
	if err != nil {
		return handover.Options{}, fmt.Errorf("%s must be the pod's IP: %w", contract.PodIPVariable, err)
	}
	host, _ := os.Hostname()
	shard := cmp.Or(given.Shard, host)
	if shard == "" || namespace() == "" || given.GracePeriod <= 0 {
		return handover.Options{}, errors.New("--handover-key-file needs a host name, POD_NAMESPACE and --grace-period")
	}

	return handover.Options{
		Self: self, UID: os.Getenv(contract.PodUIDVariable), Port: contract.PeerPort, Resolver: a.resolver(),
		Names:     handover.ShardNames(shard, a.domain(), resolvConf()),
		Identity:  &peer.Identity{Key: &peer.Key{File: given.KeyFile}, Shard: shard, Version: peer.Version},
		Timing:    a.timing(),
		Memcached: a.options.Memcached, RoleFile: a.dir.path("role.json"),
	}, nil
}

func namespace() string { return os.Getenv(contract.PodNamespaceVariable) }

// domain holds the cache's Services.
func (a *agent) domain() string { return namespace() + "." + a.options.Peers.ServiceDomain }

func (a *agent) timing() role.Timing {
	given := a.options.Peers
	return role.Timing{Scale: given.GracePeriod, Timeout: given.Timeout, DNSTTL: given.DNSTTL}
}

func (a *agent) resolver() *net.Resolver {
	resolver := &net.Resolver{PreferGo: true}
	if server := a.options.Peers.DNSServer; server != "" {
		resolver.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server)
		}
	}
	return resolver
}

func resolvConf() string {
	text, _ := os.ReadFile("/etc/resolv.conf") // without it the names stay short
	return string(text)
}

// leaveOutcome writes it where the kubelet puts it into the pod's status.
func (a *agent) leaveOutcome(outcome *contract.Outcome) {
	if outcome == nil {
		return
	}
	slog.Info("Leaving", "outcome", outcome)
	text, err := json.Marshal(outcome)
	if err = cmp.Or(err, os.WriteFile(a.options.Peers.OutcomeFile, text, 0o600)); err != nil {
		slog.Error("Could not report the outcome", "error", err)
	}
}
