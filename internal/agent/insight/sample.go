package insight

import (
	"math"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const (
	// thinning is what is left of a sample each time that it has grown too large.
	thinning = 7.0 / 8
	// A store within refillSeconds of a miss is taken for its consequence.
	refillSeconds = 10
	// No item takes more than one part in largestShare of the base miniature.
	largestShare = 16
)

// sampledKey is what all miniatures know of one.
type sampledKey struct {
	hash uint64
	// bytes is what its item takes, and valueBytes what it has.
	bytes, valueBytes int32
	// lifetime and expires are those of the shard's own item, or zero for ever. A store before missedUntil is a refill.
	lifetime, expires, missedUntil uint32
	holders                        uint8
	// isKnown is unset for a key that has only been read, and whose lifetime may be any.
	isKnown, wasRefilled bool
}

func (k *sampledKey) renew(now, lifetime uint32) {
	k.lifetime, k.expires, k.isKnown = lifetime, 0, true
	if lifetime > 0 {
		k.expires = now + lifetime
	}
}

// sample is the keys whose hashes lie below a limit, and miniatures of several sizes that get their requests. The limit
// falls as the keys grow too many, so the memory is fixed (Waldspurger et al., FAST 2015 and ATC 2017).
type sample struct {
	memory Memory
	now    uint32
	// rate is the share of all keys.
	rate  float64
	keys  []sampledKey
	slots map[uint64]slot
	// free are the slots that have been given back. Those from unused on have never been taken.
	free   []slot
	unused slot

	miniatures []miniature
	// items are theirs. Those of one key lie together, since each use visits them all.
	items []item
	// base is the one by which the others' gains are counted. If that is of the shard's own size, it and the larger ones
	// go by the shard itself instead, whose misses are what a larger cache would spare.
	base int
}

func newSample(memory Memory, capacity int, base float64, sizes ...float64) *sample {
	s := &sample{
		memory: memory, rate: 1, keys: make([]sampledKey, capacity), slots: map[uint64]slot{}, unused: firstSlot,
		miniatures: make([]miniature, len(sizes)), items: make([]item, capacity*len(sizes)),
	}
	for i, size := range sizes {
		s.miniatures[i].init(s, i, size)
		if size == base {
			s.base = i
		}
	}
	return s
}

// limit is the highest hash in the sample.
func (s *sample) limit() uint64 {
	if s.rate == 1 {
		return math.MaxUint64
	}
	return uint64(s.rate * math.MaxUint64)
}

// take fails if the key is not in the sample, or no longer. The slot stays until it is released.
func (s *sample) take(hash uint64) (at slot, ok bool) {
	if hash > s.limit() {
		return 0, false
	}
	at, known := s.slots[hash]
	for !known && len(s.free) == 0 && int(s.unused) == len(s.keys) && hash <= s.limit() {
		s.thinTo(s.rate * thinning)
	}
	switch {
	case hash > s.limit():
		return 0, false
	case known:
		s.keys[at].holders++
		return at, true
	case len(s.free) > 0:
		at, s.free = s.free[len(s.free)-1], s.free[:len(s.free)-1]
	default:
		at, s.unused = s.unused, s.unused+1
	}
	s.keys[at], s.slots[hash] = sampledKey{hash: hash, holders: 1}, at
	return at, true
}

func (s *sample) release(at slot) {
	k := &s.keys[at]
	if k.holders--; k.holders == 0 {
		delete(s.slots, k.hash)
		s.free = append(s.free, at)
	}
}

func (s *sample) thinTo(rate float64) {
	if rate >= s.rate {
		return
	}
	s.rate = rate
	limit := s.limit()
	s.forget(func(hash uint64) bool { return hash > limit })
	for i := range s.miniatures {
		s.miniatures[i].evict()
	}
}

func (s *sample) reset() {
	s.forget(func(uint64) bool { return true })
	s.rate = 1
	s.takeTallies()
}

// forget leaves the tallies as they are: the keys have only left the sample.
func (s *sample) forget(picks func(hash uint64) bool) {
	for at := slot(firstSlot); at < s.unused; at++ {
		for i := 0; i < len(s.miniatures) && s.keys[at].holders > 0 && picks(s.keys[at].hash); i++ {
			if m := &s.miniatures[i]; m.item(at).queue != absent {
				m.unlink(at)
				s.release(at)
			}
		}
	}
}

func (s *sample) crawl() {
	for at := slot(firstSlot); at < s.unused; at++ {
		for i := range s.miniatures {
			s.miniatures[i].crawl(at)
		}
	}
}

func (s *sample) takeTallies() []tally {
	tallies := make([]tally, len(s.miniatures))
	for i := range tallies {
		tallies[i], s.miniatures[i].tally = s.miniatures[i].tally, tally{}
	}
	return tallies
}

// observe takes the lifetime that the use gives its item, if any.
func (s *sample) observe(use *Use, lifetime uint32) {
	at, ok := s.take(use.Hash)
	if !ok {
		return
	}
	defer s.release(at)
	if use.IsRead {
		s.read(at, use)
	}
	switch k := &s.keys[at]; {
	case use.Action == protocol.Delete:
		s.remove(at)
	case use.Action != protocol.Keep:
		s.store(at, use, lifetime)
	case use.HasExptime:
		k.renew(s.now, lifetime)
		for i := range s.miniatures {
			s.miniatures[i].item(at).expires = k.expires
		}
	}
}

// refillExpiry outlasts the shard's item only if clients are known to store the key when they miss it.
func (s *sample) refillExpiry(at slot) uint32 {
	if k := &s.keys[at]; k.wasRefilled && k.lifetime > 0 {
		return s.now + k.lifetime
	}
	return s.keys[at].expires
}

// expire is for a miss that may be the end of the shard's item. memcached's clock ticks at another moment than ours, so
// the items that came with it stay for a second longer, unless this says otherwise.
func (s *sample) expire(at slot) {
	expires := s.keys[at].expires
	for i := 0; i < len(s.miniatures) && expires != 0 && expires <= s.now+1; i++ {
		if m := &s.miniatures[i]; m.item(at).expires == expires {
			m.remove(at)
		}
	}
}

func (s *sample) remove(at slot) {
	for i := range s.miniatures {
		s.miniatures[i].remove(at)
	}
}

// resize fails for an item that memcached refuses.
func (s *sample) resize(at slot, keyBytes int, valueBytes int32) bool {
	k := &s.keys[at]
	bytes, ok := s.memory.charge(int64(keyBytes), int64(valueBytes))
	// One that is sampled by chance stands for many, and must not push all else out.
	bytes = min(bytes, int64(s.miniatures[s.base].room()/largestShare), math.MaxInt32)
	for i := range s.miniatures {
		if m := &s.miniatures[i]; m.item(at).queue != absent {
			m.bytes[m.item(at).queue] += bytes - int64(k.bytes)
		}
	}
	k.bytes, k.valueBytes = int32(bytes), valueBytes
	return ok
}

// read has a miniature that misses refill at once if the shard has hit, since the client then stores nothing.
func (s *sample) read(at slot, use *Use) {
	if !use.Found {
		s.expire(at)
	}
	k, base := &s.keys[at], &s.miniatures[s.base]
	isNew, baseHits := k.holders == 1, base.has(at)
	switch {
	case isNew && use.Found: // from before the sample began, which says nothing about any size
		s.resize(at, use.KeyBytes, use.FoundBytes)
	case isNew:
		return
	case !use.Found && baseHits && !k.isKnown: // it may have expired
		s.remove(at)
		return
	}
	k.missedUntil = 0
	if !use.Found {
		k.missedUntil = s.now + refillSeconds
	}
	for i := range s.miniatures {
		m, others := &s.miniatures[i], baseHits
		if base.size == 1 && i >= s.base {
			others = use.Found
		}
		hits := m.has(at)
		switch {
		case hits && !others:
			m.tally.gain += 1 / s.rate
		case others && !hits && !isNew:
			m.tally.gain -= 1 / s.rate
		}
		if hits {
			m.read(at)
		} else if use.Found {
			m.store(at, s.refillExpiry(at))
		}
	}
}

// store passes a refill only to the miniatures that have missed too.
func (s *sample) store(at slot, use *Use, lifetime uint32) {
	k := &s.keys[at]
	isRefill, wasKnown, valueBytes := s.now < k.missedUntil, k.isKnown, use.ValueBytes
	k.missedUntil = 0
	if use.Action == protocol.Extend {
		valueBytes += k.valueBytes
	} else {
		k.renew(s.now, lifetime)
	}
	k.wasRefilled = k.wasRefilled || isRefill
	if !s.resize(at, use.KeyBytes, valueBytes) {
		s.remove(at)
		return
	}
	for i := range s.miniatures {
		m := &s.miniatures[i]
		switch has := m.has(at); {
		case has && use.Action == protocol.Extend:
			m.store(at, m.item(at).expires)
		case has && (use.Action == protocol.Add || isRefill):
			if !wasKnown {
				m.item(at).expires = k.expires
			}
		case has || use.Action == protocol.Set || use.Action == protocol.Add:
			m.store(at, k.expires)
		}
	}
}
