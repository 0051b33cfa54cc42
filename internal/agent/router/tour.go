package router

import (
	"bytes"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// busyDelay is how soon a shard is asked again for a listing, while its one crawler is at work for another.
	busyDelay = 20 * time.Millisecond
	// maxSummedBytes bounds the replies that are merged.
	maxSummedBytes = 16 << 20
)

// tour is how far a request that names no key has come. It goes alone, and to one shard after another.
type tour struct {
	scope protocol.Scope
	begun bool
	// left are the shards that have yet to answer, in this layout.
	left   []*shard
	layout contract.Layout
	// replies are those to be merged, and failure is the status of one that is missing.
	replies [][]byte
	bytes   int
	failure link.Status

	// stream is the link on which the next shard's listing is under way.
	stream *shardLink
	// lines counts those that have been listed, and opened means that the client has had the reply's first.
	lines  int
	opened bool
	// retryAt is when to ask a busy shard again.
	retryAt time.Time
	// began is when a watch did, and watched are its links.
	began   time.Time
	watched map[*shardLink]bool
}

// mayHaveMissed reports whether a flush_all must go round again, since keys may have passed behind it.
func (t *tour) mayHaveMissed(now contract.Layout) bool {
	return t.layout.Epoch != now.Epoch || t.layout.ClientsHash() != now.ClientsHash()
}

// shardsOf are those that a tour visits.
func (s *session) shardsOf(j *job) []*shard {
	if _, ofPod := protocol.ReadPodDump(j.request); ofPod && s.core.own != nil {
		return []*shard{s.core.own}
	}
	return s.shards()
}

func (s *session) shards() []*shard {
	if s.ownOnly {
		return []*shard{s.core.own}
	}
	return s.core.giversFirst()
}

// continueTour turns the job into its reply, once that is known.
func (s *session) continueTour(j *job) {
	t := j.tour
	if t.scope == protocol.Watching {
		s.continueWatch(j)
		return
	}
	if protocol.AsksForStats(j.flags.Has(link.Binary), j.request, contract.TopStats) {
		s.answerTop(j)
		return
	}
	for !j.isFlying() && !s.refused {
		if len(j.calls) > 0 {
			s.hearShard(j, j.calls[0])
			s.dropCalls(j)
		}
		if !t.begun || len(t.left) == 0 && j.writes && t.mayHaveMissed(s.core.layout) {
			*t = tour{scope: t.scope, begun: true, left: s.shardsOf(j), layout: s.core.layout}
		}
		switch {
		case j.kind != tourJob:
			return
		case s.hasGivenUp(j):
			s.hangUp()
			j.kind, j.request = replyJob, nil
			return
		case len(t.left) == 0 || s.broken && !j.writes:
			s.endTour(j)
			return
		case !s.askShard(j):
			return
		}
	}
}

// askShard fails while the tour has to wait.
func (s *session) askShard(j *job) bool {
	t, verb := j.tour, link.One
	if t.scope == protocol.Listing {
		verb = link.List
		if s.isBehind() || !s.isPast(t.retryAt) {
			return false
		}
	}
	l, ok := t.stream, true
	_, ofPod := protocol.ReadPodDump(j.request)
	switch next := t.left[0]; {
	case l != nil && l.closed:
		l = nil
	case l != nil:
		verb = link.More
	case ofPod && next == s.core.own:
		l, verb = next.local, link.ListPod
	case !s.ownOnly && (!next.isInLayout() || next.link == nil && s.core.hasNoKeysYet(next)):
		t.left = t.left[1:]
		return true
	default:
		found, down := next.reach()
		l, ok = s.await(j, found, down)
	}
	if ok {
		c := s.newCall(j, l, verb, 0)
		c.request.Data = j.request
		s.send(c)
	}
	return ok
}

func (s *session) hearShard(j *job, c *call) {
	t := j.tour
	if j.refused = c.isRefused(); j.refused && t.stream == nil {
		return
	}
	switch {
	case c.status == link.Continued:
		t.stream = c.link
		s.list(j, c.reply)
		return
	case c.status != link.Done:
		t.failure = max(t.failure, c.status, link.Down)
	case t.scope == protocol.Listing && protocol.IsBusy(c.reply) &&
		(t.retryAt.IsZero() || s.now().Sub(s.blockedAt) < linkPatience):
		s.block()
		t.stream, t.retryAt = nil, s.now().Add(busyDelay)
		return
	default:
		s.unblock()
		reply := protocol.WithPendingFlush(j.request, bytes.Clone(c.reply), t.left[0].flushAt.Sub(s.now()))
		t.replies = append(t.replies, reply)
	}
	t.stream, t.left, t.retryAt = nil, t.left[1:], time.Time{}
	if t.scope == protocol.AnyShard && c.status == link.Done ||
		t.scope == protocol.Listing && (c.status != link.Done || !protocol.EndsWell(c.reply)) {
		t.left = nil
	}
}

// list passes on the lines of a listing, but for those that are to be summed.
func (s *session) list(j *job, lines []byte) {
	t, most := j.tour, protocol.MostLines(j.request)
	if protocol.SumsPrefixes(false, j.request) {
		if t.bytes += len(lines); t.bytes <= maxSummedBytes {
			t.replies = append(t.replies, bytes.Clone(lines))
		}
		return
	}
	for line := range bytes.Lines(lines) {
		isOpening := string(line) == protocol.Begun
		if !isOpening {
			t.lines++
		}
		if isOpening && !t.opened || !isOpening && (most <= 0 || t.lines <= most) {
			s.write(line)
		}
		t.opened, j.begun = true, true
	}
}

// endTour tells of a shard that is down wherever the others' replies alone would mislead.
func (s *session) endTour(j *job) {
	t, isBinary := j.tour, j.flags.Has(link.Binary)
	var reply []byte
	switch isListing := t.scope == protocol.Listing; {
	case len(t.replies) == 0, t.failure != link.Done && (j.writes || isListing):
		if s.fail(j, max(t.failure, link.Down)) {
			reply = protocol.Failure(isBinary, j.request)
		}
	case t.bytes > maxSummedBytes:
		reply = []byte("SERVER_ERROR too many prefixes\r\n")
	case isListing && !protocol.SumsPrefixes(false, j.request):
		reply = t.replies[len(t.replies)-1]
	default:
		reply = protocol.MergeReplies(isBinary, j.request, t.replies)
	}
	j.kind, j.request = replyJob, reply
}
