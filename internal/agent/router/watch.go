package router

import (
	"bytes"
	"slices"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// continueWatch keeps a request for lines open at every shard that can be reached, also through handovers and moves,
// until the client leaves. It is told that the watch has begun once all of those have said so.
func (s *session) continueWatch(j *job) {
	t := j.tour
	if !t.begun {
		t.begun, t.began, t.watched = true, s.now(), map[*shardLink]bool{}
	}
	if !t.opened && j.isFlying() {
		return
	}
	var refusal []byte
	j.calls = slices.DeleteFunc(j.calls, func(c *call) bool {
		if c.flying {
			return false
		}
		t.watched[c.link] = c.status == link.Continued
		switch c.status {
		case link.Done:
			refusal = bytes.Clone(c.reply)
		case link.Continued:
			lines, _ := bytes.CutPrefix(c.reply, []byte(protocol.Begun))
			if !t.opened {
				s.write([]byte(protocol.Begun))
			}
			s.write(lines)
			t.opened, j.begun = true, true
		}
		if !t.watched[c.link] {
			t.retryAt = s.now().Add(redialLater)
			delete(t.watched, c.link)
		}
		s.dropCall(c)
		return true
	})

	switch leaves := t.opened && (s.conn.PeerClosed() || s.isDraining()) || s.hungUp() || s.broken; {
	case !t.opened && refusal != nil:
		j.kind, j.request = replyJob, refusal
	case leaves:
		s.quits = true
		if len(j.calls) == 0 {
			j.kind, j.request = replyJob, nil
		}
		s.hangUp()
	case !t.opened && s.isPast(t.began.Add(linkPatience)):
		t.failure = link.Down
		s.endTour(j)
	case !s.isBehind():
		s.pollShards(j)
	}
}

func (s *session) pollShards(j *job) {
	t := j.tour
	s.park()
	for _, shard := range s.shards() {
		l, _ := shard.reach()
		if l == nil || slices.ContainsFunc(j.calls, func(c *call) bool { return c.link == l }) {
			continue
		}
		verb := link.More
		if !t.watched[l] {
			verb = link.List
			if !s.isPast(t.retryAt) {
				continue
			}
		}
		c := s.newCall(j, l, verb, 0)
		c.request.Data = j.request
		s.send(c)
	}
}
