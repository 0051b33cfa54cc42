package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

// Export reads any server's items, a page at a time and the least recently used first. Unlike a Source, it holds every
// key in memory, and takes a server that is too old for meta commands.
func (s Server) Export(ctx context.Context, visit func([]memcache.Item) error) error {
	conn, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	began, err := readState(conn)
	if err != nil {
		return err
	}
	if began.awaitsFlush {
		return errors.New("it has a delayed flush_all pending, which a copy would outlive; wait for that")
	}
	walk, read := memcache.ByHash, readByMeta
	if began.checkVersion() != nil {
		walk, read = memcache.ByLRU, readByGet
	}
	listed := map[string]memcache.Entry{} // a walk of the LRUs can meet an item twice
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	silence := time.AfterFunc(s.Stall, func() { end(errors.New("it does not list its keys")) })
	err = s.list(ctx, walk, func(e memcache.Entry) bool {
		silence.Reset(s.Stall)
		e.Key = bytes.Clone(e.Key)
		listed[string(e.Key)] = e
		return true
	})
	silence.Stop()
	err = cmp.Or(context.Cause(ctx), err)
	entries := slices.SortedFunc(maps.Values(listed), func(a, b memcache.Entry) int {
		return cmp.Compare(a.LastAccess, b.LastAccess)
	})

	for len(entries) > 0 && err == nil {
		count := 0
		for size := int64(0); count < min(len(entries), pageKeys) && size < pageValueBytes; count++ {
			size += entries[count].Size
		}
		var items []memcache.Item
		if items, err = read(conn, entries[:count], began.unixTime); err == nil && len(items) > 0 {
			err = visit(items)
		}
		entries = entries[count:]
	}
	return err
}

func readByMeta(conn *memcache.Conn, page []memcache.Entry, now int64) (items []memcache.Item, err error) {
	var requests []byte
	var tokens []memcache.Token
	page = slices.DeleteFunc(slices.Clone(page), func(e memcache.Entry) bool {
		k, ok := memcache.Spell(e.Key)
		if ok {
			requests = k.AppendCommand(requests, "mg ", " f t v u c\r\n")
		}
		return !ok
	})
	err = conn.Exchange(requests, func() error {
		for _, e := range page {
			hit, found, err := conn.ReadHit()
			if err != nil {
				return err
			} else if !found {
				continue
			}
			value, err := conn.ReadValue(hit.Size)
			if err != nil {
				return err
			}
			if it := (item{hit}); it.worthCopying() {
				items = append(items,
					memcache.Item{Key: string(e.Key), Flags: uint32(it.Flags), Expiry: it.expiry(now), Value: value})
			}
			if k, _ := memcache.Spell(e.Key); hit.Won {
				tokens = append(tokens, memcache.Token{Key: k, CAS: hit.CAS})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return items, conn.ReturnTokens(tokens)
}

// readByGet takes each lifetime from the listing, and leaves out the keys that get cannot name.
func readByGet(conn *memcache.Conn, page []memcache.Entry, _ int64) (items []memcache.Item, err error) {
	var requests []byte
	page = slices.DeleteFunc(slices.Clone(page), func(e memcache.Entry) bool {
		k, ok := memcache.Spell(e.Key)
		if ok = ok && !k.Base64; ok {
			requests = k.AppendCommand(requests, "get ", "\r\n")
		}
		return !ok
	})
	err = conn.Exchange(requests, func() error {
		for _, e := range page {
			it, found, err := conn.ReadGet(string(e.Key))
			if err != nil {
				return err
			}
			it.Expiry = e.Expires
			if found {
				items = append(items, it)
			}
		}
		return nil
	})
	return items, err
}
