package relay

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
)

// The doubts: reasons why the noted keys may not be all that has changed.
var (
	ErrFlushed     = errors.New("a client sent flush_all")
	ErrBackendLost = errors.New("a connection to memcached broke with changes in flight")
)

const (
	// KeyWork is the work of copying a key besides its value, in bytes that take as long.
	KeyWork = 512
	// largeValue is the size from which a plain set is left to the copy's discretion, and does not slow its writer.
	largeValue = 64 << 10

	// maxNotedBytes bounds the memory of a change set: about 220,000 keys of 25 bytes.
	maxNotedBytes = 16 << 20
	// keyOverhead is what a noted key takes besides its bytes: a slot in a map that may be half empty, and rounding.
	keyOverhead = 48
	// maxReads bounds the keys of a set that were only read.
	maxReads = 2048
)

// Pace keeps writers from outrunning a copy.
type Pace struct {
	// Work is how much may be noted at full speed. After that, a change waits for the next Take, or for Wait.
	Work int
	Wait time.Duration
}

// Changes are noted keys, which may hold any byte.
type Changes struct {
	// Large are those that a plain set of a large value changed last. Keys are the others.
	Keys, Large []string
	// Work is KeyWork for each key, and the bytes that were written to Keys.
	Work int
	// Read is a sample of the keys that were read, for a backup. Mark is above that of every change so far.
	Read []string
	Mark uint64
}

// ChangeReader is one reader of the relay's change log. Each has its own keys and pace, and is for one goroutine.
type ChangeReader struct {
	relay *Relay
	set   *changeSet
}

// Follow begins to note the keys that change, or only those that a function picks: the writers of the others keep their
// pace. It returns when every change that it missed has finished, so a copy that starts then sees them. That includes a
// delayed flush_all, whose deadline memcached can tell.
func (r *Relay) Follow(ctx context.Context, pace Pace, only func(key []byte) bool) (*ChangeReader, error) {
	return r.beginReader(ctx, newChangeSet(pace, only, nil))
}

// Back is Follow for a backup. Its reader treats no value as large, and takes a flush_all for no doubt.
func (r *Relay) Back(ctx context.Context, pace Pace) (*ChangeReader, error) {
	return r.beginReader(ctx, newChangeSet(pace, nil, make(chan struct{}, 1)))
}

// Due receives when a backup has something to wait for.
func (c *ChangeReader) Due() <-chan struct{} { return c.set.due }

func (r *Relay) beginReader(ctx context.Context, first *changeSet) (*ChangeReader, error) {
	reader := &ChangeReader{relay: r}
	reader.replace(first)
	if err := r.Settle(ctx); err != nil {
		reader.Close()
		return nil, err
	}
	return reader, nil
}

func (c *ChangeReader) replace(fresh *changeSet) (mark uint64) {
	mark = c.relay.advanceQuietly(func(next *mode) {
		next.readers = slices.DeleteFunc(slices.Clone(next.readers), func(set *changeSet) bool { return set == c.set })
		if fresh != nil {
			next.readers = append(next.readers, fresh)
		}
		next.backed = slices.ContainsFunc(next.readers, (*changeSet).isForBackup)
	})
	c.set = fresh
	return mark
}

// Pressing reports whether Take is due: writers will soon be slowed, or there is a doubt.
func (c *ChangeReader) Pressing() bool { return c.set.isPressing() }

// Take returns the keys noted since Follow or the last call, once their commands have finished, and sets the pace for
// the next.
//
// An error, one of the doubts or the end of ctx, means that the copy cannot be trusted. Later calls repeat it.
func (c *ChangeReader) Take(ctx context.Context, pace Pace) (Changes, error) {
	last := c.set
	mark := c.replace(newChangeSet(pace, last.only, last.due))
	// A busy cache has a round for almost every change, so this spares those a visit to each loop where it can.
	if !last.isForBackup() || !c.relay.mode.Load().cover.Holds || c.relay.changing.Load() > 0 {
		last.raise(c.relay.Settle(ctx))
	}
	taken, doubt := last.take()
	c.set.raise(doubt)
	taken.Mark = mark
	return taken, doubt
}

// finishChange makes the backups' rounds due. Any sooner, they would only wait for it.
func (r *Relay) finishChange() {
	r.changing.Add(-1)
	for _, set := range r.mode.Load().readers {
		set.wakeOnce()
	}
}

// raise leaves every reader in doubt.
func (r *Relay) raise(doubt error) {
	for _, set := range r.mode.Load().readers {
		set.raise(doubt)
	}
}

// Close ends the noting.
func (c *ChangeReader) Close() {
	c.replace(nil)
	c.relay.Retry()
}

// changeSet is the keys that have changed since they were last taken. A key is noted before its command is passed on,
// and taken only after the command has finished.
type changeSet struct {
	pace Pace
	// only is nil, or picks the keys to note.
	only func(key []byte) bool
	// due is nil unless the reader is a backup's.
	due chan struct{}

	mutex        sync.Mutex
	keys         map[string]change
	read         []string
	woken        bool
	work, memory int
	doubt        error
}

type change struct {
	work  int32
	large bool
}

func newChangeSet(pace Pace, only func([]byte) bool, due chan struct{}) *changeSet {
	return &changeSet{pace: pace, only: only, due: due, keys: map[string]change{}}
}

func (c *changeSet) isForBackup() bool { return c.due != nil }

func (c *changeSet) wake() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

func (c *changeSet) isPressing() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.work >= c.pace.Work/2 || c.memory >= maxNotedBytes/2 || c.doubt != nil
}

func (c *changeSet) notes(key []byte) bool { return c.only == nil || c.only(key) }

func (c *changeSet) changeBy(request *link.Request) change {
	if !c.isForBackup() && request.Flags.Has(link.PlainSet) && len(request.Data) >= largeValue {
		return change{work: KeyWork, large: true}
	}
	// KeyWork covers the command's own line, so that all small changes of a key are alike.
	return change{work: int32(min(KeyWork+len(request.Data)&^(KeyWork-1), 1<<30))}
}

// admits reports whether a change may pass now. One that adds no work always may, such as that of a busy counter.
func (c *changeSet) admits(request *link.Request) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.doubt != nil || c.memory < maxNotedBytes && (c.work < c.pace.Work || request.Flags.Has(link.Waited)) {
		return true
	}
	for key := range keysOf(request) {
		if c.notes(key) && c.keys[string(key)].work < c.changeBy(request).work {
			return false
		}
	}
	return true
}

func (c *changeSet) record(request *link.Request) {
	if request.Flags.Has(link.Flush) {
		c.raise(ErrFlushed)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.doubt != nil {
		return
	}
	for key := range keysOf(request) {
		if c.notes(key) {
			c.note(key, c.changeBy(request))
		}
	}
}

func (c *changeSet) wakeOnce() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.keys) > 0 && !c.woken {
		c.woken = true
		c.wake()
	}
}

// note needs the lock.
func (c *changeSet) note(key []byte, after change) {
	before, known := c.keys[string(key)]
	if !known {
		c.memory += len(key) + keyOverhead
	}
	after.work = max(after.work, before.work)
	if after != before {
		c.keys[string(key)] = after
		c.work += int(after.work - before.work)
	}
}

func (c *changeSet) add(keys []string, bytes int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, key := range keys {
		if c.doubt == nil {
			c.note([]byte(key), change{work: int32(KeyWork + bytes/len(keys))})
		}
	}
	c.wake()
}

func (c *changeSet) addRead(key []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.isForBackup() || len(c.read) == maxReads {
		return
	}
	if c.read = append(c.read, string(key)); len(c.read) == maxReads/2 {
		c.wake()
	}
}

// raise records the first doubt, after which keys are of no use.
func (c *changeSet) raise(doubt error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if doubt == nil {
		return
	}
	c.wake()
	if c.doubt == nil && (!c.isForBackup() || !errors.Is(doubt, ErrFlushed)) {
		c.keys, c.doubt = nil, doubt
	}
}

func (c *changeSet) take() (Changes, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.doubt != nil {
		return Changes{}, c.doubt
	}
	taken := Changes{Work: c.work, Read: c.read}
	for key, change := range c.keys {
		if change.large {
			taken.Large = append(taken.Large, key)
		} else {
			taken.Keys = append(taken.Keys, key)
		}
	}
	return taken, nil
}
