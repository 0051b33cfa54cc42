// Package warm copies other servers' items into a cache. Nothing tells it of a write meanwhile, so it compares the
// servers' counters afterwards, and takes its items back if any could be stale.
package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/memcache"
)

// Source is a server to read.
type Source struct {
	Name string
	transfer.Server
}

// Target is a server to fill.
type Target struct {
	Name string
	Open func(context.Context) (*memcache.Conn, error)
}

// Job copies each source to the target in the same place, or else all to the only one.
type Job struct {
	Sources    []Source
	Targets    []Target
	AllowStale bool
	Progress   func(done, total int64)
}

// Result counts items.
type Result struct {
	Added int `json:"added"`
	// Present are those that the target had, and Refused those that it had no room for.
	Present int `json:"present"`
	Refused int `json:"refused"`
	// Ambiguous were on several sources, of which at most one was current.
	Ambiguous int `json:"ambiguous"`
	// Stale is why some may be, with AllowStale.
	Stale string `json:"stale,omitempty"`
}

// run is a Job under way.
type run struct {
	Job
	result      Result
	done, total int64
	// added has the CAS value of each item that was added, by target.
	added     []map[string]uint64
	ambiguous map[string]uint64
	// spared counts the items to be removed that had a new CAS value, as a write gives, and a move too.
	spared int
	// unsure means that a batch broke off, and some of its items may be there.
	unsure bool
}

// Run leaves nothing behind when it fails, or says that it could not.
func (j Job) Run(ctx context.Context) (Result, error) {
	r := &run{Job: j, ambiguous: map[string]uint64{}}
	watches, err := r.beginWatching(ctx)
	if err != nil {
		return Result{}, err
	}
	for i := 0; i < len(j.Sources) && err == nil; i++ {
		err = r.copy(ctx, j.Sources[i], i%len(j.Targets))
	}
	for i := 0; i < len(watches) && err == nil && r.result.Stale == ""; i++ {
		r.result.Stale, err = watches[i].changes(ctx)
	}
	if err == nil && r.result.Stale != "" && !j.AllowStale {
		err = fmt.Errorf("%s, so some items could be stale. Stop the writers first, or give --allow-stale", r.result.Stale)
	}
	if err == nil {
		if err = r.remove(ctx, 0, r.ambiguous); err == nil && r.spared > 0 && !j.AllowStale {
			err = errors.New("a key that is on several old pods has changed on the cache")
		}
	}
	if err != nil {
		return Result{}, errors.Join(err, r.takeBack(context.WithoutCancel(ctx)))
	}
	r.Progress(r.total, r.total)
	r.result.Added, r.result.Ambiguous = r.result.Added-len(r.ambiguous), len(r.ambiguous)
	return r.result, nil
}

func (r *run) beginWatching(ctx context.Context) (watches []*watch, err error) {
	for _, s := range r.Sources {
		w := &watch{name: s.Name, counters: writes, open: s.Open}
		if w.before, err = w.read(ctx); err != nil {
			return nil, fmt.Errorf("%w. The old cache must speak the text protocol. Unless it is a Memcached, it can have no "+
				"TLS and no login", err)
		}
		watches, r.total = append(watches, w), r.total+w.before.Int("curr_items")
	}
	for _, t := range r.Targets {
		w := &watch{name: t.Name, counters: invalidations, open: t.Open}
		if w.before, err = w.read(ctx); err != nil {
			return nil, err
		}
		if w.before.Int("delete_misses") > 0 && !r.AllowStale {
			return nil, fmt.Errorf("keys have already been deleted on %s, which an import could bring back. "+
				"Delete the cache and make it anew, or give --allow-stale", t.Name)
		}
		watches, r.added = append(watches, w), append(r.added, map[string]uint64{})
	}
	return watches, nil
}

func (r *run) copy(ctx context.Context, from Source, to int) error {
	target, err := r.Targets[to].Open(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Targets[to].Name, err)
	}
	defer target.Close()
	maxItemBytes, err := target.MaxItemBytes()
	if err != nil {
		return fmt.Errorf("%s: %w", r.Targets[to].Name, err)
	}
	err = from.Export(ctx, func(all []memcache.Item) error {
		// memcached would refuse these, and delete what it has under their keys.
		const headerBytes = 128
		count := len(all)
		items := slices.DeleteFunc(all, func(it memcache.Item) bool {
			return len(it.Key)+len(it.Value)+headerBytes > maxItemBytes
		})
		r.result.Refused += count - len(items)
		replies, err := target.Add(items)
		for i, reply := range replies {
			r.count(items[i].Key, reply, r.added[to])
		}
		r.done, r.unsure = r.done+int64(count), err != nil
		r.Progress(r.done, r.total)
		return err
	})
	if err != nil {
		return fmt.Errorf("copying %s to %s: %w", from.Name, r.Targets[to].Name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func (r *run) count(key string, reply memcache.Reply, added map[string]uint64) {
	switch earlier, isOurs := added[key]; {
	case isOurs:
		r.ambiguous[key] = cmp.Or(reply.CAS, earlier) // the earlier one may have been evicted
		added[key] = r.ambiguous[key]
	case reply.Status == memcache.Stored:
		added[key] = reply.CAS
		r.result.Added++
	case reply.Status == memcache.Refused:
		r.result.Refused++
	default:
		r.result.Present++
	}
}

// remove spares an item that a client has written since.
func (r *run) remove(ctx context.Context, from int, items map[string]uint64) error {
	if len(items) == 0 {
		return nil
	}
	target, err := r.Targets[from].Open(ctx)
	if err != nil {
		return err
	}
	defer target.Close()
	const atOnce = 1000
	for keys := range slices.Chunk(slices.Collect(maps.Keys(items)), atOnce) {
		_, spared, err := target.Remove(keys, items)
		r.spared += spared
		if err != nil {
			return err
		}
	}
	return nil
}

// takeBack always returns an error, which says what the cache now holds.
func (r *run) takeBack(ctx context.Context) error {
	var faults error
	r.spared = 0
	for i, items := range r.added {
		faults = errors.Join(faults, r.remove(ctx, i, items))
	}
	if faults != nil || r.unsure {
		return errors.Join(faults, errors.New("not all that was added could be taken back: flush the cache"))
	}
	if r.spared > 0 {
		return fmt.Errorf("what was added has been taken back, but for %d items that clients have written since, or that "+
			"have moved. If the cache has restarted or scaled meanwhile, flush it", r.spared)
	}
	return fmt.Errorf("the %d items that were added have been taken back", r.result.Added)
}
