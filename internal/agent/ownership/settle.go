package ownership

import (
	"context"
	"fmt"
	"slices"

	"github.com/example/memcached-operator/internal/agent/transfer"
)

// settle keeps an old value from landing behind a wipe or a sweep: one from a change that was admitted before a
// surrender, or from a copy that was given up.
func (p *Pod) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.options.Timing.Stall())
	defer cancel()
	p.mutex.Lock()
	draining := slices.Clone(p.draining)
	p.mutex.Unlock()
	for _, drained := range draining {
		select {
		case <-drained:
		case <-ctx.Done():
			return fmt.Errorf("memcached has not worked through an earlier copy: %w", ctx.Err())
		}
	}
	return p.options.Relay.Settle(ctx)
}

func (p *Pod) closeSink(sink *transfer.Sink) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.draining = append(slices.DeleteFunc(p.draining, isClosed), sink.Close())
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
