package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// The doubts: reasons why the noted keys may not be all that has changed.
var (
	ErrFlushed        = errors.New("a client sent flush_all")
	ErrUnknownCommand = errors.New("memcached carried out a command that the relay does not know")
	ErrBackendLost    = errors.New("a connection to memcached broke with changes in flight")
)

var errNotNoting = errors.New("the relay is not noting keys")

const (
	// KeyWork is the work of copying a key besides its value, in bytes that take as long.
	KeyWork = 512
	// largeValue is the size from which a plain set is left to the copy's discretion, and does not slow its writer.
	largeValue = 64 << 10

	// maxNotedBytes bounds the memory of a change set: about 220,000 keys of 25 bytes.
	maxNotedBytes = 16 << 20
	// keyOverhead is what a noted key takes besides its bytes: a slot in a map that may be half empty, and rounding.
	keyOverhead = 48
)

// Pace keeps writers from outrunning a copy.
type Pace struct {
	// Work is how much may be noted at full speed. After that, a change waits for the next TakeNoted, or for Wait.
	Work int
	Wait time.Duration
}

// Changes are noted keys, which may hold any byte.
type Changes struct {
	// Large are those that a plain set of a large value changed last. Keys are the others.
	Keys, Large []string
	// Work is KeyWork for each key, and the bytes that were written to Keys.
	Work int
}

// changeSet is the keys that have changed since they were last taken. A key is noted before its command is passed on,
// and taken only after the command has finished. A nil one notes nothing.
type changeSet struct {
	pace Pace
	// only is nil, or picks the keys to note.
	only func(key []byte) bool

	mu           sync.Mutex
	keys         map[string]change
	work, memory int
	doubt        error
}

type change struct {
	work  int32
	large bool
}

func newChangeSet(pace Pace, only func([]byte) bool) *changeSet {
	return &changeSet{pace: pace, only: only, keys: map[string]change{}}
}

func (c *changeSet) notes(key []byte) bool { return c.only == nil || c.only(key) }

func changeBy(request *protocol.Request) change {
	if request.PlainSet && request.Value >= largeValue {
		return change{work: KeyWork, large: true}
	}
	return change{work: int32(min(KeyWork+request.Value, 1<<30))}
}

// admits reports whether a request may pass now. One that adds no work always may, such as that of a busy counter.
func (c *changeSet) admits(request *protocol.Request, hasWaited bool) bool {
	if c == nil || request.Kind != protocol.Change {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doubt != nil || c.memory < maxNotedBytes && (c.work < c.pace.Work || hasWaited) {
		return true
	}
	for key := range request.Keys() {
		if c.notes(key) && c.keys[string(key)].work < changeBy(request).work {
			return false
		}
	}
	return true
}

func (c *changeSet) record(request *protocol.Request) {
	if request.Kind == protocol.Flush {
		c.raise(ErrFlushed)
	}
	if c == nil || request.Kind != protocol.Change {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doubt != nil {
		return
	}
	for key := range request.Keys() {
		if !c.notes(key) {
			continue
		}
		before, known := c.keys[string(key)]
		if !known {
			c.memory += len(key) + keyOverhead
		}
		after := changeBy(request)
		if after.work = max(after.work, before.work); after != before {
			c.keys[string(key)] = after
			c.work += int(after.work - before.work)
		}
	}
}

// raise records the first doubt, after which keys are of no use.
func (c *changeSet) raise(doubt error) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.doubt == nil {
		c.keys, c.doubt = nil, doubt
	}
}

func (c *changeSet) take() (Changes, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := Changes{Work: c.work}
	for key, change := range c.keys {
		if change.large {
			taken.Large = append(taken.Large, key)
		} else {
			taken.Keys = append(taken.Keys, key)
		}
	}
	c.keys = map[string]change{} // an idle session may refer to this set for long
	return taken, c.doubt
}

// StartNoting begins afresh to note the keys that change. It returns when every change that it missed has finished, so
// a copy that starts then sees them. That includes a delayed flush_all, whose deadline memcached can tell.
func (r *Relay) StartNoting(ctx context.Context, pace Pace) error {
	return r.StartNotingOnly(ctx, pace, nil)
}

// StartNotingOnly is StartNoting for some of the keys. The writers of the others keep their pace.
func (r *Relay) StartNotingOnly(ctx context.Context, pace Pace, only func(key []byte) bool) error {
	fresh := newChangeSet(pace, only)
	r.advance(func(next *mode) { next.changes = fresh })
	err := r.AwaitChanges(ctx)
	if err != nil {
		fresh.raise(err)
	}
	return err
}

// Pressing reports whether TakeNoted is due: writers will soon be slowed, or there is a doubt.
func (r *Relay) Pressing() bool {
	c := r.mode.Load().changes
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.work >= c.pace.Work/2 || c.memory >= maxNotedBytes/2 || c.doubt != nil
}

// TakeNoted returns the keys noted since StartNoting or the last call, once their commands have finished, and sets the
// pace for the next.
//
// An error, one of the doubts or the end of ctx, means that the copy cannot be trusted. Later calls repeat it.
func (r *Relay) TakeNoted(ctx context.Context, pace Pace) (Changes, error) {
	var fresh *changeSet
	last := r.advance(func(next *mode) {
		if next.changes != nil {
			fresh = newChangeSet(pace, next.changes.only)
			next.changes = fresh
		}
	})
	if last.changes == nil {
		return Changes{}, errNotNoting
	}
	if err := r.AwaitChanges(ctx); err != nil {
		last.changes.raise(err)
	}
	taken, doubt := last.changes.take()
	if doubt != nil {
		fresh.raise(doubt)
		return Changes{}, doubt
	}
	return taken, nil
}

// StopNoting forgets the noted keys, and any doubt.
func (r *Relay) StopNoting() {
	r.advance(func(next *mode) { next.changes = nil }).changes.raise(errNotNoting)
}
