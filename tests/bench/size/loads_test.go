//go:build agent

package size_test

import (
	"math"
	"math/rand/v2"
)

// load has the shape of a production cache. Key and value sizes, lifetimes, shares of commands and Zipf exponents are
// from stat/2020Mar.md of github.com/twitter/cache-trace (Yang, Yue and Rashmi, OSDI 2020). The number of keys is
// chosen so that the sizes matter, and lifetimes are cut to fit a run. Its clients store what they miss.
type load struct {
	name                 string
	keys                 int
	keyBytes, valueBytes int
	// spread has values range evenly, on a log scale, from valueBytes to so many times that.
	spread        float64
	zipf          float64
	sets, deletes float64
	// lifetimes are in seconds, and each is that of as many keys.
	lifetimes []int
	// scans is the share of requests that go through other keys in turn, three times as many as fit.
	scans float64
	// shifts means that other keys become the popular ones, a third of the way through.
	shifts bool
}

var loads = []load{
	{name: "cluster29", keys: 20e6, keyBytes: 36, valueBytes: 799, zipf: 1.23, sets: 0.13},
	{name: "cluster19-small-values", keys: 1e6, keyBytes: 42, valueBytes: 101, zipf: 0.735, sets: 0.25},
	{
		name: "cluster26-short-lifetimes", keys: 300e3, keyBytes: 122, valueBytes: 1745, zipf: 0.63, sets: 0.29,
		lifetimes: []int{6, 6, 6, 6, 6, 6, 6, 12, 36, 60},
	},
	{
		name: "cluster4-mixed-sizes", keys: 2e6, keyBytes: 67, valueBytes: 70, spread: 180, zipf: 1.1, sets: 0.07,
		lifetimes: []int{6, 6, 6, 6, 30, 30, 60, 360, 1440, 8640},
	},
	{name: "cluster14-deletes", keys: 20e6, keyBytes: 96, valueBytes: 414, zipf: 1.3, sets: 0.13, deletes: 0.22},
	{name: "cluster7-and-a-scan", keys: 1e6, keyBytes: 17, valueBytes: 1936, zipf: 1.07, sets: 0.18, scans: 0.3},
	{name: "cluster26-shifting", keys: 200e3, keyBytes: 122, valueBytes: 1745, zipf: 0.63, sets: 0.29, shifts: true},
}

// step is some requests that are sent together.
type step struct{ gets, sets, deletes []int }

const stepRequests = 200

// steps returns a function that is given how far the run has come, from 0 to 1.
func (l load) steps() func(progress float64) step {
	random, scanned := rand.New(rand.NewPCG(1, 2)), 0
	return func(progress float64) (s step) {
		for range stepRequests {
			power := 1 - l.zipf
			key := int(math.Pow(1+random.Float64()*(math.Pow(float64(l.keys), power)-1), 1/power))
			if l.shifts && progress > 1.0/3 {
				key += l.keys
			}
			switch kind := random.Float64(); {
			case random.Float64() < l.scans:
				s.gets, scanned = append(s.gets, l.keys+scanned), (scanned+1)%(3*middleMiB<<20/l.valueBytes)
			case kind < l.sets:
				s.sets = append(s.sets, key)
			case kind < l.sets+l.deletes:
				s.deletes = append(s.deletes, key)
			default:
				s.gets = append(s.gets, key)
			}
		}
		return s
	}
}

// item is always the same for a key.
func (l load) item(key int) (valueBytes, lifetime int) {
	chance := rand.NewPCG(uint64(key), 3).Uint64()
	if valueBytes = l.valueBytes; l.spread > 0 {
		valueBytes = int(float64(valueBytes) * math.Pow(l.spread, float64(chance>>32)/(1<<32)))
	}
	if len(l.lifetimes) > 0 {
		lifetime = l.lifetimes[chance%uint64(len(l.lifetimes))]
	}
	return valueBytes, lifetime
}
