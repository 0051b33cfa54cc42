package router

import (
	"container/list"
	"time"
)

// starvedInterval is how often the first in a line looks again, since other cores cannot wake it.
const starvedInterval = 20 * time.Millisecond

// line is a kind of memory that sessions wait for. Only the first that waits is woken, so that thousands cost nothing.
type line uint8

const (
	forRequests line = iota
	// Small replies have a part of the budget to themselves, and so do not wait behind large ones.
	forSmallReplies
	forLargeReplies
	lineCount
)

// starving is a session's part in its core's lines.
type starving struct {
	// lacks is what it has found no room for in this advance.
	lacks  [lineCount]bool
	places [lineCount]*list.Element
}

func (c *core) wakeFirst(l line) {
	if first := c.lines[l].Front(); first != nil {
		c.loop.Soon(&first.Value.(*session).task)
	}
}

// standInLine ends an advance. The first in a line has those reset who keep that memory with no progress.
func (s *session) standInLine() {
	for l := range lineCount {
		waiting, place := &s.core.lines[l], s.places[l]
		switch {
		case !s.lacks[l] && place == nil:
		case !s.lacks[l]:
			waiting.Remove(place)
			s.places[l] = nil
			s.core.wakeFirst(l)
		case place == nil:
			s.places[l] = waiting.PushBack(s)
		}
		if s.lacks[l] && waiting.Front() == s.places[l] {
			s.budgetOf(l).noteShortage(s.now())
			s.wakeBy(s.now().Add(starvedInterval))
		}
		s.lacks[l] = false
	}
}

func (s *session) budgetOf(l line) *budget {
	if l == forRequests {
		return s.requests.budget
	}
	return s.replies.budget
}
