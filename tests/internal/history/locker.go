package history

import (
	"slices"
	"time"
)

const (
	// lockInterval is the mean time between one client's new locks. They begin at every phase of memcached's clock,
	// since a lock that is taken just after a tick has a second to spare.
	lockInterval = 200 * time.Millisecond
	// lockPatience is how long after its lifetime a client still asks for a lock.
	lockPatience = 15 * time.Second
)

var lockLifetimes = []int32{2, 3, 5}

type locker struct {
	*client
	// held is a queue of the locks that have been granted once.
	held    []heldLock
	nextNew time.Duration
}

type heldLock struct {
	lock
	askFrom time.Duration
}

func (l *locker) step() {
	if l.run.now() < l.nextNew {
		l.askAgain()
		return
	}
	l.nextNew = l.run.now() + time.Duration(l.random.Int64N(int64(2*lockInterval)))
	op := operation{verb: add, value: l.unique(), lifetime: lockLifetimes[l.written%len(lockLifetimes)]}
	op.key = l.run.prefix + "lock" + op.value
	if op = l.perform(op, nil); op.result != done {
		return
	}
	held := heldLock{lock: lock{
		key: op.key, lifetime: time.Duration(op.lifetime) * time.Second, asked: op.began, granted: op.ended,
	}}
	if l.random.IntN(2) == 0 {
		// Asking makes a move copy the lock again, so half are left alone for as long as a fault would still show.
		held.askFrom = op.began + held.lifetime - 1600*time.Millisecond
	}
	l.held = append(l.held, held)
}

// askAgain asks for the next lock in the queue. One that fails keeps its place, and so is retried.
func (l *locker) askAgain() {
	i := slices.IndexFunc(l.held, func(h heldLock) bool { return h.askFrom <= l.run.now() })
	if i < 0 {
		return
	}
	held := l.held[i]
	op, _ := l.try(operation{
		key: held.key, verb: add, value: "again", lifetime: int32(held.lifetime / time.Second),
	}, nil)
	overdue := op.began > held.granted+held.lifetime+lockPatience
	switch {
	case op.result == done:
		held.grantedAgain = op.ended
	case op.result == declined:
		held.refused = op.began
	case op.result == failed && !overdue:
		return
	}
	l.held = slices.Delete(l.held, i, i+1)
	if op.result == declined && !overdue {
		l.held = append(l.held, held)
		return
	}
	l.locks = append(l.locks, held.lock)
	if !op.result.answered() {
		l.unread++
	}
}

func (l *locker) finish() {
	for ; len(l.held) > 0; time.Sleep(l.load.Rest) {
		l.askAgain()
	}
}
