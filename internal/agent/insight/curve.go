// Package insight is what a cache knows about itself, from samples in fixed memory: how its hit rate depends on its
// size, and what its clients ask for most. It does no I/O, and reads no clock but for a scrape.
package insight

import (
	"hash/maphash"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	fineKeys, coarseKeys = 8 << 10, 3 << 10
	// joint is the size at which the coarse sample takes over from the fine one.
	joint = 4

	// Beyond busyUses in a second the samples are thinned, but for that reason never below busyRate.
	busyUses, busyRate = 1500, 1.0 / 256
	// sparse is the share of that pace and of its keys below which a thinned sample had better begin anew.
	sparse = 1.0 / 8
)

// fineSizes lie closest where a cache is scaled in small steps.
var (
	fineSizes   = []float64{0.125, 0.25, 0.35, 0.5, 0.6, 0.71, 0.85, 1, 1.18, 1.41, 1.68, 2, 2.83, joint}
	coarseSizes = []float64{joint, 5.66, 8, 11.3, 16, 32, 64}
)

// Use is a request for a sampled key, which memcached has carried out.
type Use struct {
	protocol.Effect
	Hash     uint64
	KeyBytes int
	// IsRead means that it counts among the Reads. Found means that the shard had its item, of which the
	// reply had so many bytes.
	IsRead, Found bool
	FoundBytes    int32
}

// Reads count all keys that were asked for, sampled or not.
type Reads struct{ Keys, Hits int }

// Curve predicts a shard's hit rate at other sizes. It is safe for concurrent use.
type Curve struct {
	seed  maphash.Seed
	began time.Time
	// limit is the highest hash in any sample.
	limit atomic.Uint64

	mutex sync.Mutex
	// The samples are nil until Begin.
	fine, coarse *sample
	shards       int
	isMoving     bool
	window       window
	// uses counts those since pacedAt.
	uses    int
	pacedAt time.Time
}

// NewCurve samples nothing until Begin.
func NewCurve(now time.Time) *Curve { return &Curve{seed: maphash.MakeSeed(), began: now} }

// Begin is called once.
func (c *Curve) Begin(memory Memory) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.fine = newSample(memory, fineKeys, 1, fineSizes...)
	c.coarse = newSample(memory, coarseKeys, joint, coarseSizes...)
	c.restart()
}

// HasBegun is false while there is no use in asking about any key.
func (c *Curve) HasBegun() bool { return c.limit.Load() > 0 }

// Samples reports whether a key's uses are to be observed.
func (c *Curve) Samples(key []byte) (hash uint64, is bool) {
	hash = maphash.Bytes(c.seed, key)
	return hash, hash <= c.limit.Load()
}

// Serve is for a shard that has other keys than before: those of one of so many, or with zero any or none.
func (c *Curve) Serve(shards int, isMoving bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.shards, c.isMoving = shards, isMoving
	c.restart()
}

// Emptied is for a shard that has lost its items.
func (c *Curve) Emptied() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.restart()
}

func (c *Curve) restart() {
	c.window = window{}
	if c.fine != nil {
		c.fine.reset()
		c.coarse.reset()
		c.limit.Store(math.MaxUint64)
	}
}

// Observe takes uses in their order, and the reads since its last call.
func (c *Curve) Observe(now time.Time, reads Reads, uses []Use) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.fine == nil {
		return
	}
	c.advance(now)
	c.window.count(now, reads, len(uses), c.fine.rate)
	for i := range uses {
		use := &uses[i]
		lifetime, isOver := lifetimeOf(use.Exptime, now)
		if isOver && use.HasExptime && use.Action != protocol.Add {
			use.Action = protocol.Delete
		} else if use.Action == protocol.Replace && use.Found { // as when a placeholder is filled
			use.Action = protocol.Set
		}
		c.fine.observe(use, lifetime)
		c.coarse.observe(use, lifetime)
	}
	if c.uses += len(uses); c.uses > busyUses {
		c.pace(now)
	}
	if limit := max(c.fine.limit(), c.coarse.limit()); limit != c.limit.Load() { // which spares the other cores' caches
		c.limit.Store(limit)
	}
}

// pace thins the samples if busyUses have come within a second. It goes by halves at most, since that may be a burst.
func (c *Curve) pace(now time.Time) {
	if seconds := now.Sub(c.pacedAt).Seconds(); seconds < 1 {
		rate := max(max(c.fine.rate, c.coarse.rate)*min(max(seconds, 0.5), thinning), busyRate)
		c.fine.thinTo(rate)
		c.coarse.thinTo(rate)
	}
	c.uses, c.pacedAt = 0, now
}

// lifetimeOf is zero for ever.
func lifetimeOf(exptime int32, now time.Time) (seconds uint32, isOver bool) {
	left := protocol.SecondsUntil(int64(exptime), now)
	if isOver = exptime != 0 && left <= 0; isOver {
		left = 1
	}
	return uint32(left), isOver
}

func (c *Curve) advance(now time.Time) {
	// Loops read the clock at slightly different times.
	second := max(uint32(now.Sub(c.began)/time.Second)+1, c.fine.now)
	c.fine.now, c.coarse.now = second, second
	if !c.window.isDue(now) {
		return
	}
	c.fine.crawl()
	c.coarse.crawl()
	hasRoom := c.fine.rate <= sparse && len(c.fine.slots) < sparse*fineKeys
	c.window.close(now, append(c.fine.takeTallies(), c.coarse.takeTallies()...), hasRoom)
	if c.window.isSparse() {
		c.restart()
	}
}
