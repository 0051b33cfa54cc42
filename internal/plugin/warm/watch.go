package warm

import (
	"context"
	"fmt"
	"strings"

	"github.com/example/memcached-operator/internal/memcache"
)

var (
	// Any of these outdates a copy of the server.
	writes = []string{"cmd_set", "cmd_flush", "delete_hits", "incr_hits", "decr_hits", "touch_hits"}
	// After any of these, an item that is added could undo it.
	invalidations = []string{"cmd_flush", "delete_hits", "delete_misses"}
)

// watch tells whether a server has carried out some kinds of command.
type watch struct {
	name     string
	counters []string
	open     func(context.Context) (*memcache.Conn, error)
	before   memcache.Stats
}

func (w *watch) read(ctx context.Context) (memcache.Stats, error) {
	server, err := w.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.name, err)
	}
	defer server.Close()
	stats, err := server.Stats()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.name, err)
	}
	return stats, nil
}

// changes is empty if there were none.
func (w *watch) changes(ctx context.Context) (string, error) {
	now, err := w.read(ctx)
	if err != nil {
		return "", err
	}
	started := func(stats memcache.Stats) int64 { return stats.Int("time") - stats.Int("uptime") }
	if started(now) != started(w.before) {
		return w.name + " restarted during the copy", nil
	}
	var risen []string
	for _, counter := range w.counters {
		if by := now.Int(counter) - w.before.Int(counter); by != 0 {
			risen = append(risen, fmt.Sprintf("%s %+d", counter, by))
		}
	}
	if len(risen) == 0 {
		return "", nil
	}
	return fmt.Sprintf("%s changed during the copy (%s)", w.name, strings.Join(risen, ", ")), nil
}
