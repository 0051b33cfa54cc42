package memcache

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

const crawlerRetryDelay = 5 * time.Millisecond

var errCrawlerBusy = errors.New("the crawler is busy")

// ErrNoListing means that a server does not list its keys, however often it is asked.
var ErrNoListing = errors.New("memcached does not list its keys")

// Walk is the order of a listing.
type Walk string

const (
	// ByHash misses no item that stays, and any part of it is a fair sample.
	ByHash Walk = "hash"
	// ByLRU works on older servers too. It can miss an item that moves, or meet it twice.
	ByLRU Walk = "all"
)

// Entry is what memcached lists of an item.
type Entry struct {
	Key                     []byte
	LastAccess, Class, Size int64
	// Expires is a Unix time, or 0 for never.
	Expires int64
	Fetched bool
	CAS     uint64
}

// parseEntry reads a line such as "key=a%20b exp=-1 la=1800000000 cas=7 fetch=no cls=1 size=63". The key is appended
// to buffer.
func parseEntry(line, buffer []byte) (e Entry, ok bool) {
	word, rest := nextWord(line)
	escaped, ok := bytes.CutPrefix(word, []byte("key="))
	for e.Key = buffer; ok; escaped = escaped[2:] {
		plain, after, found := bytes.Cut(escaped, []byte{'%'})
		e.Key = append(e.Key, plain...)
		if !found {
			break
		}
		var err error
		if e.Key, err = hex.AppendDecode(e.Key, after[:min(2, len(after))]); err != nil || len(after) < 2 {
			return Entry{}, false
		}
		escaped = after
	}
	for len(rest) > 0 {
		word, rest = nextWord(rest)
		name, value, _ := bytes.Cut(word, []byte{'='})
		switch string(name) {
		case "exp":
			e.Expires = parseCount(value)
		case "la":
			e.LastAccess = parseCount(value)
		case "fetch":
			e.Fetched = string(value) == "yes"
		case "cas":
			e.CAS, _ = parseNumber(value)
		case "cls":
			e.Class = parseCount(value)
		case "size":
			e.Size = parseCount(value)
		}
	}
	return e, ok
}

// parseCount gives 0 for nonsense, which only puts an item out of its turn.
func parseCount(digits []byte) int64 {
	if n, ok := parseNumber(digits); ok && n < 1<<40 {
		return int64(n)
	}
	return 0
}

// List calls visit for each item, until that returns false, after which the connection is of no further use. The Entry
// lasts only for the call. It waits for as long as the server's one crawler is busy, or slow.
func (c *Conn) List(walk Walk, visit func(Entry) bool) error {
	return c.list("lru_crawler metadump "+string(walk), visit)
}

// ListPod is List by protocol.PodDump, which only an agent takes.
func (c *Conn) ListPod(prefix []byte, visit func(Entry) bool) error {
	return c.list(protocol.PodDump(prefix), visit)
}

func (c *Conn) list(command string, visit func(Entry) bool) error {
	_ = c.conn.SetReadDeadline(time.Time{})
	for {
		if _, err := io.WriteString(c, command+"\r\n"); err != nil {
			return err
		}
		if err := c.readListing(visit); !errors.Is(err, errCrawlerBusy) {
			return err
		}
		time.Sleep(crawlerRetryDelay)
	}
}

func (c *Conn) readListing(visit func(Entry) bool) error {
	buffer := make([]byte, 0, MaxKeyBytes)
	for {
		reply, err := c.ReadLine()
		if err != nil {
			return err
		}
		switch e, ok := parseEntry(reply, buffer); {
		case ok:
			if !visit(e) {
				return nil
			}
		case string(reply) == "END":
			return nil
		case string(reply) == "OK": // from 1.6.43
		case protocol.IsBusy(reply):
			return errCrawlerBusy
		case bytes.HasPrefix(reply, []byte("key=")): // which must not be quoted
			return fmt.Errorf("%w: the list is malformed", ErrNoListing)
		default:
			return fmt.Errorf("%w: it says %+.200q", ErrNoListing, reply)
		}
	}
}
