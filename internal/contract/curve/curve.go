// Package curve is a cache's hit rate by its size, and the number of shards that this calls for. It is pure. The agents
// measure it, and they, the operator and the plugin all read it alike.
package curve

import (
	"cmp"
	"slices"
)

// Path is where a shard's agent answers a GET with its Shard, on contract.OperatorPort. Fields may be added to that,
// but never changed.
const Path = "/curve"

// Shard is the curve of one, for its recent reads.
type Shard struct {
	// MemoryBytes is its room for items, storage aside.
	MemoryBytes int64 `json:"memoryBytes"`
	// Shards is over how many the keys are spread. It is zero where clients hash, and in a pod that is not the owner.
	Shards int `json:"shards"`
	// Reads counts the keys that were asked for, over so many Seconds.
	Reads   float64 `json:"reads"`
	Seconds float64 `json:"seconds"`
	// Enough means that those reads are enough to tell. Idle means that they have since stopped.
	Enough bool `json:"enough"`
	Idle   bool `json:"idle"`
	// Points go by rising Size.
	Points []Point `json:"points"`
}

// Point is what a shard of another size would have done.
type Point struct {
	// Size is a multiple of the shard's own.
	Size    float64 `json:"size"`
	HitRate float64 `json:"hitRate"`
	// Filling is its gain in items, as a share of the reads. Its hit rate may yet rise by as much.
	Filling float64 `json:"filling"`
}

// At draws a straight line between two points, and is level beyond the ends.
func (s Shard) At(size float64) Point {
	if len(s.Points) == 0 {
		return Point{Size: size}
	}
	next, _ := slices.BinarySearchFunc(s.Points, size, func(p Point, size float64) int {
		return cmp.Compare(p.Size, size)
	})
	below, above := s.Points[max(next-1, 0)], s.Points[min(next, len(s.Points)-1)]
	if below.Size < above.Size {
		above.HitRate -= (above.HitRate - below.HitRate) * (above.Size - size) / (above.Size - below.Size)
	}
	above.Size = size
	return above
}

// Cache is the curves of a cache's shards. The hash gives each a fair sample of the keys, so any one of them is a
// rougher curve of the whole.
type Cache []Shard

// Reads is their sum.
func (c Cache) Reads() (sum float64) {
	for _, shard := range c {
		sum += shard.Reads
	}
	return sum
}

// Enough holds if it does for each shard.
func (c Cache) Enough() bool {
	return len(c) > 0 && !slices.ContainsFunc(c, func(s Shard) bool { return !s.Enough })
}

// Idle holds if it does for any shard.
func (c Cache) Idle() bool { return slices.ContainsFunc(c, func(s Shard) bool { return s.Idle }) }

// At weighs the shards by their rates of reads. Their counts would not do, since a busier one covers less time.
func (c Cache) At(size float64) Point {
	sum, total := Point{Size: size}, 0.0
	for _, shard := range c {
		p, rate := shard.At(size), shard.Reads/max(shard.Seconds, 1)
		sum.HitRate, sum.Filling, total = sum.HitRate+p.HitRate*rate, sum.Filling+p.Filling*rate, total+rate
	}
	if total > 0 {
		sum.HitRate, sum.Filling = sum.HitRate/total, sum.Filling/total
	}
	return sum
}
