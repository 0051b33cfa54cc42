// Package watchdog tells a memcached that hangs from one that is only busy, and ends the first.
package watchdog

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// A memcached that has answered nothing for downAfter is down, and after restartAfter it is killed.
	downAfter, restartAfter = 10 * time.Second, 30 * time.Second
	tick                    = 500 * time.Millisecond
)

// Watchdog has a connection of its own, with a question outstanding. It counts silence in ticks, and not by the clock,
// so a pod that was frozen or starved as a whole blames nobody.
type Watchdog struct {
	socket string
	// pulse is as in relay.Relay.
	pulse func() (heard, silent bool)
	kills prometheus.Counter

	answered, ended atomic.Bool
	quiet           atomic.Int64
	process         atomic.Pointer[net.UnixConn]
}

// New takes the path of memcached's socket.
func New(socket string, pulse func() (heard, silent bool), registry prometheus.Registerer) *Watchdog {
	return &Watchdog{socket: socket, pulse: pulse, kills: promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "memcached_agent_hung_restarts_total", Help: "Times that memcached was ended, since it had stopped answering.",
	})}
}

// IsDown reports whether memcached has ended, or hangs.
func (w *Watchdog) IsDown() bool { return w.ended.Load() || w.IsHung() }

// IsHung reports whether it has been silent for too long.
func (w *Watchdog) IsHung() bool { return w.Silence() >= downAfter }

// Silence is for how long it has answered nothing.
func (w *Watchdog) Silence() time.Duration { return time.Duration(w.quiet.Load()) }

// Run watches until ctx ends.
func (w *Watchdog) Run(ctx context.Context) error {
	go func() {
		for ; ctx.Err() == nil; time.Sleep(tick / 5) {
			w.ask(ctx)
		}
	}()
	for ticks := time.Tick(tick); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		if heard, silent := w.pulse(); w.count(w.answered.Swap(false) || heard, silent) {
			w.kill()
		}
	}
}

// count takes a tick, and reports whether it is time for a restart. A connection that has fallen silent shows one of
// memcached's threads to hang, whatever the others answer.
func (w *Watchdog) count(heard, silent bool) (restart bool) {
	if heard && !silent || w.ended.Load() {
		w.quiet.Store(0)
		return false
	}
	return time.Duration(w.quiet.Add(int64(tick)))%restartAfter == 0
}

// ask puts a question each tick, until its connection ends.
func (w *Watchdog) ask(ctx context.Context) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", w.socket)
	w.ended.Store(memcache.HasEnded(err))
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	w.process.Store(conn.(*net.UnixConn))
	for replies := bufio.NewReader(conn); err == nil; {
		if _, err = io.WriteString(conn, "version\r\n"); err == nil {
			_, err = replies.ReadSlice('\n')
		}
		if err == nil {
			w.answered.Store(true)
			time.Sleep(tick)
		}
	}
}

// Leave is for a pod that ends. A memcached that hangs would ignore the kubelet's SIGTERM for all of the grace period.
func (w *Watchdog) Leave() {
	if w.Silence() > 2*tick {
		w.kill()
	}
}

func (w *Watchdog) kill() {
	if err := killPeer(w.process.Load()); err != nil {
		slog.Error("memcached hangs, and cannot be restarted; delete the pod", "error", err)
		return
	}
	w.kills.Inc()
	slog.Warn("Ended memcached, which had stopped answering", "seconds", w.Silence().Seconds())
}
