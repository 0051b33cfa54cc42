package router

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// maxOwnReply bounds one shard's reply to a request that names no key.
const maxOwnReply = 1 << 20

// broadcast serves a request that names no key, from every shard or the first that answers. The only such change is
// flush_all, which all must carry out in one epoch.
func (s *session) broadcast(it item, toAll bool) error {
	if err := s.exchange(); err != nil {
		return err
	}
	s.open()
	w := wait{began: time.Now()}
	var replies [][]byte
	whole := false
	for epoch := int64(-1); epoch != s.router.table.Load().layout.Epoch; {
		layout := s.router.table.Load().layout
		epoch, replies, whole = layout.Epoch, nil, true
		for _, shard := range giversFirst(layout) {
			reply, ok := s.ask(shard, &it, &w)
			if whole = whole && ok; ok {
				replies = append(replies, reply)
			}
			if ok && !toAll {
				break
			}
		}
	}

	switch failed := len(replies) == 0 || it.change && !whole; {
	case failed && it.quiet:
		_ = s.exchange()
		return errUndelivered
	case failed:
		s.router.metrics.countFailure(it.change)
		s.write(protocol.Failure(s.parser.Binary(), it.head))
	default:
		s.write(protocol.MergeReplies(s.parser.Binary(), it.head, replies))
	}
	return s.exchange()
}

// giversFirst is the order of a flush_all. The other way round, old values could pass to a taker behind it.
func giversFirst(layout contract.Layout) []int {
	order := make([]int, layout.Shards())
	for i := range order {
		order[i] = i
	}
	if layout.Moving() && layout.From > layout.To {
		slices.Reverse(order)
	}
	return order
}

// ask returns one shard's whole reply. A shard that has left the layout meanwhile has nothing to say, and no keys.
func (s *session) ask(shard int, it *item, w *wait) (reply []byte, ok bool) {
	for r := turnedAway; ; {
		t := s.router.table.Load()
		if shard >= len(t.shards) {
			return nil, it.change
		}
		l, down := s.router.linkTo(t.shards[shard], s.detour(it))
		if l != nil {
			s.callAlone(l, it, func(c *call) {
				var part []byte
				for part, r = c.peek(); part != nil && len(reply) < maxOwnReply; part, r = c.peek() {
					reply, c.unread = append(reply, part...), nil
				}
			})
			w.renew()
			if r == turnedAway {
				s.noteDelay(w)
			}
		}
		if r != turnedAway || down || !w.forChange(t) {
			return reply, r == answered
		}
	}
}
