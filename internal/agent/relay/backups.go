package relay

import (
	"context"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
)

// With backups, a change's mark is the number of the mode that admits it. A reader's Take begins a new mode, and so has
// every change with a lower mark than that.

// Cover says how far the backups let the relay answer. The last one holds on after Disown.
func (r *Relay) Cover(cover role.Cover) {
	dir := r.options.FaultsDir
	if faults.On(dir, "no-lease") {
		cover.Until = time.Now().Add(time.Hour)
	}
	r.advance(func(next *mode) {
		next.cover, next.lost = cover, next.lost && cover.Backups.Any()
		next.unheld = unheld{changes: faults.On(dir, "no-held-reply"), reads: faults.On(dir, "no-held-read")}
	})
}

// unheld are the replies that a fault lets through.
type unheld struct{ changes, reads bool }

func (u unheld) covers(c *call) bool {
	if c.flags.Has(link.Change) {
		return u.changes
	}
	return u.reads
}

// TakeOver comes before Own. cas is as in memcache.NextCAS, or zero unless the pod was a backup.
func (r *Relay) TakeOver(cas uint64, now time.Time) {
	r.advance(func(next *mode) { next.takeover = takeover{cas, now} })
}

// takeover is forgotten once a higher CAS value may be that of an old item, which a move has brought.
type takeover struct {
	cas uint64
	at  time.Time
}

// Mark has every backup's reader take a round, and returns a mark that is below that round's.
func (r *Relay) Mark() uint64 {
	m := r.mode.Load()
	for _, set := range m.readers {
		set.wake()
	}
	return m.number
}

// Note is for keys that have been changed behind the relay, with so many bytes in all. It waits for room.
func (r *Relay) Note(ctx context.Context, keys []string, bytes int) error {
	for !r.tryToNote(keys, bytes) {
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// tryToNote holds the lock, since no barrier waits for it.
func (r *Relay) tryToNote(keys []string, bytes int) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	backups := slices.Clone(r.mode.Load().readers)
	backups = slices.DeleteFunc(backups, func(set *changeSet) bool { return !set.isForBackup() })
	if slices.ContainsFunc(backups, (*changeSet).isPressing) {
		return false
	}
	for _, set := range backups {
		set.add(keys, bytes)
	}
	return true
}

// marks has the mark of each key's last change. Keys that share a slot only wait for each other.
type marks struct {
	seed  maphash.Seed
	slots [1 << 14]atomic.Uint64
}

func (m *marks) raise(slot uint16, mark uint64) {
	for at := &m.slots[slot]; ; {
		if last := at.Load(); last >= mark || at.CompareAndSwap(last, mark) {
			return
		}
	}
}

// track gives a call the slots of its keys. It marks those of a change, and passes some reads on.
func (c *Core) track(fresh *call, r *link.Request) {
	marks, heat, second := &c.relay.marks, &c.relay.heat, c.relay.usage.second(c.loop.Now)
	for key := range keysOf(r) {
		hash := maphash.Bytes(marks.seed, key)
		slot := uint16(hash % uint64(len(marks.slots)))
		fresh.slots = append(fresh.slots, slot)
		if r.Flags.Has(link.Change) {
			marks.raise(slot, c.mode.number)
			heat.forget(hash)
		} else if heat.picks(hash, second) {
			for _, set := range c.mode.readers {
				set.addRead(key)
			}
		}
	}
}

// shownBy is asked once memcached has replied, since a later change may have overtaken the call on another lane.
func (m *marks) shownBy(c *call) (mark uint64) {
	for _, slot := range c.slots {
		mark = max(mark, m.slots[slot].Load())
	}
	return mark
}

// heldReply shows a change that a backup may lack.
type heldReply struct {
	link.Reply
	port *port
	mark uint64
}

// answerAfter sends a reply once the backups have the change with this mark.
func (p *port) answerAfter(mark uint64, reply link.Reply) {
	c := p.core
	switch {
	case c.mode.cover.Releases(mark):
		p.answer(reply)
	case !c.mode.terms.Owner:
		c.loop.Put(reply.Data)
		p.answer(link.Reply{ID: reply.ID, Status: link.Lost})
	default:
		c.held, p.heldBytes = append(c.held, heldReply{reply, p, mark}), p.heldBytes+len(reply.Data)
	}
}

// release sends the held replies that the new mode allows, and holds the others again.
func (c *Core) release() {
	held := c.held
	c.held, c.spareHeld = c.spareHeld[:0], nil
	for _, h := range held {
		h.port.heldBytes -= len(h.Data)
		if h.port.closed {
			c.loop.Put(h.Data)
		} else {
			h.port.answerAfter(h.mark, h.Reply)
		}
	}
	clear(held)
	c.spareHeld = held
}

// mayServe is judged by a time after the request has arrived. Whatever memcached then says was true at some moment
// before any backup took over, and while the client was waiting. So the lease need not last until the reply.
func (c *Core) mayServe() bool { return !c.mode.lost && c.mode.cover.Admits(c.loop.Now) }
