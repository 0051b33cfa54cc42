package holdings

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/example/memcached-operator/internal/contract"
)

// Hash stands for a key.
type Hash uint64

// HashOf must never change, nor must Shard: running caches have their keys where these put them.
func HashOf(key []byte) Hash { return Hash(xxhash.Sum64(key)) }

// Shard is the jump hash of Lamping and Veach (arXiv:1406.2294). A key that changes shard as their number grows goes
// to one of the new ones. With no shards it is -1.
func (h Hash) Shard(shards int) int {
	shard := -1
	for next := 0; next < shards; {
		shard, h = next, h*2862933555777941757+1
		next = int(float64(shard+1) * (1 << 31 / float64(h>>33+1)))
	}
	return shard
}

// Candidates are the shards that may hold a key under a layout. They are the same unless the key is in a move.
func (h Hash) Candidates(layout contract.Layout) (giver, taker int) {
	taker = h.Shard(layout.To)
	if !layout.Moving() {
		return taker, taker
	}
	return h.Shard(layout.From), taker
}

// Holds reports whether the shard carries out commands for a key. At most one shard does.
func (s *State) Holds(h Hash) bool {
	switch giver, taker := h.Candidates(s.Layout); {
	case s.Void:
		return false
	case giver == s.Shard:
		return giver == taker || !slices.Contains(s.Surrendered, taker)
	default:
		return taker == s.Shard && slices.Contains(s.Granted, giver)
	}
}
