package transfer

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"
)

const crawlerRetryDelay = 5 * time.Millisecond

var errCrawlerBusy = errors.New("the crawler is busy")

// entry is what memcached lists of an item.
type entry struct {
	key                     []byte
	lastAccess, class, size int64
	// expires is a Unix time, or 0 for never.
	expires int64
	fetched bool
}

// parseEntry reads a line such as "key=a%20b exp=-1 la=1800000000 cas=7 fetch=no cls=1 size=63". The key is appended
// to buffer.
func parseEntry(line, buffer []byte) (e entry, ok bool) {
	word, rest := nextWord(line)
	escaped, ok := bytes.CutPrefix(word, []byte("key="))
	for e.key = buffer; ok; escaped = escaped[2:] {
		plain, after, found := bytes.Cut(escaped, []byte{'%'})
		if e.key = append(e.key, plain...); !found {
			break
		}
		var err error
		if e.key, err = hex.AppendDecode(e.key, after[:min(2, len(after))]); err != nil || len(after) < 2 {
			return entry{}, false
		}
		escaped = after
	}
	for len(rest) > 0 {
		word, rest = nextWord(rest)
		name, value, _ := bytes.Cut(word, []byte{'='})
		switch string(name) {
		case "exp":
			e.expires = parseCount(value)
		case "la":
			e.lastAccess = parseCount(value)
		case "fetch":
			e.fetched = string(value) == "yes"
		case "cls":
			e.class = parseCount(value)
		case "size":
			e.size = parseCount(value)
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

// list calls visit for each item, until that returns false. The entry lasts only for the call. It walks the hash table,
// since a walk of the LRUs misses items that move, so any part of a listing is a fair sample.
func (s Server) list(ctx context.Context, visit func(entry) bool) error {
	return s.listBy(ctx, "hash", visit)
}

func (s Server) listBy(ctx context.Context, walk string, visit func(entry) bool) error {
	l, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	for {
		if _, err := io.WriteString(l, "lru_crawler metadump "+walk+"\r\n"); err != nil {
			return err
		}
		if err := l.readListing(visit); !errors.Is(err, errCrawlerBusy) {
			return err
		}
		time.Sleep(crawlerRetryDelay)
	}
}

func (l *line) readListing(visit func(entry) bool) error {
	buffer := make([]byte, 0, maxKeyBytes)
	for {
		reply, err := l.readLine()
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
		case bytes.HasPrefix(reply, []byte("BUSY")), bytes.HasPrefix(reply, []byte("ERROR locked")):
			return errCrawlerBusy
		case bytes.HasPrefix(reply, []byte("key=")): // which must not be quoted
			return fmt.Errorf("%w: its list of keys is malformed", ErrUnsupported)
		default:
			return fmt.Errorf("%w: asked to list its keys, it says %q", ErrUnsupported, reply)
		}
	}
}
