package loop

import "time"

const silenceTick = 250 * time.Millisecond

// Silence tells when the other side has owed something for too long with no sign of life. It counts ticks, and not the
// time between them, so that a machine too busy to run the loop blames nobody else.
type Silence struct {
	loop     *Loop
	task     Task
	quiet    time.Duration
	watching bool
}

// Init has silent called once owes has held for as long as patience.
func (s *Silence) Init(l *Loop, patience time.Duration, owes func() bool, silent func()) {
	s.loop = l
	s.task.Run = func() {
		s.watching = false
		if !owes() {
			s.quiet = 0
		} else if s.quiet += silenceTick; s.quiet > patience {
			s.quiet = 0
			silent()
		} else {
			s.Watch()
		}
	}
}

// Watch says that something is owed.
func (s *Silence) Watch() {
	if !s.watching {
		s.watching = true
		s.loop.By(&s.task, s.loop.Now.Add(silenceTick))
	}
}

// Broken notes a sign of life.
func (s *Silence) Broken() { s.quiet = 0 }
