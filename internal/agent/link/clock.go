package link

import "time"

// Promptly is how soon a change reaches memcached once its router has seen that the client still waits, or else is
// turned away. A client with a longer timeout cannot give one up, and have it land later.
const Promptly = 250 * time.Millisecond

// Clock is a relay's, in milliseconds. It comes round after 49 days.
type Clock uint32

var clockStart = time.Now()

// ClockAt reads the clock of this process's relay.
func ClockAt(now time.Time) Clock { return Clock(now.Sub(clockStart).Milliseconds()) }

// After reports whether it is later than another.
func (c Clock) After(other Clock) bool { return int32(c-other) > 0 }

// Add returns a later time.
func (c Clock) Add(d time.Duration) Clock { return c + Clock(d.Milliseconds()) }

// FarClock is what a router knows of a relay's clock. It is never ahead, so a deadline by it is never too generous.
type FarClock struct {
	read Clock
	at   time.Time
}

// Hear takes the clock of a reply, however long that was on its way.
func (f *FarClock) Hear(c Clock, now time.Time) {
	if f.at.IsZero() || c.After(f.At(now)) {
		f.read, f.at = c, now
	}
}

// At allows for a clock that runs slower than this one.
func (f *FarClock) At(now time.Time) Clock {
	const drift = 2000 // one part in so many, which is the most that NTP corrects
	passed := now.Sub(f.at)
	return f.read.Add(passed - passed/drift)
}
