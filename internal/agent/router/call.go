package router

import (
	"bytes"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// From streamBytes on, a batch's replies are passed on as they come. Until then its session is woken only once.
	streamBytes = 64 << 10
	smallArena  = 1 << 10
)

// result is what became of a call.
type result uint8

const (
	pending result = iota
	answered
	// turnedAway was not carried out.
	turnedAway
	// lost may have been.
	lost
)

// call is one request to one shard, and its reply.
type call struct {
	batch       *inbox
	link        *link
	head, value []byte

	// The inbox's mutex guards these. The first chunks have been taken.
	result result
	chunks []chunk
	taken  int

	// unread is what its session has yet to pass on of the chunk last taken.
	unread []byte
}

// chunk is a part of a reply. It never ends within a line.
type chunk struct {
	data     []byte
	borrowed bool
}

// inbox is where the links leave the replies to one batch.
type inbox struct {
	router *Router
	wake   chan struct{}

	mutex  sync.Mutex
	client *client.Conn
	// pending counts the calls that are not finished, and wanted is the one that the session waits for.
	pending int
	wanted  *call
	// arena holds replies for as long as they fit. After that, memory is borrowed from the router.
	arena    []byte
	loan     loan
	received int
	// dropping means that the client gets no more replies.
	dropping bool
	heldUp   time.Duration
}

// offer fails if there is no room. The call that the session waits for always has room for one chunk.
func (c *call) offer(data []byte) bool {
	in := c.batch
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(data) > cap(in.arena)-len(in.arena) && cap(in.arena) == smallArena {
		in.arena = make([]byte, 0, protocol.BufferSize)
	}
	switch start := len(in.arena); {
	case in.dropping:
		return true
	case len(data) <= cap(in.arena)-start:
		in.arena = append(in.arena, data...)
		c.chunks = append(c.chunks, chunk{data: in.arena[start:]})
	case in.borrow(len(data)):
		c.chunks = append(c.chunks, chunk{data: bytes.Clone(data), borrowed: true})
	case in.wanted == c && c.taken == len(c.chunks):
		c.chunks = append(c.chunks, chunk{data: bytes.Clone(data)})
	default:
		in.received = max(in.received, streamBytes)
		signal(in.wake)
		return false
	}
	if in.received += len(data); in.received >= streamBytes {
		signal(in.wake)
	}
	return true
}

func (c *call) finish(r result) {
	in := c.batch
	in.mutex.Lock()
	defer in.mutex.Unlock()
	c.result = r
	if in.pending--; in.pending == 0 || in.received >= streamBytes {
		signal(in.wake)
	}
}

// peek waits for more of the reply. It returns nothing at the end, or once the call is lost, and then the result.
func (c *call) peek() ([]byte, result) {
	if len(c.unread) > 0 {
		return c.unread, pending
	}
	in := c.batch
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if c.taken > 0 {
		in.release(&c.chunks[c.taken-1])
	}
	for c.result == pending && c.taken == len(c.chunks) {
		in.wanted = c
		signal(c.link.room)
		in.await()
	}
	if c.result == lost || c.taken == len(c.chunks) {
		return nil, c.result
	}
	c.unread, in.wanted = c.chunks[c.taken].data, nil
	c.taken++
	return c.unread, pending
}

// await lets go of the mutex meanwhile.
func (in *inbox) await() {
	in.mutex.Unlock()
	<-in.wake
	in.mutex.Lock()
}

func (in *inbox) release(c *chunk) {
	if c.borrowed {
		in.repay(len(c.data))
	}
	*c = chunk{}
}

// holdsUp notes that a link has waited for the client to make room, and resets it if that has gone on too long.
func (in *inbox) holdsUp(waited time.Duration, inVain, othersWait bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	patience := longestHoldUp
	if in.heldUp += waited; othersWait {
		patience = clientPatience
	}
	if othersWait && in.heldUp >= longestHoldUp || inVain && in.client.Stalls(roomInterval, patience) {
		in.resetClient()
	}
}

func (in *inbox) resetClient() {
	in.dropping = true
	in.client.Reset()
	in.router.metrics.resets.WithLabelValues(resetStalled).Inc()
}

// drop has no further reply kept.
func (in *inbox) drop() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.dropping = true
}

// settle waits for the calls, which then use no memory of the session's, and gives back what they have borrowed.
func (in *inbox) settle(calls []*call) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for in.dropping = true; in.pending > 0; {
		in.await()
	}
	for _, c := range calls {
		for i := range c.chunks {
			in.release(&c.chunks[i])
		}
		*c = call{batch: in, head: c.head[:0], chunks: c.chunks[:0]}
	}
	in.arena, in.received, in.heldUp, in.wanted, in.dropping = in.arena[:0], 0, 0, nil, false
}
