// Package agent does for memcached what it cannot do alone: it checks passwords, reloads Secrets, serves
// metrics and, with Handover, relays its clients and moves its contents. With no memcached, it is a
// cache's router. It knows nothing of Kubernetes.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
)

var errDone = errors.New("the agent's work is done")

// agent is the parts of a running agent.
type agent struct {
	options   contract.Options
	dir       sharedDir
	memcached *serverConn
	metrics   *prometheus.Registry
	// ownStats replace those of memcached that only the relay knows.
	ownStats map[string]func() int
	// tasks run until their context ends, or they fail.
	tasks []func(context.Context) error
	// lifetime returns when the agent's work is done, which with Handover is well after it was told to stop.
	lifetime func(stop context.Context) error
	ready    func(context.Context) bool
}

// Run works until stop ends and, with Handover, until the shard has moved on. It answers no probe until every
// Secret is usable, and clients are served only after that, so a fault never leaves a server open.
func Run(stop context.Context, options contract.Options) error {
	a := &agent{
		options: options, dir: sharedDir(options.SharedDir),
		memcached: &serverConn{address: options.Memcached}, metrics: prometheus.NewRegistry(),
		lifetime: func(stop context.Context) error { <-stop.Done(); return nil },
		ready:    func(context.Context) bool { return true },
	}
	defer a.memcached.close()
	parts := []func() error{a.addServerLogin, a.addCertificateFiles, a.addStorageCheck, a.addExporter, a.addHTTP}
	if options.Command == contract.Router {
		parts = []func() error{a.addRouter, a.addHTTP}
	} else if options.Command == contract.Shard {
		parts = []func() error{a.addHandover, a.addStorageCheck, a.addExporter, a.addHTTP}
	}
	for _, add := range parts {
		if err := add(); err != nil {
			return err
		}
	}

	slog.Info("Started")
	ctx, end := context.WithCancelCause(context.WithoutCancel(stop))
	go func() { end(cmp.Or(a.lifetime(stop), errDone)) }()
	var tasks sync.WaitGroup
	for _, task := range a.tasks {
		tasks.Go(func() {
			if err := task(ctx); err != nil {
				end(err)
			}
		})
	}
	tasks.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errDone) {
		return err
	}
	return nil
}

// addSocket serves a socket in the shared folder. No conversation on one is long.
func (a *agent) addSocket(name string, converse func(io.ReadWriter)) error {
	listener, err := a.dir.listen(name)
	if err != nil {
		return err
	}
	a.tasks = append(a.tasks, func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil && ctx.Err() == nil {
				return fmt.Errorf("serving %s: %w", name, err)
			} else if err == nil {
				go func() {
					defer conn.Close()
					_ = conn.SetDeadline(time.Now().Add(2 * requestTimeout))
					converse(conn)
				}()
			}
		}
		return nil
	})
	return nil
}

func everySecond(ctx context.Context, work func()) {
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		work()
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}
