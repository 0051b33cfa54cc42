// Package looptest turns a loop by hand, with sockets in memory and a clock that moves only when it is told to.
package looptest

import (
	"cmp"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
)

// World is one loop, and all that it is connected to.
type World struct {
	Loop *loop.Loop
	// Others play whoever is outside the loop. Each reports whether it has done anything.
	Others []func() bool

	ends  []*End
	woken atomic.Bool
	work  []func()
	due   time.Time
}

// New returns one in which nothing happens.
func New() *World {
	w := &World{}
	w.Loop = loop.New(w, time.Now())
	return w
}

// Wake is as in loop.Driver.
func (w *World) Wake() { w.woken.Store(true) }

// Go is as in loop.Driver.
func (w *World) Go(work func()) { w.work = append(w.work, work) }

// Turn takes one, and reports whether anything has happened.
func (w *World) Turn() bool {
	busy := w.woken.Swap(false)
	w.Loop.Poll(w.Loop.Now)
	w.ends = slices.DeleteFunc(w.ends, func(e *End) bool { return e.closed })
	for _, e := range slices.Clone(w.ends) {
		if events := e.events() & e.watched; events != 0 && !e.closed {
			busy = true
			e.conn.Ready(events)
		}
	}
	w.due = w.Loop.EndTurn()
	for len(w.work) > 0 {
		work := w.work[0]
		w.work, busy = w.work[1:], true
		work()
	}
	for _, other := range w.Others {
		busy = other() || busy
	}
	return busy || slices.ContainsFunc(w.ends, func(e *End) bool { return !e.closed && e.events()&e.watched != 0 })
}

// Settle turns until nothing happens any more. It panics if that never comes.
func (w *World) Settle() {
	for turns := 0; w.Turn(); turns++ {
		if turns > 1e6 {
			panic("the loop spins")
		}
	}
}

// Advance lets time pass, and settles at each timer on the way.
func (w *World) Advance(by time.Duration) {
	end := w.Loop.Now.Add(by)
	for w.Settle(); !w.due.IsZero() && !w.due.After(end); w.Settle() {
		w.Loop.Now = w.due
	}
	w.Loop.Now = end
}

// Await runs work that waits for the loop.
func (w *World) Await(work func()) {
	var done atomic.Bool
	go func() {
		work()
		done.Store(true)
	}()
	for w.Settle(); !done.Load(); w.Settle() {
		runtime.Gosched()
	}
}

// End is one of a connection's two. It is a loop.Socket, unless the test plays it.
type End struct {
	// Stalled keeps it from being read.
	Stalled bool
	// Buffer is what it was last bound to. That does not change how much it holds.
	Buffer int

	world *World
	peer  *End
	// inbox has room for so many bytes.
	inbox               []byte
	room                int
	shut, closed, reset bool
	wroteAt, shutAt     time.Time

	conn    *loop.Conn
	watched loop.Events
}

// Pipe returns a connection that holds so many bytes each way.
func (w *World) Pipe(room int) (a, b *End) {
	a, b = &End{world: w, room: room}, &End{world: w, room: room}
	a.peer, b.peer = b, a
	return a, b
}

func (e *End) events() (events loop.Events) {
	if e.Stalled {
		return 0
	}
	if len(e.inbox) > 0 || e.peer.shut {
		events |= loop.Readable
	}
	if len(e.peer.inbox) < e.peer.room {
		events |= loop.Writable
	}
	if e.peer.shut {
		events |= loop.Closed
	}
	if e.peer.reset || e.peer.shut && e.shut {
		events |= loop.Broken
	}
	return events
}

// Watch is as in loop.Socket.
func (e *End) Watch(c *loop.Conn, events loop.Events) {
	if e.conn == nil {
		e.world.ends = append(e.world.ends, e)
	}
	e.conn, e.watched = c, events
}

// Read is as in loop.Socket.
func (e *End) Read(limit int) ([]byte, error) {
	data := e.inbox[:min(limit, len(e.inbox))]
	switch e.inbox = e.inbox[len(data):]; {
	case len(data) > 0 || !e.peer.shut:
		return data, nil
	case e.peer.reset:
		return nil, syscall.ECONNRESET
	}
	return nil, io.EOF
}

// Write is as in loop.Socket.
func (e *End) Write(blocks [][]byte) (n int, full bool, err error) {
	if e.peer.closed && len(blocks) > 0 {
		e.peer.reset = true
		return 0, false, syscall.EPIPE
	}
	for _, block := range blocks {
		fits := min(len(block), e.peer.room-len(e.peer.inbox))
		if fits > 0 {
			e.wroteAt = e.world.Loop.Now
		}
		if e.peer.inbox, n = append(e.peer.inbox, block[:fits]...), n+fits; fits < len(block) {
			return n, true, nil
		}
	}
	return n, false, nil
}

// Bound is as in loop.Socket.
func (e *End) Bound(bytes int) { e.Buffer = bytes }

// Peer is as in loop.Socket.
func (e *End) Peer() loop.Peer {
	now, other := e.world.Loop.Now, e.peer
	if other.wroteAt.IsZero() {
		return loop.Peer{Closed: other.shut}
	}
	return loop.Peer{
		Closed: other.shut, SinceData: now.Sub(other.wroteAt), SinceAny: now.Sub(cmp.Or(other.shutAt, other.wroteAt)),
	}
}

// CloseWrite is as in loop.Socket.
func (e *End) CloseWrite() { e.shut, e.shutAt = true, cmp.Or(e.shutAt, e.world.Loop.Now) }

// Close is as in loop.Socket.
func (e *End) Close(reset bool) {
	e.CloseWrite()
	e.closed, e.reset = true, reset || len(e.inbox) > 0
}

// Abandoned reports whether the other end has been closed.
func (e *End) Abandoned() bool { return e.peer.closed }
