// Package purge deletes the keys with a prefix from a cache that goes on serving, scaling and failing over.
//
// What the cache serves is not all that it has: a backup, a successor or a taker may keep a key that the owner has
// evicted, and serve it later. So each pod's own memcached is listed. The deletes are those of any client, and so reach
// the key wherever it is by then, and all its copies.
package purge

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

const (
	keysAtOnce = 500
	// So many failures in a row, with no change of the pods, outlast a failover.
	mostFailures = 8
	retryDelay   = 2 * time.Second
)

// Pod is one that may have items.
type Pod struct {
	Name string
	// List visits those that have the prefix, until that returns false.
	List func(ctx context.Context, visit func(memcache.Entry) bool) error
	// Connect leads to where a client would send their keys.
	Connect func(context.Context) (*memcache.Conn, error)
}

// Placement is where a cache's items are at one moment.
type Placement struct {
	Pods []Pod
	// Version changes whenever items may have begun to pass from one pod to another. AtRest means that none are passing.
	Version string
	AtRest  bool
}

// Run returns once no key is left that had the prefix when it began. It counts those that it has deleted.
//
// A key that passes between two pods can be missed on both. So unless the cache is at rest, it takes two passes within
// one Version: the second finds the key where it has gone.
func Run(ctx context.Context, look func(context.Context) (Placement, error)) (deleted int, err error) {
	now, err := look(ctx)
	for whole, failures := 0, 0; err == nil; {
		last := now
		count, failure := pass(ctx, last.Pods)
		deleted += count
		if failure != nil {
			select {
			case <-time.After(retryDelay):
			case <-ctx.Done():
			}
		}
		switch now, err = look(ctx); {
		case err != nil:
		case now.Version != last.Version:
			whole, failures = 0, 0
		case failure != nil:
			failures++
			if failures == mostFailures {
				return deleted, failure
			}
		case last.AtRest && now.AtRest, whole == 1:
			return deleted, nil
		default:
			whole++
		}
	}
	return deleted, err
}

// pass goes on past a pod that fails.
func pass(ctx context.Context, pods []Pod) (deleted int, failure error) {
	for _, pod := range pods {
		count, err := purge(ctx, pod)
		deleted += count
		if err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", pod.Name, err)
		}
	}
	return deleted, failure
}

func purge(ctx context.Context, pod Pod) (deleted int, _ error) {
	cache, err := pod.Connect(ctx)
	if err != nil {
		return 0, err
	}
	defer cache.Close()
	var keys []string
	var failure error
	remove := func() {
		var count int
		count, _, failure = cache.Remove(keys, nil)
		deleted, keys = deleted+count, keys[:0]
	}
	err = pod.List(ctx, func(e memcache.Entry) bool {
		keys = append(keys, string(e.Key))
		if len(keys) == keysAtOnce {
			remove()
		}
		return failure == nil
	})
	if len(keys) > 0 {
		remove()
	}
	return deleted, cmp.Or(failure, err)
}
