package loop

import (
	"errors"
	"io"
	"time"
)

const (
	// Stale is how long ago a loop may have looked for events, before the kernel is asked what has happened since.
	Stale = 50 * time.Millisecond
	// maxRead is the most that one read asks for.
	maxRead = 256 << 10
	// blockBytes is the least that a Conn takes for its output, and ownBlock the size from which Give does not copy.
	blockBytes, ownBlock = 4 << 10, 4 << 10
	maxBlocksAtOnce      = 64
)

// Socket never blocks.
type Socket interface {
	// Read returns what has arrived, which lasts until the loop's next read. With TLS it may be a record over the limit.
	Read(limit int) ([]byte, error)
	// Write takes what it can. If it is full, it is called again once it is writable, even with nothing more.
	Write(blocks [][]byte) (n int, full bool, err error)
	// Watch says for which events to call the Conn's Ready. Broken is always one.
	Watch(*Conn, Events)
	// Bound limits each of its two buffers in the kernel.
	Bound(bytes int)
	// Peer asks the kernel.
	Peer() Peer
	CloseWrite()
	// Close with reset makes the other side's next write fail, where an orderly close would lose it in silence.
	Close(reset bool)
}

// Peer is what the kernel knows of the other side, however long ago this one last looked.
type Peer struct {
	Closed bool
	// SinceData and SinceAny are how long ago its last data came, and its last packet.
	SinceData, SinceAny time.Duration
}

// Events are what a socket is ready for.
type Events uint8

// The events.
const (
	Readable Events = 1 << iota
	Writable
	// Closed means that the other side sends no more, though there may be more to read.
	Closed
	Broken
)

// Handler is told what happens to a Conn. It hears nothing after it has closed that itself.
type Handler interface {
	// Received is given data that lasts only for the call.
	Received(data []byte)
	// Progressed means that output has been written or has begun to wait, or that the other side has closed.
	Progressed()
	// Ended follows the last data. After io.EOF the Conn can still be written to, and must be closed.
	Ended(error)
}

// Conn is any connection of a loop: a client's, a link, or one to memcached.
type Conn struct {
	loop    *Loop
	socket  Socket
	handler Handler

	// blocks are from the pool. Of the first, so many bytes are written.
	blocks          [][]byte
	written, unsent int

	limit         int
	watching      Events
	dirty, shared bool
	// full is set until the socket has taken all, and shut once CloseWrite has been called.
	full, writable, shut, shutDone bool
	peerClosed, ended, closed      bool
	// arrivedAt is as in ArrivedAt.
	arrivedAt time.Time
}

// Open begins to serve a socket.
func (l *Loop) Open(socket Socket, handler Handler) *Conn {
	c := &Conn{loop: l, socket: socket, handler: handler, limit: maxRead, watching: Readable | Closed | Broken}
	socket.Watch(c, c.watching)
	return c
}

// OpenShared is Open for a socket that carries many clients' requests. Those are written first in a turn, so that the
// other side works while the clients are written to.
func (l *Loop) OpenShared(socket Socket, handler Handler) *Conn {
	c := l.Open(socket, handler)
	c.shared = true
	return c
}

// Limit bounds each read. Zero stops them.
func (c *Conn) Limit(bytes int) {
	if (bytes == 0) != (c.limit == 0) {
		c.touch()
	}
	c.limit = min(bytes, maxRead)
}

// Bound limits each of the socket's two buffers.
func (c *Conn) Bound(bytes int) {
	if !c.closed {
		c.socket.Bound(bytes)
	}
}

// Try has the socket read and written in this turn, with no event.
func (c *Conn) Try() { c.loop.Soon(&Task{Run: func() { c.Ready(Readable | Writable) }}) }

// Write copies data to the output. That is dropped after CloseWrite.
func (c *Conn) Write(data []byte) {
	if c.shut || len(data) == 0 {
		return
	}
	c.unsent += len(data)
	c.touch()
	size := blockBytes
	if last := len(c.blocks) - 1; last >= 0 {
		tail := c.blocks[last]
		fits := min(len(data), cap(tail)-len(tail))
		c.blocks[last], data, size = append(tail, data[:fits]...), data[fits:], 4*blockBytes
	}
	if len(data) > 0 {
		c.blocks = append(c.blocks, append(c.loop.Get(max(size, len(data))), data...))
	}
}

// Give is Write for a buffer of the pool, which the caller gives up.
func (c *Conn) Give(buffer []byte) {
	if c.shut || len(buffer) < ownBlock {
		c.Write(buffer)
		c.loop.Put(buffer)
		return
	}
	c.blocks, c.unsent = append(c.blocks, buffer), c.unsent+len(buffer)
	c.touch()
}

// Unsent is how much output the socket has yet to take.
func (c *Conn) Unsent() int { return c.unsent }

// Held is how much memory that takes.
func (c *Conn) Held() int { return c.unsent + c.written }

// Full reports whether output is waiting for the other side to read.
func (c *Conn) Full() bool { return c.full }

// Flushed reports whether all output is on its way.
func (c *Conn) Flushed() bool { return c.unsent == 0 && !c.full }

// PeerClosed sees the end of the other side's stream, also behind data that is yet to be read.
func (c *Conn) PeerClosed() bool { return c.peerClosed }

// Peer takes a system call, and brings PeerClosed up to date.
func (c *Conn) Peer() Peer {
	if c.closed {
		return Peer{Closed: true}
	}
	peer := c.socket.Peer()
	if peer.Closed && !c.peerClosed {
		c.Ready(Closed)
	}
	return peer
}

// CloseWrite half-closes the connection, behind its output.
func (c *Conn) CloseWrite() {
	c.shut = true
	c.touch()
}

// Close drops any output.
func (c *Conn) Close() { c.close(false) }

// Reset is Close, in a way that the other side notices when it next writes.
func (c *Conn) Reset() { c.close(true) }

func (c *Conn) close(reset bool) {
	if c.closed {
		return
	}
	c.consume(c.unsent)
	c.closed, c.shut, c.peerClosed, c.full = true, true, true, false
	c.socket.Close(reset)
}

// Ready is for the driver.
func (c *Conn) Ready(events Events) {
	if c.closed {
		return
	}
	if events&Broken != 0 {
		c.fail(io.ErrClosedPipe)
		return
	}
	if events&Writable != 0 {
		c.writable = true
		c.touch()
	}
	if events&Closed != 0 && !c.peerClosed {
		c.peerClosed = true
		c.touch()
		c.handler.Progressed()
	}
	if events&Readable != 0 && c.limit > 0 && !c.ended && !c.closed {
		c.read()
	}
}

// ArrivedAt is about when the data of the last read had come, also if the process was stopped meanwhile.
func (c *Conn) ArrivedAt() time.Time { return c.arrivedAt }

func (c *Conn) read() {
	// The kernel must be asked first, since a read makes room for newer data.
	var waited time.Duration
	if !c.shared && (c.arrivedAt.IsZero() || c.loop.Now.Sub(c.loop.polledBefore) > Stale) {
		waited = c.socket.Peer().SinceData
	}
	data, err := c.socket.Read(c.limit)
	if len(data) > 0 {
		c.arrivedAt = c.loop.Now.Add(-waited)
		c.handler.Received(data)
	}
	switch {
	case err == nil || c.closed:
	case errors.Is(err, io.EOF):
		c.ended, c.peerClosed = true, true
		c.touch()
		c.handler.Ended(io.EOF)
	default:
		c.close(true)
		c.handler.Ended(err)
	}
}

// fail first passes on what had arrived, which the socket's buffer bounds.
func (c *Conn) fail(cause error) {
	for !c.ended && !c.closed {
		data, err := c.socket.Read(maxRead)
		c.ended = err != nil || len(data) == 0
		if len(data) > 0 {
			c.handler.Received(data)
		}
	}
	if !c.closed {
		c.close(false)
		c.handler.Ended(cause)
	}
}

func (c *Conn) touch() {
	if !c.dirty {
		c.dirty, c.loop.dirty = true, append(c.loop.dirty, c)
	}
}

func (c *Conn) flush() {
	if !c.closed && (c.writable || !c.full && c.unsent > 0) {
		c.writable = false
		c.write()
	}
	if c.closed {
		return
	}
	if c.shut && !c.shutDone && c.Flushed() {
		c.shutDone = true
		c.socket.CloseWrite()
	}
	wanted := Broken
	if c.limit > 0 && !c.ended {
		wanted |= Readable
	}
	if !c.peerClosed {
		wanted |= Closed
	}
	if c.full {
		wanted |= Writable
	}
	if wanted != c.watching {
		c.watching = wanted
		c.socket.Watch(c, wanted)
	}
}

func (c *Conn) write() {
	blocks := c.blocks[:min(len(c.blocks), maxBlocksAtOnce)]
	var first []byte
	if len(blocks) > 0 {
		first, blocks[0] = blocks[0], blocks[0][c.written:]
	}
	n, full, err := c.socket.Write(blocks)
	if len(blocks) > 0 {
		blocks[0] = first
	}
	if err != nil {
		c.fail(err)
		return
	}
	// What is left waits for the next turn even if the socket has room, so that no connection keeps the others waiting.
	c.consume(n)
	wasFull := c.full
	c.full = full || c.unsent > 0
	if n > 0 || !full || !wasFull {
		c.handler.Progressed()
	}
}

func (c *Conn) consume(n int) {
	c.written, c.unsent = c.written+n, c.unsent-n
	done := 0
	for ; done < len(c.blocks) && c.written >= len(c.blocks[done]); done++ {
		c.written -= len(c.blocks[done])
		c.loop.Put(c.blocks[done])
	}
	kept := copy(c.blocks, c.blocks[done:])
	clear(c.blocks[kept:])
	c.blocks = c.blocks[:kept]
}
