package memcache

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Item is one to store.
type Item struct {
	Key   string
	Flags uint32
	// Expiry is its exptime.
	Expiry int64
	Value  []byte
}

// Found is what Peek finds.
type Found struct {
	Value []byte
	// Seconds is the lifetime left, or -1 for ever. It is nil in the binary protocol.
	Seconds *int64

	hit Hit
}

// PageBytes is the unit in which memcached gives memory to a slab class.
const PageBytes = 1 << 20

// Stats are a server's, by name.
type Stats map[string]string

// Int is 0 for one that is missing, or is no whole number.
func (s Stats) Int(name string) int64 {
	n, _ := strconv.ParseInt(s[name], 10, 64)
	return n
}

// Status is how a server answers a change.
type Status uint8

const (
	// NotStored is for an add of a key that the server has, or a removal of one that it lacks.
	NotStored Status = iota
	// Stored means that the change was made.
	Stored
	// Exists is for a removal whose CAS value no longer matches. The binary protocol also answers an add with it.
	Exists
	// Refused is for an item that is too large, or that the server has no memory for.
	Refused
)

// Reply is the answer to a change. Only an added item has a CAS value.
type Reply struct {
	Status Status
	CAS    uint64
}

// dialect has for each command its request, and the reading of its reply.
type dialect interface {
	login(Login) []byte
	stats(group string) []byte
	flush(seconds uint32) []byte
	peek(key string) []byte
	add(Item) []byte
	remove(key string, cas uint64) []byte

	readDone(*Conn) error
	readStats(*Conn, Stats) error
	readFound(*Conn) (*Found, error)
	readChange(*Conn) (Reply, error)
}

// Stats merges those of some groups, such as "settings". The general ones are the group "", and the default.
func (c *Conn) Stats(groups ...string) (Stats, error) {
	if len(groups) == 0 {
		groups = []string{""}
	}
	stats := Stats{}
	for _, group := range groups {
		if err := c.Exchange(c.dialect.stats(group), func() error { return c.dialect.readStats(c, stats) }); err != nil {
			return nil, err
		}
	}
	return stats, nil
}

// MaxItemBytes is the server's -I.
func (c *Conn) MaxItemBytes() (int, error) {
	settings, err := c.Stats("settings")
	return int(settings.Int("item_size_max")), err
}

// FlushAll sends that command, which can miss an item that has just been read.
func (c *Conn) FlushAll() error { return c.expectDone(c.dialect.flush(0)) }

// Flush empties the server. A delay of 1 also takes the items of the present second, which no delay can miss. And it
// takes two flushes: a read can queue an item's move to the warm LRU for a second, which then dates it after the first.
func (c *Conn) Flush() error {
	for range 2 {
		if err := c.expectDone(c.dialect.flush(1)); err != nil {
			return err
		}
		time.Sleep(1500 * time.Millisecond)
	}
	return nil
}

// Versions returns the CAS value of each key that the server has.
func (c *Conn) Versions(keys []string) (map[string]uint64, error) {
	var requests []byte
	for _, key := range keys {
		requests = append(requests, c.dialect.peek(key)...)
	}
	versions := map[string]uint64{}
	return versions, c.Exchange(requests, func() error {
		for _, key := range keys {
			found, err := c.dialect.readFound(c)
			if err != nil {
				return err
			} else if found != nil {
				versions[key] = found.hit.CAS
			}
		}
		return nil
	})
}

// Peek returns nil for a miss.
func (c *Conn) Peek(key string) (found *Found, err error) {
	k, ok := Spell([]byte(key))
	if !ok {
		return nil, fmt.Errorf("no command can name a key of %d bytes like this", len(key))
	}
	err = c.Exchange(c.dialect.peek(key), func() (err error) {
		found, err = c.dialect.readFound(c)
		return err
	})
	if err == nil && found != nil && found.hit.Won {
		err = c.ReturnTokens([]Token{{k, found.hit.CAS}})
	}
	return found, err
}

// Add stores the items whose keys the server lacks. With an error, it has the replies to the first few.
func (c *Conn) Add(items []Item) ([]Reply, error) {
	var requests []byte
	for _, item := range items {
		requests = append(requests, c.dialect.add(item)...)
	}
	return c.change(requests, len(items))
}

// NextCAS lies between the CAS values that the server has given out, and those that it will. It is zero with -C.
func (c *Conn) NextCAS() (uint64, error) {
	const longAgo = protocol.LongestRelativeTime + 1
	stored, err := c.Add([]Item{{Key: rand.Text(), Expiry: longAgo}})
	if err != nil {
		return 0, err
	}
	return stored[0].CAS, nil
}

// Remove deletes each key, but spares one whose CAS value is given, and has changed. It waits for every reply.
func (c *Conn) Remove(keys []string, cas map[string]uint64) (removed, spared int, err error) {
	var requests []byte
	for _, key := range keys {
		requests = append(requests, c.dialect.remove(key, cas[key])...)
	}
	replies, err := c.change(requests, len(keys))
	for _, reply := range replies {
		switch reply.Status {
		case Stored:
			removed++
		case Exists:
			spared++
		case Refused:
			err = cmp.Or(err, errors.New("the server has no memory for a delete"))
		}
	}
	return removed, spared, err
}

func (c *Conn) change(requests []byte, count int) (replies []Reply, err error) {
	err = c.Exchange(requests, func() error {
		for range count {
			reply, err := c.dialect.readChange(c)
			if err != nil {
				return err
			}
			replies = append(replies, reply)
		}
		return nil
	})
	return replies, err
}
