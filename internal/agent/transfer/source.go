package transfer

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

// Clock is the successor's memcached's clock: it showed Unix, or more, at the time At.
type Clock struct {
	Unix int64
	At   time.Time
}

func (c Clock) now() int64 { return c.Unix + int64(time.Since(c.At)/time.Second) }

// requestBytes bounds one pipeline of mg. That must fit in a socket's buffer, since it is written before any reply is
// read.
const requestBytes = 64 << 10

// leastChunkBytes is less than any value that memcached stores in several pieces, whatever its slab_chunk_max.
const leastChunkBytes = 8 << 10

// Target is a Sink, and the clock of its server.
type Target struct {
	Sink  io.Writer
	Clock Clock
}

type target struct {
	commands *bufio.Writer
	clock    Clock
	// now is the clock as a page was asked for.
	now, copied int64
}

// key is one that has been asked for, and where its item goes.
type key struct {
	memcache.Key
	raw       []byte
	to        *target
	isSuspect bool
}

// Survivors are the items that the last flush has missed, which must not be copied.
type Survivors interface {
	// Suspects is asked before an item is read. If it holds, Covers tells by the CAS value.
	Suspects(key []byte) bool
	Covers(cas uint64) bool
}

// Source turns the items of a server into commands for Sinks.
type Source struct {
	// Survivors may be nil.
	Survivors Survivors

	server Server
	conn   *memcache.Conn
	began  state

	targets  []*target
	targetOf func(key []byte) int
	share    float64
	dropped  int64

	keys     []key
	requests []byte
	// mirroring is set during Mirror, and chunked are the keys of its last call whose stores can fail halfway.
	mirroring bool
	chunked   []string
}

// Read begins a copy, whose commands go to sink.
func (s Server) Read(ctx context.Context, sink io.Writer, clock Clock) (*Source, error) {
	return s.ReadPart(ctx, []Target{{sink, clock}}, func([]byte) int { return 0 }, 1)
}

// ReadPart begins a copy of about this share of the items. targetOf says where each goes, or -1 for nowhere.
func (s Server) ReadPart(
	ctx context.Context, targets []Target, targetOf func(key []byte) int, share float64,
) (*Source, error) {
	conn, err := s.Open(ctx)
	if err != nil {
		return nil, err
	}
	began, err := readState(conn)
	if err == nil {
		err = began.checkVersion()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	source := &Source{server: s, conn: conn, began: began, targetOf: targetOf, share: share}
	for _, t := range targets {
		source.targets = append(source.targets, &target{commands: bufio.NewWriterSize(t.Sink, 60<<10), clock: t.Clock})
	}
	return source, nil
}

// Instance is the server that is being read.
func (s *Source) Instance() Instance { return s.began.instance }

// Copied is about how many items CopyAll has sent to a target.
func (s *Source) Copied(target int) int64 { return s.targets[target].copied }

// Dropped is about how many it has left out, for want of room.
func (s *Source) Dropped() int64 { return s.dropped }

func (s *Source) flush() (err error) {
	for _, t := range s.targets {
		err = cmp.Or(err, t.commands.Flush())
	}
	return err
}

// CopyKeys makes the successor's items under these keys the same as the server's, or absent. Each is deleted
// first, so that an older copy cannot stay behind when a newer one is left out or does not fit.
func (s *Source) CopyKeys(keys []string) error {
	for part := range slices.Chunk(keys, pageKeys) {
		page := make([][]byte, len(part))
		for i, raw := range part {
			page[i] = []byte(raw)
		}
		if !s.mirroring {
			if err := s.DeleteKeys(part); err != nil {
				return err
			}
		}
		const reads = 2 // they are in use
		if err := s.copyItems(page, reads); err != nil {
			return err
		}
	}
	return nil
}

// Mirror is CopyKeys for a backup, which may take over after any command, and so must never be without a key that the
// server has. memcached deletes an item whose store it refuses, unless that fails halfway. So if the Sink has Refused
// any, the caller must delete the keys that are returned.
func (s *Source) Mirror(keys []string) (chunked []string, err error) {
	s.mirroring, s.chunked = true, nil
	defer func() { s.mirroring = false }()
	err = s.CopyKeys(keys)
	return s.chunked, err
}

// Touch has a backup read these keys, as clients have. They go with the next commands.
func (s *Source) Touch(keys []string) {
	for _, raw := range keys {
		if k, ok := memcache.Spell([]byte(raw)); ok {
			key{Key: k, to: s.targets[0]}.send("mg ")
		}
	}
}

// send writes a quiet command. A failure shows at the next flush.
func (k key) send(command string) {
	_, _ = k.to.commands.Write(k.AppendCommand(k.to.commands.AvailableBuffer(), command, " q\r\n"))
}

// DeleteKeys removes the successor's items under these keys.
func (s *Source) DeleteKeys(keys []string) error {
	for _, raw := range keys {
		if k, ok := memcache.Spell([]byte(raw)); ok {
			key{Key: k, to: s.targets[s.targetOf([]byte(raw))]}.send("md ")
		}
	}
	return s.flush()
}

func (s *Source) copyItems(keys [][]byte, reads int) error {
	for _, raw := range keys {
		spelled, ok := memcache.Spell(raw)
		if !ok {
			continue // it is never copied, so it never needs deleting either
		}
		k := key{spelled, raw, s.targets[s.targetOf(raw)], s.Survivors != nil && s.Survivors.Suspects(raw)}
		flags := " f t v u h c k\r\n" // only with k does the reply say whether the key was stored encoded
		if k.Base64 {
			flags = " f t v u h c\r\n" // but k could return a raw line break
		}
		s.keys, s.requests = append(s.keys, k), k.AppendCommand(s.requests, "mg ", flags)
		if len(s.requests) >= requestBytes {
			if err := s.fetch(reads); err != nil {
				return err
			}
		}
	}
	return cmp.Or(s.fetch(reads), s.flush())
}

// fetch sends the requests, and passes on each hit. Replies come in the order of the keys.
func (s *Source) fetch(reads int) error {
	if len(s.keys) == 0 {
		return nil
	}
	for _, t := range s.targets {
		t.now = t.clock.now()
	}
	s.conn.Extend()
	if _, err := s.conn.Write(s.requests); err != nil {
		return err
	}
	var tokens []memcache.Token
	for _, k := range s.keys {
		it, hit, err := s.conn.ReadHit()
		if err != nil {
			return err
		} else if !hit {
			if s.mirroring {
				k.send("md ")
			}
			continue
		}
		if err := s.copyItem(k, item{it}, reads); err != nil {
			return err
		}
		if it.Won {
			tokens = append(tokens, memcache.Token{Key: k.Key, CAS: it.CAS})
		}
	}
	s.keys, s.requests = s.keys[:0], s.requests[:0]
	return s.conn.ReturnTokens(tokens)
}

func (s *Source) copyItem(k key, it item, reads int) error {
	commands, now := k.to.commands, k.to.now
	if it.Base64 && !k.Base64 {
		if encoded, ok := memcache.Encode(k.Text); ok {
			k.Key = encoded
		}
	}
	value := io.Discard
	if it.worthCopying() && (!k.isSuspect || !s.Survivors.Covers(it.CAS)) {
		value = commands
		// A quiet store that fails halfway says nothing.
		mayFail := s.mirroring && it.Size >= leastChunkBytes
		if mayFail {
			s.chunked = append(s.chunked, string(k.raw))
		}
		if _, err := value.Write(it.appendStore(commands.AvailableBuffer(), k.Key, now, !mayFail)); err != nil {
			return err
		}
	} else if s.mirroring {
		k.send("md ")
	}
	if err := s.conn.CopyValue(value, it.Size); err != nil {
		return err
	}
	_, err := value.Write(it.appendReads(commands.AvailableBuffer(), k.Key, now, reads))
	return err
}
