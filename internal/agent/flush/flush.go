// Package flush carries out flush_all for a shard, so that it leaves nothing.
//
// memcached's own can miss an item that has just been read, and a delayed one brings back what an earlier one had only
// hidden. So memcached is never given a delay, and each flush is followed by a search for what has survived it.
package flush

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/memcache"
)

const (
	stateName  = "flush.json"
	retryDelay = 100 * time.Millisecond
)

// Relay is as in package relay.
type Relay interface {
	Screen(relay.Screen)
	Retry()
	AwaitFlush(at time.Time)
	Flushed()
	Settle(context.Context) error
}

// state outlives the agent.
type state struct {
	// Due is when a delayed flush is. Told means that there has been an order of any kind.
	Due  time.Time `json:"due,omitzero"`
	Told bool      `json:"told,omitempty"`
	// Mark is set until the last flush's survivors are gone.
	Mark mark `json:"mark,omitempty"`
}

// Flusher is safe for concurrent use.
type Flusher struct {
	memcached transfer.Server
	relay     Relay
	dir       shareddir.Dir
	changed   chan struct{}

	// mutex is held for all of a flush.
	mutex  sync.Mutex
	state  state
	count  int
	search *search
}

// New resumes the saved state, if there is one. The relay must not be serving yet.
func New(memcached transfer.Server, r Relay, dir shareddir.Dir) (*Flusher, error) {
	f := &Flusher{memcached: memcached, relay: r, dir: dir, changed: make(chan struct{}, 1)}
	text, err := dir.Read(stateName)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err == nil {
		err = json.Unmarshal(text, &f.state)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir.Path(stateName), err)
	}
	f.beginSearch()
	r.AwaitFlush(f.state.Due)
	return f, nil
}

// Flush empties memcached now, or after a delay. Either replaces a flush that is pending.
func (f *Flusher) Flush(delay time.Duration) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.order(delay)
}

// Cancel takes back a flush that is pending. The contents then count as told of every flush.
func (f *Flusher) Cancel() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.await(time.Time{})
}

// Take is Flush for a relay, and does not block.
func (f *Flusher) Take(order relay.FlushOrder) {
	go func() {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if order.Inherited && f.state.Told {
			order.Done(nil)
		} else {
			order.Done(f.order(order.Delay))
		}
	}()
}

// Standing is how the flushes stand at one moment.
type Standing struct {
	// Count is of those that have been carried out.
	Count int
	// Due is when the next is, or zero.
	Due    time.Time
	search *search
}

// Standing waits for a flush that is under way.
func (f *Flusher) Standing() Standing {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return Standing{Count: f.count, Due: f.state.Due, search: f.search}
}

// Suspects is as in transfer.Survivors.
func (s Standing) Suspects(key []byte) bool { return s.search != nil && s.search.suspects(key) }

// Covers is as in transfer.Survivors.
func (s Standing) Covers(cas uint64) bool { return s.search.mark.covers(cas) }

// Run carries out each delayed flush as it falls due.
func (f *Flusher) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		var due <-chan time.Time
		if wait := f.flushIfDue(); wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-due:
		case <-f.changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// flushIfDue returns how long until it should be called again, or zero for never.
func (f *Flusher) flushIfDue() time.Duration {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if wait := time.Until(f.state.Due); f.state.Due.IsZero() || wait > 0 {
		return max(wait, 0)
	}
	if err := f.order(0); err != nil {
		slog.Warn("Could not carry out a delayed flush_all", "error", err)
		return retryDelay
	}
	return 0
}

func (f *Flusher) order(delay time.Duration) error {
	if delay > 0 {
		return f.await(time.Now().Add(delay))
	}
	if err := f.flushNow(); err != nil {
		return err
	}
	return f.await(time.Time{})
}

func (f *Flusher) await(due time.Time) error {
	f.state.Due, f.state.Told = due, true
	f.relay.AwaitFlush(f.state.Due)
	select {
	case f.changed <- struct{}{}:
	default:
	}
	return f.save()
}

// flushNow has memcached to itself, or an append could give a survivor a newer CAS value than the mark.
func (f *Flusher) flushNow() error {
	f.endSearch()
	f.relay.Screen(closed{})
	defer f.beginSearch()
	defer f.relay.Flushed()
	f.count++

	ctx, cancel := context.WithTimeout(context.Background(), f.memcached.Stall)
	defer cancel()
	if err := f.relay.Settle(ctx); err != nil {
		return err
	}
	conn, err := f.memcached.OpenBinary(ctx)
	if memcache.HasEnded(err) {
		f.state.Mark = 0
		return nil
	} else if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.FlushAll(); err != nil {
		return err
	}
	next, err := conn.NextCAS()
	f.state.Mark = mark(cmp.Or(next, math.MaxUint64))
	return err
}

func (f *Flusher) save() error {
	text, err := json.Marshal(f.state)
	if err != nil {
		return err
	}
	return f.dir.Write(stateName, text)
}

// closed is the screen that admits nothing.
type closed struct{}

func (closed) Admits([]byte) bool { return false }
