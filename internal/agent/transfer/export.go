package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"
)

// Item is one that has been read whole.
type Item struct {
	Key   string
	Flags uint32
	// Expiry is the exptime to store it with.
	Expiry int64
	Value  []byte
}

// Export reads any server's items, a page at a time and the least recently used first. Unlike a Source, it holds every
// key in memory, and takes a server that is too old for meta commands.
func (s Server) Export(ctx context.Context, visit func([]Item) error) error {
	l, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	began, err := l.state()
	if err != nil {
		return err
	}
	if began.flushIn() > 0 {
		return errors.New("it has a delayed flush_all pending, which a copy would outlive; wait for that")
	}
	walk, read := "hash", (*line).readByMeta
	if began.checkVersion() != nil {
		walk, read = "all", (*line).readByGet
	}
	listed := map[string]entry{} // a walk of the LRUs can meet an item twice
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	silence := time.AfterFunc(s.Stall, func() { end(errors.New("it does not list its keys")) })
	err = s.listBy(ctx, walk, func(e entry) bool {
		silence.Reset(s.Stall)
		e.key = bytes.Clone(e.key)
		listed[string(e.key)] = e
		return true
	})
	silence.Stop()
	err = cmp.Or(context.Cause(ctx), err)
	entries := slices.SortedFunc(maps.Values(listed), func(a, b entry) int { return int(a.lastAccess - b.lastAccess) })

	for len(entries) > 0 && err == nil {
		count := 0
		for size := int64(0); count < min(len(entries), pageKeys) && size < pageValueBytes; count++ {
			size += entries[count].size
		}
		var items []Item
		if items, err = read(l, entries[:count], began.unixTime); err == nil && len(items) > 0 {
			err = visit(items)
		}
		entries = entries[count:]
	}
	return err
}

// send does not wait, since the connection may have no buffer. If it fails, so does the reading of the replies.
func (l *line) send(requests []byte) {
	l.extend()
	go func() { _, _ = l.Write(requests) }()
}

func (l *line) readValue(size uint64) ([]byte, error) {
	l.extend()
	value, err := io.ReadAll(io.LimitReader(l.replies, int64(size)))
	if err == nil {
		_, err = l.replies.Discard(len("\r\n"))
	}
	return value, err
}

func (l *line) readByMeta(page []entry, now int64) (items []Item, err error) {
	var requests []byte
	var returns []string
	page = slices.DeleteFunc(slices.Clone(page), func(e entry) bool {
		k, ok := spell(e.key)
		if ok {
			requests = k.appendCommand(requests, "mg ", " f t v u c\r\n")
		}
		return !ok
	})
	l.send(requests)
	for _, e := range page {
		it, hit, err := l.readHit()
		if err != nil {
			return nil, err
		} else if !hit {
			continue
		}
		value, err := l.readValue(it.size)
		if err != nil {
			return nil, err
		}
		if it.worthCopying() {
			items = append(items, Item{string(e.key), uint32(it.flags), it.expiry(now), value})
		}
		if k, _ := spell(e.key); it.won {
			returns = append(returns, k.returnToken(it.cas))
		}
	}
	return items, l.askAll(returns)
}

// readByGet takes each lifetime from the listing, and leaves out the keys that get cannot name.
func (l *line) readByGet(page []entry, _ int64) (items []Item, err error) {
	var requests []byte
	page = slices.DeleteFunc(slices.Clone(page), func(e entry) bool {
		k, ok := spell(e.key)
		if ok = ok && !k.base64; ok {
			requests = k.appendCommand(requests, "get ", "\r\n")
		}
		return !ok
	})
	l.send(requests)
	for _, e := range page {
		reply, err := l.readLine()
		if err != nil {
			return nil, err
		} else if string(reply) == "END" {
			continue
		}
		it, size := Item{Key: string(e.key), Expiry: e.expires}, uint64(0)
		rest, isHit := bytes.CutPrefix(reply, []byte("VALUE "+it.Key+" "))
		if _, err := fmt.Sscan(string(rest), &it.Flags, &size); !isHit || err != nil {
			return nil, fmt.Errorf("memcached answers get with %.40q", reply)
		}
		if it.Value, err = l.readValue(size); err == nil {
			_, err = l.readLine()
		}
		if err != nil {
			return nil, err
		}
		items = append(items, it)
	}
	return items, nil
}
