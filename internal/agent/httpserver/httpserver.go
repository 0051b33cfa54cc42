// Package httpserver answers the kubelet's probes, Prometheus and the operator.
package httpserver

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/contract"
)

// ServeProbes opens the port of the probes and the metrics, and has the group answer there.
func ServeProbes(
	group *tasks.Group, address string, metrics prometheus.Gatherer, ready func(context.Context) bool, respond func(),
) error {
	mux := http.NewServeMux()
	// Anyone may ask, so what they can cost is bounded.
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET "+contract.StartedPath, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok\n")
	})
	mux.HandleFunc("GET "+contract.LivePath, func(w http.ResponseWriter, _ *http.Request) {
		respond()
		_, _ = io.WriteString(w, "ok\n")
	})
	mux.HandleFunc("GET "+contract.ReadyPath, func(w http.ResponseWriter, r *http.Request) {
		if !ready(r.Context()) {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	listener, err := net.Listen("tcp", address)
	if err == nil {
		serve(group, listener, mux)
	}
	return err
}

func serve(group *tasks.Group, listener net.Listener, handler http.Handler) {
	server := &http.Server{
		// Anyone can fail a handshake, and must not fill the log with that.
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
		Handler:  handler, MaxHeaderBytes: 16 << 10, ConnState: new(newestConnections).track,
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	group.Add(func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		if err := server.Serve(listener); ctx.Err() == nil {
			return fmt.Errorf("serving HTTP: %w", err)
		}
		return nil
	})
}

// newestConnections closes the oldest when there are too many. Were the newest refused, whoever held enough
// of them could lock out the kubelet's probes.
type newestConnections struct {
	mutex sync.Mutex
	open  []net.Conn
}

func (n *newestConnections) track(conn net.Conn, state http.ConnState) {
	const most = 64
	n.mutex.Lock()
	defer n.mutex.Unlock()
	switch state {
	case http.StateNew:
		if n.open = append(n.open, conn); len(n.open) > most {
			_ = n.open[0].Close()
			n.open = n.open[1:]
		}
	case http.StateClosed:
		n.open = slices.DeleteFunc(n.open, func(other net.Conn) bool { return other == conn })
	}
}
