// Package exporter serves memcached's stats as metrics.
package exporter

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	upstream "github.com/prometheus/memcached_exporter/pkg/exporter"

	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/memcache"
)

const statsSocket = "stats.sock"

// Exporter is for one memcached.
type Exporter struct {
	Memcached *memcache.Kept
	// OwnStats replace those of memcached that only the agent knows.
	OwnStats map[string]func() int
}

// Start gives the upstream collector a socket that leads to the kept connection. The collector cannot log in, and it
// opens a connection for each scrape and never closes it.
func (e Exporter) Start(group *tasks.Group, dir shareddir.Dir, metrics prometheus.Registerer) error {
	const perSlab = true // upstream's default
	metrics.MustRegister(upstream.New(dir.Path(statsSocket), memcache.KeptTimeout, slog.Default(), nil, perSlab))
	// This takes the connection as soon as memcached starts, and again after it has restarted.
	group.AddEverySecond(func() { _, _ = e.Memcached.Ask("version") })
	return dir.Serve(group, statsSocket, e.relayStats)
}

func (e Exporter) relayStats(collector io.ReadWriter) {
	for lines := bufio.NewScanner(collector); lines.Scan() && strings.HasPrefix(lines.Text(), "stats"); {
		reply, err := e.Memcached.Ask(strings.TrimSpace(lines.Text()))
		if err != nil {
			slog.Warn("memcached does not answer", "error", err)
			return
		}
		if _, err := collector.Write(e.withOwnStats(reply)); err != nil {
			return
		}
	}
}

func (e Exporter) withOwnStats(reply []byte) []byte {
	if len(e.OwnStats) == 0 {
		return reply
	}
	amended := make([]byte, 0, len(reply))
	for line := range bytes.Lines(reply) {
		name, _, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("STAT ")), []byte(" "))
		if value, ours := e.OwnStats[string(name)]; ours {
			line = fmt.Appendf(nil, "STAT %s %d\r\n", name, value())
		}
		amended = append(amended, line...)
	}
	return amended
}
