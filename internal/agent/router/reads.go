package router

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// A session asks at once for as many keys as are likely to bring windowBytes, and for no more than maxBatch of a get.
	windowBytes, maxBatch = 512 << 10, 256
	// A relay cuts bulk reads short beyond twice their likely size, or beyond leastRoom.
	leastRoom = 256 << 10
	// maxUncut bounds a session's reads that a relay cannot cut short.
	maxUncut = 16
	// These keep each line well within what memcached takes in parts.
	getLineBytes, gatLineBytes = 8 << 10, 1 << 10
	// clientReplyBytes is how much a session may hold, and still take another reply.
	clientReplyBytes = 4 << 20
)

func (s *session) itemBytesOf(j *job) int { return max(s.itemBytes, j.needs) }

// window is how many keys to ask for now.
func (s *session) window(j *job) int {
	fit := (windowBytes - s.expected) / max(s.itemBytesOf(j), 1)
	switch {
	case s.isBehind(), j != s.jobs[0] && s.waiting >= windowBytes:
		return 0
	case j.dropped:
		return 1
	case s.reads == 0:
		return max(fit, 1)
	}
	return fit
}

// prepareRead says how a read of up to so many keys goes, if it can go now, and sets any memory aside for it.
func (s *session) prepareRead(j *job, keys int) (flags link.Flags, reserved int, ok bool) {
	if keys < 1 {
		s.waitForClient()
		return 0, 0, false
	}
	// One with room for any reply is never repeated, and so can go among the client's writes with no wait between them.
	// But a failover would turn it into a miss.
	if keys == 1 && !s.core.isBacked && s.lastWrite > s.delivered && s.sentRead <= s.delivered && s.reads < maxUncut {
		largest := s.core.router.options.MaxItemBytes + protocol.BufferSize
		if s.replies.raise(s.heldReplies()+largest, half) {
			return 0, largest, true
		}
	}
	if flags, ok = s.repeatable(j, keys); !ok || !j.dropped {
		return flags, 0, ok
	}
	reserved = s.itemBytesOf(j)
	if quarters, line := roomFor(reserved); !s.replies.raise(s.heldReplies()+reserved, quarters) {
		s.waitForClient()
		s.lacks[line] = true
		return 0, 0, false
	}
	return flags, reserved, true
}

// waitForClient keeps the time that clients take to read from counting as a wait for a shard.
func (s *session) waitForClient() { s.blockedAt, s.unlinkedAt = time.Time{}, time.Time{} }

// repeatable keeps a session's reads in their order. A relay has one lane for bulk reads and another for the rest, so a
// session uses only one at a time.
func (s *session) repeatable(j *job, keys int) (flags link.Flags, ok bool) {
	bulk, touches := s.bulk, j.flags.Has(link.Change)
	if s.flying == 0 {
		bulk = !touches && (keys > 1 || j != s.jobs[len(s.jobs)-1] && s.window(j) > 1)
	}
	switch {
	case s.sentWrite > s.delivered, bulk && touches:
		return 0, false
	case bulk:
		return link.Repeatable | link.Bulk, true
	}
	return link.Repeatable, s.reads+keys <= maxUncut && (keys == 1 || touches)
}

// roomFor says how much of the budget a reply may fill, and where it waits. The last quarter is for small ones.
func roomFor(bytes int) (quarters int, waitsIn line) {
	if bytes > leastRoom {
		return most, forLargeReplies
	}
	return all, forSmallReplies
}

// admits reports whether there is room for a reply, and keeps that.
func (s *session) admits(c *call, size int) bool {
	if size <= c.reserved {
		return true
	}
	held, repeatable := s.heldReplies()-c.reserved, c.request.Flags.Has(link.Repeatable)
	if quarters, _ := roomFor(size); repeatable && (held > clientReplyBytes || !s.replies.raise(held+size, quarters)) {
		c.job.dropped = true
		return false
	}
	s.reserved, c.reserved = s.reserved+size-c.reserved, size
	return true
}

// startGet asks for the next of its keys. Those of one shard share a call.
func (s *session) startGet(j *job) bool {
	keys, lineBytes := min(s.window(j), maxBatch), getLineBytes
	if j.flags.Has(link.Change) {
		keys, lineBytes = min(keys, maxUncut), gatLineBytes
	}
	key, rest := protocol.CutKey(j.request)
	if len(key) == 0 {
		j.kind, j.request = replyJob, endOfValues
		return true
	}
	if second, _ := protocol.CutKey(rest); len(second) == 0 {
		keys = min(keys, 1)
	}
	flags, reserved, ok := s.prepareRead(j, keys)
	for ; ok && len(key) > 0 && len(j.batch) < keys && lineBytes > 0; key, rest = protocol.CutKey(rest) {
		var l *shardLink
		if l, ok = s.route(j, key); !ok {
			break
		}
		at := slices.IndexFunc(j.calls, func(c *call) bool { return c.link == l })
		if at < 0 {
			at = len(j.calls)
			s.newCall(j, l, link.Values, flags).keys = s.core.loop.Get(min(len(j.request)+1, getLineBytes/4))
		}
		c, end := j.calls[at], len(j.request)-len(rest)
		c.keys, c.keyCount = append(append(s.core.loop.Grow(c.keys, 1+len(key)), ' '), key...), c.keyCount+1
		j.batch, lineBytes = append(j.batch, batchKey{int32(end - len(key)), int32(end), c}), lineBytes-len(key)-1
	}
	if len(j.calls) == 0 {
		return false
	}
	s.noteSent(j)
	for _, c := range j.calls {
		c.request.Data, c.request.Key, c.reserved = j.key, c.keys, reserved
		s.send(c)
	}
	return j.batchIsLast()
}

func (j *job) batchIsLast() bool {
	key, _ := protocol.CutKey(j.request[j.batch[len(j.batch)-1].end:])
	return len(key) == 0
}
