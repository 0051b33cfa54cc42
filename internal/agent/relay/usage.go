package relay

import (
	"hash/maphash"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
)

const (
	// A key may have any slot of its set, which lies in one line of the processor's cache.
	setCount, slotsPerSet = 1 << 18, 4
	// A slot holds a second, which comes round after 12 days, whether its key has been used again or was first seen in
	// a change, and a tag: some more bits of the key's hash. With neither, it has had one read, which may have missed.
	secondBits = 20
	secondMask = 1<<secondBits - 1
	usedAgain  = 1 << secondBits
	changed    = usedAgain << 1
	inUse      = usedAgain | changed
	tagMask    = ^uint32(inUse | secondMask)
	// oncePenalty makes a key that was used only once count as idle for so many times longer, so that a scan displaces
	// its own keys.
	oncePenalty = 8
	// aheadSeconds is how far a slot's second may be past that of a caller, which has read the clock earlier.
	aheadSeconds = 60
)

// usage remembers when keys were last used. memcached cannot tell: it stops updating the time of an item that is marked
// active, so its hottest can look the oldest. It takes 4 MiB. A new key displaces the longest idle of its set, since
// a hot key that is forgotten for a moment would be among the first that a move drops.
type usage struct {
	seed  maphash.Seed
	began time.Time
	sets  []usageSet
}

type usageSet [slotsPerSet]atomic.Uint32

// idleSeconds takes an empty slot for the longest idle.
func idleSeconds(slot, now uint32) uint32 {
	if slot == 0 {
		return secondMask
	}
	return max((now+aheadSeconds-slot)&secondMask, aheadSeconds) - aheadSeconds
}

func (s *usageSet) note(tag, now uint32, isChange bool) {
	var oldest int
	var longest uint32
	for i := range s {
		slot := s[i].Load()
		if slot&tagMask == tag {
			if fresh := tag | usedAgain | now; slot != fresh {
				s[i].Store(fresh)
			}
			return
		}
		idle := idleSeconds(slot, now) + 1
		if slot&usedAgain == 0 {
			idle *= oncePenalty
		}
		if idle > longest {
			oldest, longest = i, idle
		}
	}
	if isChange {
		tag |= changed
	}
	s[oldest].Store(tag | now)
}

func newUsage(now time.Time) *usage {
	return &usage{seed: maphash.MakeSeed(), began: now, sets: make([]usageSet, setCount)}
}

func (u *usage) second(at time.Time) uint32 { return uint32(at.Sub(u.began)/time.Second) & secondMask }

// find returns a key's set, and a tag that is never zero.
func (u *usage) find(key []byte) (set uint64, tag uint32) {
	hash := maphash.Bytes(u.seed, key)
	return hash % setCount, max(uint32(hash>>32)&tagMask, changed<<1)
}

// record notes that a request has used its keys. A sample would not do: the hot keys that it missed would look idle.
func (u *usage) record(request *link.Request, at time.Time) {
	now := u.second(at)
	for key := range keysOf(request) {
		set, tag := u.find(key)
		u.sets[set].note(tag, now, request.Flags.Has(link.Change))
	}
}

func (u *usage) idleTimes(at time.Time) func(key []byte) (seconds int64, known, isInUse bool) {
	snapshot := make([][slotsPerSet]uint32, setCount)
	for set := range snapshot {
		for i := range slotsPerSet {
			snapshot[set][i] = u.sets[set][i].Load()
		}
	}
	now := u.second(at)
	return func(key []byte) (int64, bool, bool) {
		set, tag := u.find(key)
		for _, slot := range snapshot[set] {
			if slot&tagMask == tag {
				return int64(idleSeconds(slot, now)), true, slot&inUse != 0
			}
		}
		return 0, false, false
	}
}
