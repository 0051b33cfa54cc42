package transfer

import (
	"context"
	"math"

	"github.com/example/memcached-operator/internal/memcache"
)

// Need is the memory that some items take, and in how many slab classes.
type Need struct {
	Bytes   int64 `json:"bytes"`
	Classes int64 `json:"classes"`
}

// Room is what a server has made for other servers' items.
type Room struct {
	// Share is how much of them fits, from 0 to 1. Dropped counts its own that have made way.
	Share   float64
	Dropped int64
}

// MakeRoom prepares a server that has items of its own for more. If not all fit, both sides keep the same share of
// their bytes, the hottest: the hash gives every shard the same mix of hot and cold.
func (s Server) MakeRoom(ctx context.Context, need Need, idle IdleTimes) (room Room, err error) {
	conn, err := s.Open(ctx)
	if err != nil {
		return room, err
	}
	defer conn.Close()
	began, err := readState(conn)
	if err != nil || began.freePagesWanted > 0 { // extstore frees memory by itself
		return Room{Share: 1}, err
	}
	classes, err := readSlabs(conn)
	if err != nil {
		return room, err
	}

	// The last page of each class is half empty.
	partPages := max(need.Classes, int64(len(classes)))
	memory := max(began.memory-partPages*memcache.PageBytes/2, began.memory/2)
	room.Share = 1
	if classes.usedBytes()+need.Bytes > memory {
		rank := func(e memcache.Entry) ranked { return rank(e, began, classes, idle) }
		if room, err = s.trim(ctx, rank, memory, need.Bytes); err != nil {
			return room, err
		}
	}
	pages := int64(math.Ceil(room.Share*float64(need.Bytes)/memcache.PageBytes)) + need.Classes
	return room, freePages(ctx, conn, began.memory, pages)
}

// trim deletes the coldest items, unless so many more bytes fit beside those that have not expired.
func (s Server) trim(ctx context.Context, rank func(memcache.Entry) ranked, memory, more int64) (Room, error) {
	var own census
	err := s.List(ctx, func(e memcache.Entry) bool {
		item := rank(e)
		own[item.level] += item.bytes
		return true
	})
	held := own.through(levels - 1)
	if err != nil || held+more <= memory {
		return Room{Share: 1}, err
	}
	// The hottest items come last, and must still find pages after what clients have stored meanwhile.
	const filled = 0.9
	share := filled * float64(memory) / float64(held+more)
	kept := own.hottest(int64(share * float64(held)))
	dropped, err := s.deleteEntries(ctx, func(e memcache.Entry) bool {
		item := rank(e)
		return !kept.admit(item.level, item.bytes)
	})
	return Room{Share: share, Dropped: int64(dropped)}, err
}
