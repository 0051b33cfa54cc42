// Package relay stands before a shard's memcached, and serves only routers. It notes which keys change, so that they
// can be copied, and it turns requests away while the shard or its keys change hands.
//
// Each loop of the process has a Core, with its own connections to memcached. A Relay is what they share.
package relay

import (
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Options are a relay's settings.
type Options struct {
	// Dial connects to memcached, and does not block. listener tells one memcached from the next.
	Dial func() (_ loop.Socket, listener int64, _ error)
	// Extstore means that memcached has one.
	Extstore bool
	// Copies is as in link.Terms.
	Copies int
	// Flush takes flush_all's place, and does not block.
	Flush func(FlushOrder)
	// Curve hears of the requests.
	Curve *insight.Curve
	// FaultsDir is as in package faults.
	FaultsDir string
}

// Relay may be called from any goroutine except those of its loops.
type Relay struct {
	options Options
	cores   []*Core
	usage   *usage
	marks   marks
	heat    heat
	// changing counts the changes from before they look at the mode, until they have finished.
	changing atomic.Int64
	// heard is set whenever memcached has sent anything.
	heard atomic.Bool
	// listener names the memcached that took the last connection of any core, so that only one core finds it new.
	listener atomic.Int64

	mutex sync.Mutex // guards each change of mode
	mode  atomic.Pointer[mode]
}

// mode is what the cores are to do for a while. It never changes, but is replaced.
type mode struct {
	number uint64
	terms  link.Terms
	// offset is drawn anew each time that the pod comes by the shard, so that no earlier CAS token matches.
	offset  protocol.CASOffset
	holds   int
	closed  bool
	readers []*changeSet
	// overdue counts the cores that have waited too long for memcached.
	overdue int
	screen  Screen
	// backed means that a reader is a backup's. lost means that memcached may have ended, and a backup has the contents.
	backed, lost bool
	cover        role.Cover
	unheld       unheld
	// flushedIn is the mark of the last flush_all.
	flushedIn uint64
	news
}

// news is what routers are told besides the terms.
type news struct {
	// silent counts the lanes on which memcached has stopped answering.
	silent    int
	suspended bool
	// flushAt is when a delayed flush_all is due, and told is as in link.Terms.
	flushAt  time.Time
	told     bool
	takeover takeover
}

// New returns a relay that serves nothing until Own.
func New(loops []*loop.Loop, options Options) *Relay {
	r := &Relay{options: options, usage: newUsage(time.Now()), marks: marks{seed: maphash.MakeSeed()}}
	r.mode.Store(&mode{})
	for _, l := range loops {
		r.cores = append(r.cores, newCore(r, l))
	}
	return r
}

// Core is that of a loop, by its place among those that New was given.
func (r *Relay) Core(loop int) *Core { return r.cores[loop] }

func (r *Relay) advance(change func(next *mode)) {
	r.advanceQuietly(change)
	for _, c := range r.cores {
		c.loop.Post(c.following)
	}
}

// advanceQuietly returns the new mode's number, and wakes no core. Each takes it up before it next admits a request.
func (r *Relay) advanceQuietly(change func(next *mode)) uint64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	next := *r.mode.Load()
	next.number++
	change(&next)
	r.mode.Store(&next)
	return next.number
}

// Own has the relay serve the keys of these holdings, or any key if they are nil.
func (r *Relay) Own(held *holdings.State) {
	r.advance(func(next *mode) {
		terms, last := &next.terms, next.terms.Number
		if next.closed {
			return
		}
		if !terms.Owner {
			next.offset, next.lost = protocol.NewCASOffset(), false
			terms.Number++
		} else if !link.SameKeys(terms.Holdings, held) {
			next.takeover = takeover{}
			terms.Number++
		}
		terms.Owner, terms.Via, terms.Holdings = true, netip.Addr{}, held
		switch {
		case terms.Number == last:
		case held == nil || held.Layout.ClientsHash():
			r.options.Curve.Serve(0, false)
		default:
			r.options.Curve.Serve(held.Layout.To, held.Layout.Moving())
		}
	})
}

// Disown admits no further request, and sends routers on to another pod, if it is given one.
func (r *Relay) Disown(via netip.Addr) {
	r.advance(func(next *mode) { next.terms = link.Terms{Number: next.terms.Number + 1, Via: via} })
	r.options.Curve.Serve(0, false)
}

// Close disowns the shard for good, and returns when the routers of other pods have had their replies and left.
func (r *Relay) Close(ctx context.Context) {
	r.advance(func(next *mode) {
		next.closed, next.terms = true, link.Terms{Number: next.terms.Number + 1, Via: next.terms.Via}
	})
	const patience, interval = 2 * time.Second, 5 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	hasLinks := func(c *Core) (has bool) {
		c.loop.Do(func() { has = len(c.named) > 0 })
		return has
	}
	for _, c := range r.cores {
		for ctx.Err() == nil && hasLinks(c) {
			time.Sleep(interval)
		}
	}
}

// Suspend has routers take the shard for silent, or with false ends that.
func (r *Relay) Suspend(suspended bool) { r.advance(func(next *mode) { next.suspended = suspended }) }

// Hold makes changes wait, until Resume. Reads go on.
func (r *Relay) Hold() { r.advance(func(next *mode) { next.holds++ }) }

// Resume ends one hold. A move and a handover to a backup can each have one.
func (r *Relay) Resume() { r.advance(func(next *mode) { next.holds-- }) }

// Settle is the barrier: it returns when every request that was admitted before the call has finished.
func (r *Relay) Settle(ctx context.Context) error {
	settled := make(chan struct{}, len(r.cores))
	for _, c := range r.cores {
		c.loop.Post(func() { c.settle(func() { settled <- struct{}{} }) })
	}
	for range r.cores {
		select {
		case <-settled:
		case <-ctx.Done():
			return fmt.Errorf("waiting for commands in flight: %w", context.Cause(ctx))
		}
	}
	return nil
}

// Pulse says whether memcached has sent anything since the last call, and whether it is silent on any connection.
func (r *Relay) Pulse() (heard, silent bool) { return r.heard.Swap(false), r.mode.Load().silent > 0 }

// Reads counts the keys that clients have asked for. memcached's own counts have those of every copy too.
func (r *Relay) Reads() (hits, misses int) {
	for _, c := range r.cores {
		c.loop.Do(func() { hits, misses = hits+c.hits, misses+c.misses })
	}
	return hits, misses
}

// IdleTimes returns a transfer.IdleTimes as of this moment.
func (r *Relay) IdleTimes() func(key []byte) (seconds int64, known, inUse bool) {
	return r.usage.idleTimes(time.Now())
}

func keysOf(r *link.Request) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if r.Verb != link.Values {
			if len(r.Key) > 0 {
				yield(r.Key)
			}
			return
		}
		for key, rest := protocol.CutKey(r.Key); len(key) > 0 && yield(key); {
			key, rest = protocol.CutKey(rest)
		}
	}
}
