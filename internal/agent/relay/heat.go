package relay

import "sync/atomic"

// readsPerSecond bounds those that backups hear of.
const readsPerSecond = 20_000

// heat picks the reads that backups repeat, so that they evict as the owner does. memcached protects an item once it
// has been read twice, so those are a key's first two in each second, and after each change.
type heat struct {
	// A slot has some bits of its key's hash, some of the second, and a count.
	slots [1 << 16]atomic.Uint32
	// picked counts those of the second pickedIn.
	picked, pickedIn atomic.Uint32
}

func (h *heat) slot(hash uint64) *atomic.Uint32 { return &h.slots[hash%uint64(len(h.slots))] }

func (h *heat) forget(hash uint64) { h.slot(hash).Store(0) }

func (h *heat) picks(hash uint64, second uint32) bool {
	const countBits, secondBits, reads = 2, 10, 2
	if h.pickedIn.Load() != second {
		h.pickedIn.Store(second)
		h.picked.Store(0)
	}
	if h.picked.Load() >= readsPerSecond {
		return false
	}
	slot, name := h.slot(hash), (uint32(hash>>32)<<secondBits|second%(1<<secondBits))<<countBits
	count := slot.Load() - name
	if count == reads {
		return false
	} else if count > reads { // it has another key, or second
		count = 0
	}
	slot.Store(name + count + 1)
	h.picked.Add(1)
	return true
}
