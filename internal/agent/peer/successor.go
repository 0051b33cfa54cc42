package peer

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/contract"
)

// successorInterval paces the asking while an owner does not answer.
const successorInterval = 100 * time.Millisecond

var errFound = errors.New("a backup has taken over")

// HasSuccessor reports whether one of the backups now owns the shard. CallOwner then goes to that.
func (d *Directory) HasSuccessor(ctx context.Context, shard int, backups contract.Backups) bool {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	asking, ctx := errgroup.WithContext(ctx)
	for _, pod := range backups {
		asking.Go(func() error {
			if !pod.IsValid() {
				return nil
			}
			conn, answer, err := d.call(ctx, shard, pod.String(), contract.LinkPort, Hello{Purpose: ToAsk})
			if err != nil {
				return nil
			}
			conn.Cut()
			if !answer.Status.Phase.Owns() || d.IsFenced(answer) {
				return nil
			}
			d.mutex.Lock()
			defer d.mutex.Unlock()
			d.owners[shard] = pod
			return errFound
		})
	}
	return asking.Wait() != nil
}

// UntilSuccessor returns a context that ends once HasSuccessor holds, for a call that may be to an owner that is
// silent.
func (d *Directory) UntilSuccessor(shard int, backups contract.Backups) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for backups.Any() {
			select {
			case <-time.After(successorInterval):
			case <-ctx.Done():
				return
			}
			if d.HasSuccessor(ctx, shard, backups) {
				cancel()
			}
		}
	}()
	return ctx, cancel
}
