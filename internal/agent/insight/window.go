package insight

import (
	"math"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract/curve"
)

const (
	// A period ends once it has its evidence, within these bounds. So the window is the last 30 s of a busy cache, and up
	// to 30 minutes of a quiet or a large one.
	shortestPeriod, longestPeriod = 5 * time.Second, 5 * time.Minute
	periodEvidence                = 1000
	periods                       = 6
	// enoughEvidence tells a share of 2% from none.
	enoughEvidence = 2000
	idleAfter      = 15 * time.Second
)

// period is a stretch of a shard's time.
type period struct {
	began, ended time.Time
	reads        Reads
	uses         int
	// evidence is how many of the reads a fair sample would have. The real number depends on whether it has a hot key.
	evidence float64
	tallies  []tally
	isSparse bool
}

// window is the last few periods.
type window struct {
	closed []period
	open   period
	readAt time.Time
}

func (w *window) count(now time.Time, reads Reads, uses int, rate float64) {
	p := &w.open
	if p.began.IsZero() {
		p.began = now
	}
	p.uses += uses
	if reads.Keys > 0 {
		p.reads.Keys, p.reads.Hits = p.reads.Keys+reads.Keys, p.reads.Hits+reads.Hits
		p.evidence, w.readAt = p.evidence+float64(reads.Keys)*rate, now
	}
}

func (w *window) isDue(now time.Time) bool {
	age := now.Sub(w.open.began)
	return !w.open.began.IsZero() && (age >= longestPeriod || age >= shortestPeriod && w.open.evidence >= periodEvidence)
}

// close takes whether the sample could have many more keys.
func (w *window) close(now time.Time, tallies []tally, hasRoom bool) {
	p := w.open
	p.ended, p.tallies = now, tallies
	p.isSparse = hasRoom && float64(p.uses) < sparse*busyUses*now.Sub(p.began).Seconds()
	w.closed, w.open = append(w.closed, p), period{began: now}
	w.closed = slices.DeleteFunc(w.closed[max(len(w.closed)-periods, 0):], func(p period) bool {
		return now.Sub(p.began) > (periods+1)*longestPeriod
	})
}

func (w *window) isSparse() bool {
	return len(w.closed) == periods && !slices.ContainsFunc(w.closed, func(p period) bool { return !p.isSparse })
}

func (w *window) sum() (all period) {
	all.tallies = make([]tally, len(fineSizes)+len(coarseSizes))
	for _, p := range w.closed {
		all.began, all.ended = w.closed[0].began, p.ended
		all.reads.Keys, all.reads.Hits = all.reads.Keys+p.reads.Keys, all.reads.Hits+p.reads.Hits
		all.evidence += p.evidence
		for i, t := range p.tallies {
			sum := &all.tallies[i]
			sum.gain, sum.growth, sum.variance = sum.gain+t.gain, sum.growth+t.growth, sum.variance+t.variance
		}
	}
	return all
}

// Read gives the curve of the window. It goes through the shard's true hit rate, since the sample tells only by how
// much another size would differ: a sample's own rate depends far more on whether it has a hot key.
func (c *Curve) Read(now time.Time) curve.Shard {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.fine == nil {
		return curve.Shard{Shards: c.shards}
	}
	c.advance(now)
	seen := c.window.sum()
	reads := max(float64(seen.reads.Keys), 1)
	hitRate := float64(seen.reads.Hits) / reads

	points := c.fine.points(seen.tallies, reads, hitRate)
	coarse := c.coarse.points(seen.tallies[len(fineSizes):], reads, points[len(points)-1].HitRate)
	return curve.Shard{
		MemoryBytes: c.fine.memory.bytes, Shards: c.shards, Points: append(points, coarse[1:]...),
		Reads: float64(seen.reads.Keys), Seconds: seen.ended.Sub(seen.began).Seconds(),
		Enough: seen.evidence >= enoughEvidence && !c.isMoving, Idle: now.Sub(c.window.readAt) >= idleAfter,
	}
}

// points never fall with the size, and have this hit rate at the base.
func (s *sample) points(tallies []tally, reads, hitRate float64) (points []curve.Point) {
	rates := make([]float64, len(s.miniatures))
	rates[s.base] = hitRate
	for i := s.base + 1; i < len(rates); i++ {
		rates[i] = min(max(hitRate+tallies[i].gain/reads, rates[i-1]), 1)
	}
	// The smaller ones keep any handicap of the shard beside its model, and are not let off any of the model's.
	for i, handicap := s.base-1, min(tallies[s.base].gain, 0); i >= 0; i-- {
		rates[i] = max(min(hitRate+(tallies[i].gain+handicap)/reads, rates[i+1]), 0)
	}
	for i, rate := range rates {
		m, t := &s.miniatures[i], tallies[i]
		p := curve.Point{Size: m.size, HitRate: rate, Filling: max(t.growth-2*math.Sqrt(t.variance), 0) / reads}
		// One that has room left shows where the curve levels off.
		const full = 0.95
		if used := float64(m.held()) / m.room(); i > 0 && used < full && used*m.size > s.miniatures[i-1].size {
			points = append(points, curve.Point{Size: used * m.size, HitRate: rate, Filling: p.Filling})
		}
		points = append(points, p)
	}
	return points
}
