package router

import (
	"bufio"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// A link breaks when its shard has owed a reply for so long, with no byte of it. That is over the longest pause.
	shardPatience = 5 * time.Second
	watchInterval = 250 * time.Millisecond
	// A router may still reach a node that the cluster has given up, so an open link looks for a fence too.
	fenceInterval = 2 * time.Second

	// A client whose unread replies hold up others on a link is reset after clientPatience with no progress, or once it
	// has held the link for longestHoldUp in all, which is before a shard in a move would reset the link. With no others,
	// it has that long to make progress, since a goodbye may be waiting.
	clientPatience = 300 * time.Millisecond
	longestHoldUp  = 2 * time.Second
	roomInterval   = 10 * time.Millisecond
)

var (
	errSilent     = errors.New("the shard has stopped answering")
	errOutOfStep  = errors.New("the shard's replies are out of step with the requests")
	errShardLeft  = errors.New("the shard has said goodbye")
	errNotInUse   = errors.New("the layout no longer has the shard")
	errFenced     = errors.New("the shard's pod is fenced")
	errNoResponse = errors.New("memcached had no memory for its replies")
)

// link carries the calls of many sessions to one shard. A no-op follows each, whose reply ends that of the call.
type link struct {
	conn         net.Conn
	binary       bool
	holdings     *holdings.State
	maxItemBytes int
	isFenced     func() bool
	// room wakes the reader.
	room chan struct{}
	// signs counts the signs of life.
	signs atomic.Uint64

	mutex sync.Mutex
	// calls are those not yet finished, of which the first are sent.
	calls []*call
	sent  int
	// backlog is the size of the rest.
	backlog         int
	closed, writing bool
	writers         sync.WaitGroup

	// These are for whoever is writing.
	out    *bufio.Writer
	unsent []*call

	// finished is the reader's count of calls, and carriedOut the shard's of requests, from its goodbye.
	finished, carriedOut uint64
}

func newLink(conn net.Conn, binary bool, answer peer.Answer) *link {
	return &link{
		conn: conn, binary: binary, holdings: answer.State, maxItemBytes: answer.MaxItemBytes,
		out: bufio.NewWriterSize(conn, protocol.BufferSize), room: make(chan struct{}, 1),
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// send finishes the call sooner or later. push must follow.
func (l *link) send(c *call) {
	l.mutex.Lock()
	closed := l.closed
	if !closed {
		l.calls, l.backlog = append(l.calls, c), l.backlog+len(c.head)+len(c.value)
	}
	l.mutex.Unlock()
	if closed {
		c.finish(turnedAway)
	}
}

// push writes the unsent calls, once those before them are answered or they fill a buffer. Most of a request's cost is
// in system calls and wake-ups, and this way a busy link shares those among many, while an idle one adds no delay.
func (l *link) push() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case l.writing || l.closed || l.backlog == 0:
	case l.backlog > protocol.BufferSize:
		// This could block until the reader has taken replies.
		l.writing = true
		l.writers.Go(func() {
			l.mutex.Lock()
			l.write()
			l.mutex.Unlock()
			l.push()
		})
	case l.sent == 0:
		l.writing = true
		l.writers.Add(1)
		l.write()
		l.writers.Done()
		if l.sent == 0 && l.backlog > 0 { // they were answered at once, while the reader could not push
			go l.push()
		}
	}
}

// write lets go of the mutex meanwhile. It leaves a failure to the reader, which may yet find a goodbye.
func (l *link) write() {
	l.unsent, l.sent, l.backlog = append(l.unsent[:0], l.calls[l.sent:]...), len(l.calls), 0
	l.mutex.Unlock()
	for _, c := range l.unsent {
		value := c.value
		_, _ = l.out.Write(c.head)
		_, _ = l.out.Write(value)
		_, _ = l.out.Write(protocol.NoopRequest(l.binary))
	}
	clear(l.unsent)
	_ = l.out.Flush()
	l.mutex.Lock()
	l.writing = false
}

// run returns when the link has ended, with no error if the shard said goodbye.
func (l *link) run(member context.Context) error {
	ctx, end := context.WithCancelCause(context.Background())
	var helpers sync.WaitGroup
	helpers.Go(func() {
		end(l.watch(ctx, member))
		// A reset, so that the kernel does not go on sending requests that have been given up.
		(&client.Conn{Net: l.conn}).Reset()
	})
	end(l.read())
	helpers.Wait()

	if err := context.Cause(ctx); !errors.Is(err, errShardLeft) {
		return err
	}
	return nil
}

// finishRest follows run, and is told whether the shard said goodbye.
func (l *link) finishRest(left bool) {
	l.mutex.Lock()
	l.closed = true
	l.mutex.Unlock()
	l.writers.Wait()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, c := range l.calls {
		switch before := 2 * (l.finished + uint64(i)); {
		case i >= l.sent, left && l.carriedOut <= before:
			c.finish(turnedAway)
		case left && i == 0 && l.carriedOut == before+1: // only its no-op was not
			c.finish(answered)
		default:
			c.finish(lost)
		}
	}
	l.calls = nil
}

// watch returns why the link must end. That of a shard which was removed does so once it is idle.
func (l *link) watch(ctx, member context.Context) error {
	var signs uint64
	fences := time.Tick(fenceInterval)
	for silence, ticks := time.Duration(0), time.Tick(watchInterval); silence < shardPatience; silence += watchInterval {
		select {
		case <-ctx.Done():
			return nil
		case <-fences:
			if l.isFenced() {
				return errFenced
			}
			<-ticks
		case <-ticks:
		}
		l.mutex.Lock()
		idle := len(l.calls) == 0
		removed := idle && member.Err() != nil
		l.closed = l.closed || removed
		l.mutex.Unlock()
		if removed {
			return errNotInUse
		}
		if now := l.signs.Load(); idle || now != signs {
			signs, silence = now, 0
		}
	}
	return errSilent
}

func (l *link) read() error {
	in, replies := bufio.NewReaderSize(l.conn, 2*protocol.BufferSize), protocol.NewReplies(l.binary, 0)
	var current *call
	for {
		data, _ := in.Peek(in.Buffered())
		piece := replies.Next(data)
		switch {
		case piece.Size == 0:
			if _, err := in.Peek(len(data) + 1); err != nil {
				return err
			}
			l.signs.Add(1)
			continue
		case piece.Goodbye:
			l.carriedOut = protocol.GoodbyeCount(data[:piece.Size])
			return errShardLeft
		case piece.Dropped:
			return errNoResponse
		case current == nil:
			if current = l.oldest(); current == nil {
				return errOutOfStep
			}
		}
		if piece.Noop {
			l.finishOldest()
			current = nil
		} else {
			l.deliver(current, data[:piece.Size])
		}
		_, _ = in.Discard(piece.Size)
	}
}

func (l *link) oldest() *call {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.sent == 0 {
		return nil
	}
	return l.calls[0]
}

func (l *link) finishOldest() {
	l.mutex.Lock()
	c := l.calls[0]
	l.calls[0], l.calls, l.sent = nil, l.calls[1:], l.sent-1
	due := l.sent == 0 && l.backlog > 0
	l.mutex.Unlock()
	l.finished++
	if c.finish(answered); due {
		l.push()
	}
}

// deliver waits for the call's session to have room, for as long as the others on the link can be asked to.
func (l *link) deliver(c *call, data []byte) {
	for !c.offer(data) {
		began, inVain := time.Now(), false
		select {
		case <-l.room:
		case <-time.After(roomInterval):
			inVain = true
		}
		c.batch.holdsUp(time.Since(began), inVain, l.othersWait(c))
		l.signs.Add(1)
	}
}

func (l *link) othersWait(c *call) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.ContainsFunc(l.calls, func(other *call) bool { return other.batch != c.batch })
}
