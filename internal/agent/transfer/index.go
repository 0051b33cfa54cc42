package transfer

import (
	"encoding/binary"

	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// maxIndexBytes holds a million keys of 25 bytes.
	maxIndexBytes   = 32 << 20
	indexBlockBytes = 64 << 10
	// An item's record is its level, its key's length, four bytes for its size, and its key.
	recordHeadBytes = 6
)

// ranked is an item as the copy's plan sees it. bytes is the memory that it takes.
type ranked struct {
	key   []byte
	level int
	bytes int64
}

// index remembers a listing, so that each tier needs no other.
type index struct{ blocks [][]byte }

func (x *index) bytes() int64 { return int64(len(x.blocks)) * indexBlockBytes }

// add fails when the index is full.
func (x *index) add(item ranked) bool {
	last := len(x.blocks) - 1
	if last < 0 || len(x.blocks[last])+recordHeadBytes+len(item.key) > indexBlockBytes {
		x.blocks, last = append(x.blocks, make([]byte, 0, indexBlockBytes)), last+1
	}
	block := x.blocks[last]
	block = append(block, byte(item.level), byte(len(item.key)))
	x.blocks[last] = append(binary.BigEndian.AppendUint32(block, uint32(item.bytes)), item.key...)
	return len(item.key) <= memcache.MaxKeyBytes && x.bytes() <= maxIndexBytes
}

func (x *index) each(visit func(ranked) bool) {
	for _, block := range x.blocks {
		for len(block) > 0 {
			end := recordHeadBytes + int(block[1])
			size := binary.BigEndian.Uint32(block[2:])
			item := ranked{key: block[recordHeadBytes:end], level: int(block[0]), bytes: int64(size)}
			block = block[end:]
			if !visit(item) {
				return
			}
		}
	}
}
