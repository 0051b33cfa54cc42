package role

import "time"

// damper spaces out the copies of a shard whose members keep losing each other. Each costs as much as a handover, and
// each loss stalls the shard.
type damper struct {
	// losses counts the pairings in a row that have not lasted.
	losses          int
	pairedAt, until time.Time
	rests           bool
}

func (d *damper) pair(now time.Time) { d.pairedAt = now }

func (d *damper) lose(timing Timing, now time.Time) {
	const free = 2
	if now.Sub(d.pairedAt) >= timing.Scale/2 {
		d.losses = 0
	}
	if d.losses++; d.losses > free {
		d.until, d.rests = now.Add(min(timing.Scale/24<<min(d.losses-free-1, 8), timing.Scale/2)), true
	}
}

func (d *damper) tick(now time.Time) { d.rests = now.Before(d.until) }
