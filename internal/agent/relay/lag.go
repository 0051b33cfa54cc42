package relay

import (
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
)

// lagTick finds a call overdue before it is twice as old.
const lagTick = link.Promptly / 2

// lag has every core's changes wait while one core's calls are overdue. Their clients may give those up and write
// again, and a memcached that wakes keeps no order between its connections.
type lag struct {
	core     *Core
	task     loop.Task
	watching bool
	// due is the last call that was admitted before the last tick.
	due     uint64
	overdue bool
}

func (l *lag) watch() {
	if !l.watching {
		l.watching, l.due = true, l.core.admitted
		l.core.loop.By(&l.task, l.core.loop.Now.Add(lagTick))
	}
}

func (l *lag) look() {
	if l.isBehind() {
		l.due = l.core.admitted
		l.setOverdue(true, 1)
	} else if l.watching = false; l.core.open > 0 {
		l.watch()
	}
}

// catchUp follows the end of each call.
func (l *lag) catchUp() {
	if l.overdue && !l.isBehind() {
		l.setOverdue(false, -1)
		l.look()
	}
}

func (l *lag) setOverdue(overdue bool, count int) {
	l.overdue = overdue
	l.core.relay.advance(func(next *mode) { next.overdue += count })
}

func (l *lag) isBehind() bool {
	for i := range l.core.lanes {
		if lane := &l.core.lanes[i]; !lane.bulk && len(lane.calls.list()) > 0 && lane.calls.list()[0].number <= l.due {
			return true
		}
	}
	return false
}
