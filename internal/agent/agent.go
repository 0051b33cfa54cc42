// Package agent wires the parts of its three subcommands together. It knows nothing of Kubernetes.
package agent

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/httpserver"
	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/sidecar"
	"github.com/example/memcached-operator/internal/agent/storage"
	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

// process is what every subcommand is wired into.
type process struct {
	options contract.Options
	dir     shareddir.Dir
	tasks   *tasks.Group
	metrics *prometheus.Registry
	secrets secret.Keeper
}

// command is a subcommand that has been wired.
type command struct {
	ready func(context.Context) bool
	// respond returns unless the agent hangs.
	respond func()
	// run returns when the agent's work is done, which may be well after the end of stop.
	run func(stop context.Context) error
}

// Run works until stop ends and no client needs the pod any longer. It answers no probe until every Secret is usable,
// and clients are served only after that, so a fault never leaves a server open.
func Run(stop context.Context, options contract.Options) error {
	p := process{
		options: options, dir: shareddir.Dir(options.SharedDir), tasks: &tasks.Group{}, metrics: prometheus.NewRegistry(),
	}
	p.secrets = secret.Keeper{Dir: p.dir, Tasks: p.tasks, Metrics: p.metrics}
	wire := map[contract.Command]func(process) (command, error){
		contract.Shard: wireShard, contract.Router: wireRouter, contract.Sidecar: wireSidecar,
	}[options.Command]
	c, err := wire(p)
	if err != nil {
		return err
	}
	if options.StorageDir != "" {
		p.tasks.Add(storage.Watch(options.StorageDir, p.dir, p.metrics))
	}
	if err := httpserver.ServeProbes(p.tasks, options.HTTP, p.metrics, c.ready, c.respond); err != nil {
		return err
	}
	slog.Info("Started")
	return p.tasks.Run(func() error { return c.run(stop) })
}

func wireSidecar(p process) (command, error) {
	if given := p.options.AuthProtocol; given != contract.SASL && given != contract.Text {
		return command{}, fmt.Errorf("--auth-protocol is %q; use %s or %s", given, contract.SASL, contract.Text)
	}
	return command{
		ready:   func(context.Context) bool { return true },
		respond: func() {},
		run:     func(stop context.Context) error { <-stop.Done(); return nil },
	}, sidecar.Start(p.options, p.secrets, &memcache.Kept{Address: p.options.Memcached})
}
