package loop

import (
	"math/bits"

	"github.com/example/memcached-operator/internal/contract"
)

const smallestBuffer = 256

// Pool reuses one loop's buffers. They come in four sizes to each doubling, so that little of one goes unused.
type Pool struct {
	spare [4 * bits.UintSize][][]byte
	bytes int
}

func sizeClass(size int) (class, capacity int) {
	size = max(size, smallestBuffer) - 1
	shift := bits.Len(uint(size)) - 3
	return 4*shift + size>>shift&3, (size>>shift + 1) << shift
}

// Get returns an empty buffer with room for so many bytes.
func (p *Pool) Get(size int) []byte {
	class, capacity := sizeClass(size)
	last := len(p.spare[class]) - 1
	if last < 0 {
		return make([]byte, 0, capacity)
	}
	buffer := p.spare[class][last]
	p.spare[class][last], p.spare[class], p.bytes = nil, p.spare[class][:last], p.bytes-capacity
	return buffer
}

// Put takes back a buffer from Get, or nil.
func (p *Pool) Put(buffer []byte) {
	class, capacity := sizeClass(cap(buffer))
	if capacity != cap(buffer) || capacity > contract.SpareBytes/2 {
		return
	}
	if p.bytes+capacity > contract.SpareBytes {
		if len(p.spare[class]) > 0 {
			return
		}
		*p = Pool{} // the sizes in use have changed
	}
	p.spare[class], p.bytes = append(p.spare[class], buffer[:0]), p.bytes+capacity
}

// Grow makes room for so many more bytes.
func (p *Pool) Grow(buffer []byte, more int) []byte {
	if len(buffer)+more <= cap(buffer) {
		return buffer
	}
	larger := append(p.Get(len(buffer)+more), buffer...)
	p.Put(buffer)
	return larger
}

// Append is the built-in, for buffers of the pool.
func (p *Pool) Append(buffer, data []byte) []byte {
	if len(buffer)+len(data) > cap(buffer) {
		buffer = p.Grow(buffer, max(len(data), len(buffer)))
	}
	return append(buffer, data...)
}
