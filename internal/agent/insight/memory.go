package insight

import (
	"slices"
	"strconv"

	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// An item has a header, a CAS value, a NUL after its key and a line break after its value.
	headerBytes, extraBytes = 48, 8 + 1 + 2
	// pointerBytes stand in for a value that is on flash.
	pointerBytes = 12
)

// Memory is how a memcached keeps its items.
type Memory struct {
	bytes, flashBytes, leastFlashItem, maxItem int64
	// chunks are the sizes of its slab classes.
	chunks []int64
}

// MemoryOf takes a server's settings and its general stats.
func MemoryOf(stats memcache.Stats) Memory {
	m := Memory{
		bytes: stats.Int("maxbytes"), flashBytes: stats.Int("extstore_limit_maxbytes"),
		leastFlashItem: stats.Int("ext_item_size"), maxItem: stats.Int("item_size_max"),
	}
	const alignment = 8
	factor, _ := strconv.ParseFloat(stats["growth_factor"], 64)
	largest := min(max(stats.Int("slab_chunk_max"), alignment), memcache.PageBytes)
	for size := headerBytes + stats.Int("chunk_size"); factor > 1 && float64(size) < float64(largest)/factor; {
		size = (size + alignment - 1) / alignment * alignment
		m.chunks, size = append(m.chunks, size), max(int64(float64(size)*factor), size+1)
	}
	m.chunks = append(m.chunks, largest)
	return m
}

// charge is how much of the memory an item takes. One on flash takes as large a share as it does of that, if that is
// more. It is not ok for an item that memcached refuses.
func (m Memory) charge(keyBytes, valueBytes int64) (bytes int64, ok bool) {
	size := headerBytes + extraBytes + keyBytes + valueBytes
	if m.flashBytes > 0 && size >= m.leastFlashItem {
		share := float64(size) / float64(m.flashBytes)
		return max(m.chunk(size-valueBytes+pointerBytes), int64(share*float64(m.bytes))), size <= m.maxItem
	}
	return m.chunk(size), size <= m.maxItem
}

// chunk counts what a page wastes. An item that no class holds is spread over several.
func (m Memory) chunk(size int64) int64 {
	if class, _ := slices.BinarySearch(m.chunks, size); class < len(m.chunks) {
		return memcache.PageBytes / (memcache.PageBytes / m.chunks[class])
	}
	return size
}
