package transfer

import (
	"math"
	"strconv"

	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// item is a hit, as the copy treats it.
type item struct{ memcache.Hit }

// worthCopying leaves out a stale item and a stand-in, since a copy would pass for the real thing. It also leaves out
// one that expired as it was read, whose lifetime has wrapped around.
func (it item) worthCopying() bool {
	return !it.Stale && (!it.Claimed || it.Size > 0) && (it.Immortal || it.Seconds > 0 && it.Seconds <= math.MaxInt32)
}

// expiry is the copy's exptime. Each memcached's clock ticks once a second, at a moment of its own, so it takes a
// second more for a copy never to expire before its original. now is the successor's Unix time, or a second less.
func (it item) expiry(now int64) int64 {
	switch seconds := int64(it.Seconds) + 1; {
	case it.Immortal:
		return 0
	case seconds > protocol.LongestRelativeTime:
		return min(now+1+seconds, math.MaxInt32)
	default:
		return seconds
	}
}

// appendStore appends the command that stores the item, up to its value.
func (it item) appendStore(buffer []byte, k memcache.Key, now int64, quiet bool) []byte {
	buffer = k.AppendSet(buffer, it.Size)
	if it.Flags != 0 {
		buffer = strconv.AppendUint(append(buffer, " F"...), it.Flags, 10)
	}
	if !it.Immortal {
		buffer = strconv.AppendInt(append(buffer, " T"...), it.expiry(now), 10)
	}
	if quiet {
		buffer = append(buffer, " q"...)
	}
	return append(buffer, "\r\n"...)
}

// appendReads appends commands that count as reads of an item that clients have read. One marks it as fetched, and
// a second as active, which keeps it from eviction. touch is the only such command that has no reply, as a sink of
// any version requires, and it cannot name an encoded key.
func (it item) appendReads(buffer []byte, k memcache.Key, now int64, reads int) []byte {
	for ; reads > 0 && it.Fetched && !k.Base64; reads-- {
		buffer = append(append(append(buffer, "touch "...), k.Text...), ' ')
		buffer = append(strconv.AppendInt(buffer, it.expiry(now), 10), " noreply\r\n"...)
	}
	return buffer
}
