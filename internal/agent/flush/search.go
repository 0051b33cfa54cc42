package flush

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// maxCleared bounds the memory for the keys that are known to be new. One that is forgotten is looked at again.
	maxCleared = 1 << 17
	keysAtOnce = 4096
)

// mark is the CAS value of an item that was stored right after a flush. memcached counts those up.
type mark uint64

// covers also holds for a value that memcached has not counted up to, as with -C or the flag E.
func (m mark) covers(cas uint64) bool { return cas <= uint64(m) || cas-uint64(m) > 1<<40 }

// search deletes a flush's survivors: each as its key is asked for, and the rest by a listing. It is the relay's screen
// until then, so no client has to wait for the listing.
type search struct {
	memcached transfer.Server
	mark      mark
	stop      context.CancelFunc
	seed      maphash.Seed
	asked     chan struct{}

	mutex   sync.Mutex
	cleared map[uint64]struct{}
	waiting map[string]struct{}
}

// beginSearch needs the lock, and lifts any other screen.
func (f *Flusher) beginSearch() {
	if f.state.Mark == 0 {
		f.relay.Screen(nil)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &search{
		memcached: f.memcached, mark: f.state.Mark, stop: stop, seed: maphash.MakeSeed(), asked: make(chan struct{}, 1),
		cleared: map[uint64]struct{}{}, waiting: map[string]struct{}{},
	}
	f.search = s
	f.relay.Screen(s)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(retryDelay) {
			if err := s.run(ctx, f.relay.Retry); err == nil || memcache.HasEnded(err) {
				f.finishSearch(s)
			} else if ctx.Err() == nil {
				slog.Warn("Could not look for what has survived a flush_all", "error", err)
			}
		}
	}()
}

func (f *Flusher) finishSearch(s *search) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.search == s {
		f.endSearch()
		f.relay.Screen(nil)
		f.state.Mark = 0
		_ = f.save() // or the next agent searches again
	}
}

func (f *Flusher) endSearch() {
	if f.search != nil {
		f.search.stop()
		f.search = nil
	}
}

// Admits has a key looked at, unless it has been.
func (s *search) Admits(key []byte) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.isCleared(key) || len(key) > memcache.MaxKeyBytes {
		return true
	}
	if len(s.waiting) < keysAtOnce {
		s.waiting[string(key)] = struct{}{}
	}
	select {
	case s.asked <- struct{}{}:
	default:
	}
	return false
}

func (s *search) suspects(key []byte) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return !s.isCleared(key)
}

func (s *search) isCleared(key []byte) bool {
	_, cleared := s.cleared[maphash.Bytes(s.seed, key)]
	return cleared
}

// run returns nil when no survivor is left.
func (s *search) run(ctx context.Context, retry func()) error {
	group, ctx := errgroup.WithContext(ctx)
	swept := make(chan struct{})
	group.Go(func() error {
		defer close(swept)
		return s.sweep(ctx)
	})
	group.Go(func() error { return s.serve(ctx, swept, retry) })
	return group.Wait()
}

// serve clears the keys that requests wait for.
func (s *search) serve(ctx context.Context, until <-chan struct{}, retry func()) error {
	conn, err := s.memcached.OpenBinary(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for {
		s.mutex.Lock()
		keys := slices.Collect(maps.Keys(s.waiting))
		s.mutex.Unlock()
		if err := s.deleteSurvivors(conn, keys); err != nil {
			return err
		}
		s.clear(keys)
		retry()
		select {
		case <-s.asked:
		case <-until:
			return nil
		}
	}
}

func (s *search) clear(keys []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.cleared) >= maxCleared {
		clear(s.cleared)
	}
	for _, key := range keys {
		s.cleared[maphash.String(s.seed, key)] = struct{}{}
		delete(s.waiting, key)
	}
}

func (s *search) deleteSurvivors(conn *memcache.Conn, keys []string) error {
	versions, err := conn.Versions(keys)
	if err != nil {
		return err
	}
	maps.DeleteFunc(versions, func(_ string, cas uint64) bool { return !s.mark.covers(cas) })
	_, _, err = conn.Remove(slices.Collect(maps.Keys(versions)), versions)
	return err
}

// sweep lists the items, once no more can come back.
func (s *search) sweep(ctx context.Context) error {
	conn, err := s.memcached.OpenBinary(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := awaitQueuedMoves(conn); err != nil {
		return err
	}
	survivors := map[string]uint64{}
	var failure error
	remove := func() bool {
		_, _, failure = conn.Remove(slices.Collect(maps.Keys(survivors)), survivors)
		clear(survivors)
		return failure == nil
	}
	err = s.memcached.List(ctx, func(e memcache.Entry) bool {
		if s.mark.covers(e.CAS) && s.suspects(e.Key) {
			survivors[string(e.Key)] = e.CAS
		}
		return len(survivors) < keysAtOnce || remove()
	})
	if errors.Is(err, transfer.ErrUnsupported) { // a memcached that is too old for Handover
		return nil
	} else if err == nil && failure == nil {
		remove()
	}
	return cmp.Or(err, failure)
}

// awaitQueuedMoves waits for memcached's upkeep. A read queues a cold item's move to the warm LRU, which dates it anew,
// flushed or not. The upkeep counts a pass as it begins it, and can need two for its queue.
func awaitQueuedMoves(conn *memcache.Conn) error {
	const passes, counter = 3, "lru_maintainer_juggles"
	first, err := conn.Stats()
	for now := first; err == nil && now[counter] != "" && now.Int(counter) < first.Int(counter)+passes; {
		time.Sleep(retryDelay)
		now, err = conn.Stats()
	}
	return err
}
