// Package loop runs many connections on one goroutine. A turn reads each ready socket once, lets the handlers work, and
// then writes each socket once, so a busy loop shares its system calls among many requests, and wakes no goroutine.
//
// Handlers do no I/O and read no clock, and never block. Start drives them with epoll, and looptest by hand.
package loop

import (
	"container/heap"
	"sync"
	"time"
)

// Loop belongs to its own goroutine. Others may call only Post and Do.
type Loop struct {
	// Now is when the turn began, or last read a socket. The turn's events are from after Polled.
	Now, Polled time.Time
	// polledBefore is the last turn's Polled. What this one is the first to read has come since.
	polledBefore time.Time
	Pool

	driver Driver
	tasks  []*Task
	timers timers
	dirty  []*Conn

	mutex  sync.Mutex
	posted []func()
}

// Driver is what turns a Loop.
type Driver interface {
	// Wake has a turn taken soon. Any goroutine may call it.
	Wake()
	// Go runs work that may block.
	Go(work func())
}

// New returns a loop with nothing to do.
func New(driver Driver, now time.Time) *Loop { return &Loop{driver: driver, Now: now, Polled: now} }

// Poll is for the driver, just before it looks for events.
func (l *Loop) Poll(now time.Time) { l.polledBefore, l.Polled = l.Polled, now }

// Post has work done in the loop's next turn.
func (l *Loop) Post(work func()) {
	l.mutex.Lock()
	l.posted = append(l.posted, work)
	first := len(l.posted) == 1
	l.mutex.Unlock()
	if first {
		l.driver.Wake()
	}
}

// Do is Post, and waits for the work.
func (l *Loop) Do(work func()) {
	done := make(chan struct{})
	l.Post(func() {
		work()
		close(done)
	})
	<-done
}

// Go runs work that may block beside the loop, and then what that returns in the loop.
func (l *Loop) Go(work func() (then func())) { l.driver.Go(func() { l.Post(work()) }) }

// EndTurn follows the calls of Conn.Ready. It returns when the next turn is due, or zero if no timer is set.
func (l *Loop) EndTurn() time.Time {
	l.mutex.Lock()
	posted := l.posted
	l.posted = nil
	l.mutex.Unlock()
	for _, work := range posted {
		work()
	}
	for len(l.timers) > 0 && !l.timers[0].at.After(l.Now) {
		l.Soon(heap.Pop(&l.timers).(*Task))
	}
	for len(l.tasks)+len(l.dirty) > 0 {
		for i := 0; i < len(l.tasks); i++ {
			task := l.tasks[i]
			l.tasks[i], task.queued = nil, false
			task.Run()
		}
		l.tasks = l.tasks[:0]
		for _, c := range l.dirty {
			if c.shared {
				c.flush()
			}
		}
		for i := 0; i < len(l.dirty); i++ {
			c := l.dirty[i]
			l.dirty[i], c.dirty = nil, false
			c.flush()
		}
		l.dirty = l.dirty[:0]
	}
	if len(l.timers) == 0 {
		return time.Time{}
	}
	return l.timers[0].at
}

// Task is work that looks at its own state, so that running it once serves any number of reasons.
type Task struct {
	Run func()

	queued bool
	at     time.Time
	// place counts from 1 among the timers.
	place int
}

// Soon runs a task before the turn's writes.
func (l *Loop) Soon(t *Task) {
	if !t.queued {
		t.queued, l.tasks = true, append(l.tasks, t)
	}
}

// By runs a task at a time, unless it is already due sooner. It must then ask again.
func (l *Loop) By(t *Task, at time.Time) {
	switch {
	case t.place == 0:
		t.at = at
		heap.Push(&l.timers, t)
	case at.Before(t.at):
		t.at = at
		heap.Fix(&l.timers, t.place-1)
	}
}

// Cancel undoes By.
func (l *Loop) Cancel(t *Task) {
	if t.place > 0 {
		heap.Remove(&l.timers, t.place-1)
	}
}

// timers are a heap.
type timers []*Task

func (ts timers) Len() int           { return len(ts) }
func (ts timers) Less(i, j int) bool { return ts[i].at.Before(ts[j].at) }

func (ts timers) Swap(i, j int) {
	ts[i], ts[j] = ts[j], ts[i]
	ts[i].place, ts[j].place = i+1, j+1
}

func (ts *timers) Push(task any) {
	*ts = append(*ts, task.(*Task))
	task.(*Task).place = len(*ts)
}

func (ts *timers) Pop() any {
	last := len(*ts) - 1
	task := (*ts)[last]
	(*ts)[last], *ts, task.place = nil, (*ts)[:last], 0
	return task
}
