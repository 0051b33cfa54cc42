package transfer

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

// slabClass holds the items of about one size.
type slabClass struct{ chunksPerPage, usedChunks, pages int64 }

// slabs are a server's classes that are in use, by their numbers.
type slabs map[int64]slabClass

func readSlabs(conn *memcache.Conn) (slabs, error) {
	stats, err := conn.Stats("slabs")
	classes := slabs{}
	for name := range stats {
		if class, ok := strings.CutSuffix(name, ":chunks_per_page"); ok {
			id, _ := strconv.ParseInt(class, 10, 64)
			classes[id] = slabClass{
				chunksPerPage: max(stats.Int(name), 1),
				usedChunks:    stats.Int(class + ":used_chunks"), pages: stats.Int(class + ":total_pages"),
			}
		}
	}
	return classes, err
}

// bytesOf is the memory that an item takes.
func (s slabs) bytesOf(e memcache.Entry) int64 {
	if class, known := s[e.Class]; known {
		return max(e.Size, memcache.PageBytes/class.chunksPerPage)
	}
	return e.Size
}

func (s slabs) usedBytes() (bytes int64) {
	for _, class := range s {
		bytes += class.usedChunks * memcache.PageBytes / class.chunksPerPage
	}
	return bytes
}

// freePages takes pages from the classes that can spare them, until the server has so many for any class. A store that
// finds none evicts an item of its own class, however hot that is, and however much room the others have.
func freePages(ctx context.Context, conn *memcache.Conn, memory, wanted int64) error {
	// A page cannot move while one of its items is in use.
	const patience, interval = 2 * time.Second, 2 * time.Millisecond
	for most, movedAt := int64(-1), time.Now(); ctx.Err() == nil && time.Since(movedAt) < patience; time.Sleep(interval) {
		classes, err := readSlabs(conn)
		if err != nil {
			return err
		}
		free, from, spare := memory/memcache.PageBytes, int64(0), int64(0)
		for id, class := range classes {
			free -= class.pages
			if n := class.pages - class.usedChunks/class.chunksPerPage - 1; n > spare {
				from, spare = id, n
			}
		}
		if free >= wanted || spare == 0 {
			return nil
		}
		if free > most {
			most, movedAt = free, time.Now()
		}
		if _, err := conn.Ask(fmt.Sprint("slabs reassign ", from, " 0")); err != nil { // it may be BUSY with the last
			return err
		}
	}
	return ctx.Err()
}
