package router

import (
	"bytes"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

var endOfValues = []byte(protocol.EndOfValues)

// deliver writes the replies that are next, and reports whether there were any.
func (s *session) deliver() (progressed bool) {
	for len(s.jobs) > 0 {
		j := s.jobs[0]
		switch {
		case j.kind == replyJob:
			s.write(j.request)
		case j.kind == tourJob || len(j.calls) == 0 || j.isFlying():
			return progressed
		case j.kind == singleJob && j.calls[0].isRefused():
			return progressed
		case j.kind == singleJob:
			s.deliverSingle(j, j.calls[0])
		case !s.deliverBatch(j):
			return progressed || len(j.calls) == 0
		}
		s.popJob()
		s.activeAt, s.repliedAt, progressed = s.now(), s.now(), true
	}
	return progressed
}

func (s *session) write(reply []byte) {
	if !s.hungUp() {
		s.conn.Write(reply)
	}
}

// give is write for a buffer of the pool.
func (s *session) give(reply []byte) {
	if s.hungUp() {
		s.core.loop.Put(reply)
	} else {
		s.conn.Give(reply)
	}
}

func (s *session) deliverSingle(j *job, c *call) {
	isBinary := j.flags.Has(link.Binary)
	s.sample(j)
	switch {
	case c.status == link.Done:
		s.unblock()
		if j.repeated {
			protocol.Rewin(j.request, c.reply)
		}
		if j.echo == nil {
			s.give(s.takeReply(c))
		} else {
			s.write(protocol.WithFlag(c.reply, j.echo))
		}
	case !s.fail(j, c.status), j.mute:
	case j.flags.Has(link.Change) && c.status != link.Empty:
		s.write(protocol.Failure(isBinary, j.request))
	default:
		s.write(protocol.WithFlag(protocol.Absent(isBinary, j.request), j.echo))
	}
}

// fail reports whether to answer for a shard that has not: with a miss for a read, and for a change with an error,
// unless the shard is known to be empty. Where clients do the hashing, the connection ends instead, as with a memcached
// that is down, and the next may reach a pod that serves.
func (s *session) fail(j *job, status link.Status) (answer bool) {
	change := j.flags.Has(link.Change)
	s.delayed = s.delayed || status == link.Lost
	if change {
		s.core.failedChanges++
	} else {
		s.core.failedReads++
	}
	switch ends := s.ownOnly && (s.released == nil || change); {
	case j.quiet && (ends || !j.amended && status != link.Empty), ends && status != link.Lost:
		if !s.resets {
			s.core.undelivered++
		}
		s.reset()
	case ends:
		s.hangUp()
	default:
		return true
	}
	return false
}

// deliverBatch writes the hits in the order of their keys, up to one that has to be asked for again. It reports whether
// that ends the get.
func (s *session) deliverBatch(j *job) (ended bool) {
	s.sample(j)
	if c := j.calls[0]; len(j.calls) == 1 && c.status == link.Done && bytes.HasSuffix(c.reply, endOfValues) {
		reply := s.takeReply(c)
		if ended = j.batchIsLast(); !ended {
			reply = reply[:len(reply)-len(endOfValues)]
		}
		s.give(reply)
		s.endBatch(j, len(j.batch))
		return ended
	}
	for i, k := range j.batch {
		c := k.call
		if c.status.Failed() {
			if s.fail(j, c.status) && (!j.flags.Has(link.Change) || c.status == link.Empty) {
				continue
			}
			s.write([]byte(protocol.ShardDown))
			return true
		}
		rest := c.reply[c.read:]
		switch key, size := protocol.NextHit(rest); {
		case bytes.Equal(key, j.request[k.start:k.end]):
			s.write(rest[:size])
			c.read += size
		case key != nil:
		case c.status != link.Done:
			if i > 0 {
				s.endBatch(j, i)
			}
			return false
		case !bytes.Equal(rest, endOfValues):
			s.write(rest)
			return true
		}
	}
	if ended = j.batchIsLast(); ended {
		s.write(endOfValues)
	}
	s.endBatch(j, len(j.batch))
	return ended
}

// endBatch goes on behind so many of its keys.
func (s *session) endBatch(j *job, answered int) {
	j.cuts = 0
	if answered == len(j.batch) {
		j.needs = 0
	}
	for _, c := range j.calls {
		if c.status == link.Done || c.status == link.Cut {
			s.unblock()
		}
	}
	j.request, j.begun, j.refused, j.dropped = j.request[j.batch[answered-1].end:], true, false, false
	s.dropCalls(j)
}
