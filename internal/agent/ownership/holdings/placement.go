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

// candidates are the shards that may hold a key under a layout. They are the same unless the key is in a move.
func (h Hash) candidates(layout contract.Layout) (giver, taker int) {
	taker = h.Shard(layout.To)
	if !layout.Moving() {
		return taker, taker
	}
	return h.Shard(layout.From), taker
}

// Keeps reports whether an item under a key would be no leftover.
func (s *State) Keeps(h Hash) bool { return s.holdsFor(s.Shard, h) }

// holdsFor is Holds for the clients that have connected to one shard. That makes a difference only in a conversion.
func (s *State) holdsFor(origin int, h Hash) bool {
	if s.Void || !s.Layout.Converting() {
		return s.Holds(h)
	}
	taker := h.Shard(s.Layout.To)
	if origin == s.Shard {
		return !slices.Contains(s.Surrendered, taker)
	}
	return taker == s.Shard && slices.Contains(s.Granted, origin)
}

// Holds reports whether the shard carries out any client's commands for a key. At most one shard does.
func (s *State) Holds(h Hash) bool {
	switch giver, taker := h.candidates(s.Layout); {
	case s.Void:
		return false
	case s.Layout.Converting():
		return taker == s.Shard && len(s.Granted) == s.Layout.To-1
	case giver == s.Shard:
		return giver == taker || !slices.Contains(s.Surrendered, taker)
	default:
		return taker == s.Shard && slices.Contains(s.Granted, giver)
	}
}

// Route is a key's way from one router.
type Route struct {
	hash   Hash
	layout contract.Layout
	origin int
	// Giver and Taker are the shards that may hold the key.
	Giver, Taker int
}

// Route takes the router's layout, and the shard of its pod. A router's own pod has none, and no route in a conversion.
func (h Hash) Route(layout contract.Layout, origin int) Route {
	r := Route{hash: h, layout: layout, origin: origin}
	r.Giver, r.Taker = h.candidates(layout)
	if layout.Converting() {
		r.Giver = origin
	}
	if layout.ClientsHash() {
		r.Taker = origin
	}
	return r
}

// EndsAt reports whether the router may send the key to one of those two.
func (r *Route) EndsAt(s *State) bool {
	if r.layout.Converting() {
		return s.Layout.Epoch == r.layout.Epoch && s.holdsFor(r.origin, r.hash)
	}
	return s.Holds(r.hash)
}
