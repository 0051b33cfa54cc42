package insight

import (
	"math/rand/v2"
	"time"
)

// picksPerSecond are those of one Picker, however many requests it sees.
const picksPerSecond = 400

// Picker draws a random sample of one loop's requests. Its zero value picks all at first.
type Picker struct {
	// stride is how many requests a pick stands for, less one. So many are left to skip before the next.
	stride, skip int
	// seen and picked count from since. The stride is chosen anew at until.
	seen, picked int
	since, until time.Time
}

// Pick calls back for some of so many requests, each of which stands for weight.
func (p *Picker) Pick(now time.Time, requests int, picked func(index, weight int)) {
	p.seen += requests
	if p.picked >= picksPerSecond || now.After(p.until) {
		seconds := max(now.Sub(p.since).Seconds(), 1e-3)
		p.stride = int(float64(p.seen) / seconds / picksPerSecond)
		p.skip, p.seen, p.picked, p.since, p.until = rand.N(p.stride+1), 0, 0, now, now.Add(time.Second)
	}
	// The gaps vary, or a client's own cycle could hide a key.
	for ; p.skip < requests; p.skip += 1 + rand.N(2*p.stride+1) {
		p.picked++
		picked(p.skip, p.stride+1)
	}
	p.skip -= requests
}
