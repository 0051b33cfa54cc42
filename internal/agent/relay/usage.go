package relay

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
)

const (
	slotCount = 1 << 20
	// A slot holds a second, which comes round after 12 days, and some more bits of its key's hash.
	secondBits = 20
	secondMask = 1<<secondBits - 1

	// Each key costs a miss in the processor's cache. Past keysPerSecond, only one request in sampleRate is recorded,
	// which still finds the keys in constant use.
	keysPerSecond = 20_000
	sampleRate    = 16
)

// usage remembers when keys were last used. memcached cannot tell: it stops updating the time of an item that is marked
// active, so its hottest can look the oldest. It takes 4 MiB. A key displaces any other in its slot, which the keys in
// constant use soon win back.
type usage struct {
	seed  maphash.Seed
	began time.Time
	slots []atomic.Uint32
	// recorded counts the keys of the second countedIn.
	recorded, countedIn atomic.Uint32
}

func newUsage(now time.Time) *usage {
	return &usage{seed: maphash.MakeSeed(), began: now, slots: make([]atomic.Uint32, slotCount)}
}

func (u *usage) second(at time.Time) uint32 { return uint32(at.Sub(u.began)/time.Second) & secondMask }

// find returns a key's slot, and a tag that is never zero.
func (u *usage) find(key []byte) (slot uint64, tag uint32) {
	hash := maphash.Bytes(u.seed, key)
	return hash % slotCount, (uint32(hash>>32) | 1<<secondBits) &^ secondMask
}

// record notes that a request has used its keys.
func (u *usage) record(request *link.Request, at time.Time) {
	now := u.second(at)
	if u.countedIn.Load() != now {
		u.countedIn.Store(now)
		u.recorded.Store(0)
	}
	if u.recorded.Load() > keysPerSecond && rand.N(sampleRate) != 0 {
		return
	}
	var keys uint32
	for key := range keysOf(request) {
		keys++
		if slot, tag := u.find(key); u.slots[slot].Load() != tag|now {
			u.slots[slot].Store(tag | now)
		}
	}
	u.recorded.Add(keys)
}

func (u *usage) idleTimes(at time.Time) func(key []byte) (seconds int64, known bool) {
	snapshot := make([]uint32, slotCount)
	for i := range snapshot {
		snapshot[i] = u.slots[i].Load()
	}
	now := u.second(at)
	return func(key []byte) (int64, bool) {
		slot, tag := u.find(key)
		return int64((now - snapshot[slot]) & secondMask), snapshot[slot]&^secondMask == tag
	}
}
