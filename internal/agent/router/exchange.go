package router

import (
	"bytes"
	"math"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// longDelay may be a client's timeout. A client that closes sooner may only have half-closed, and await its replies.
const longDelay = 10 * time.Millisecond

// exchange sends the batch, if there is one, and passes on its replies.
func (s *session) exchange() (err error) {
	b := s.batch
	if b == nil {
		return nil
	}
	b.send(s.router, slot{s.parser.Binary(), s.index})
	s.router.metrics.requests.Add(float64(b.used))
	w := wait{began: time.Now()}
	for i := 0; i < len(b.items) && err == nil; i++ {
		err = s.reply(&b.items[i], &w)
	}
	s.flush()
	if s.batch = nil; b.empty() {
		s.router.batches.Put(b)
	}
	return err
}

// wait bounds the time for which the commands of one batch wait for a link to a shard.
type wait struct {
	began, until time.Time
}

// forChange returns false when the time is up.
func (w *wait) forChange(t *table) bool {
	if w.until.IsZero() {
		w.until = time.Now().Add(maxWait)
	}
	select {
	case <-t.outdated:
		return time.Now().Before(w.until)
	case <-time.After(time.Until(w.until)):
		return false
	}
}

// renew is for a command that has reached its shard. One that paces its writers may turn it away many times.
func (w *wait) renew() { w.until = time.Time{} }

// reply passes on an item's reply. One that was not carried out is sent again only now, when all before it have
// finished, so that a client's commands keep their order.
func (s *session) reply(it *item, w *wait) error {
	switch {
	case it.kind == ownReply, it.kind == getEnd && !s.getFailed:
		s.write(it.head)
		return nil
	case it.kind == getEnd:
		s.getFailed = false
		return nil
	}
	r, err := turnedAway, error(nil)
	if it.call != nil {
		r, err = s.pass(it, it.call)
	}
	for r == turnedAway && err == nil {
		t := s.router.table.Load()
		l, down := s.router.find(t, it.hash, s.detour(it))
		switch {
		case s.hasGivenUp(it, w):
			return nil
		case l != nil && it.standIn && l.maxItemBytes > s.router.options.MaxItemBytes:
			r = lost
		case l != nil:
			s.router.metrics.resent.Inc()
			s.callAlone(l, it, func(c *call) { r, err = s.pass(it, c) })
			w.renew()
		}
		if r == turnedAway && (down || !w.forChange(t)) {
			r = lost
		}
	}
	if r == lost && err == nil {
		s.noteDelay(w)
		return s.fail(it)
	}
	return err
}

// hasGivenUp reports whether the client has seen a command fail, which must then not be carried out any more.
func (s *session) hasGivenUp(it *item, w *wait) bool {
	if s.noteDelay(w); s.closedInDelay && !it.quiet && it.change {
		s.flush()
		s.client.HangUp()
	}
	return !it.quiet && s.client.HungUp()
}

func (s *session) noteDelay(w *wait) {
	s.closedInDelay = s.closedInDelay || time.Since(w.began) >= longDelay && s.client.HasClosed()
}

func (s *session) detour(it *item) slot {
	if it.change {
		return slot{s.parser.Binary(), changeDetour}
	}
	return slot{s.parser.Binary(), readDetour}
}

func (s *session) callAlone(l *link, it *item, use func(*call)) {
	in := &s.batch.spare
	c := &call{batch: in, link: l, head: it.head, value: it.value}
	if it.kind == getKey {
		c.head, c.value = bytes.Join([][]byte{it.head, it.value}, []byte{' '}), lineBreak
	}
	in.pending = 1
	l.send(c)
	l.push()
	use(c)
	in.settle([]*call{c})
}

// pass passes on the part of a call's reply that is an item's. It fails if that breaks off.
func (s *session) pass(it *item, c *call) (result, error) {
	reply, r := c.peek()
	size := math.MaxInt
	if it.kind == getKey && reply != nil {
		var key []byte
		switch key, size = protocol.NextHit(reply); {
		case key == nil && string(reply[:size]) != protocol.EndOfValues:
			s.failGet(reply[:size])
			return answered, nil
		case !bytes.Equal(key, it.value):
			return answered, nil
		}
	}
	if reply == nil {
		return r, nil
	}
	reply = protocol.WithFlag(reply, it.echo)
	for reply != nil {
		part := reply[:min(size, len(reply))]
		if c.unread, size = reply[len(part):], size-len(part); !s.getFailed {
			s.write(part)
		}
		if size == 0 {
			return answered, nil
		}
		reply, r = c.peek()
	}
	if (r != answered || it.kind == getKey) && !s.client.HungUp() {
		return r, errUndelivered
	}
	return answered, nil
}

// fail answers for a shard that is down: with a miss for a read, and an error for a change.
func (s *session) fail(it *item) error {
	s.router.metrics.countFailure(it.change)
	switch {
	case it.quiet && it.change:
		return errUndelivered
	case it.kind == getKey && it.change:
		s.failGet([]byte(protocol.ShardDown))
	case it.kind == getKey:
	case it.change:
		s.write(protocol.Failure(s.parser.Binary(), it.head))
	default:
		s.write(protocol.WithFlag(protocol.Miss(s.parser.Binary(), it.head), it.echo))
	}
	return nil
}

func (s *session) failGet(line []byte) {
	if !s.getFailed {
		s.write(line)
	}
	s.getFailed = true
}

func (s *session) write(reply []byte) {
	b := s.batch
	if len(b.out)+len(reply) > protocol.BufferSize {
		s.flush()
	}
	if len(reply) >= protocol.BufferSize {
		s.send(reply)
	} else {
		b.out = append(b.out, reply...)
	}
}

func (s *session) flush() {
	if b := s.batch; len(b.out) > 0 {
		s.send(b.out)
		b.out = b.out[:0]
	}
}

func (s *session) send(replies []byte) {
	if _, err := s.client.Write(replies); err != nil {
		s.client.HangUp()
		s.batch.drop()
		s.batch.spare.drop()
	}
}
