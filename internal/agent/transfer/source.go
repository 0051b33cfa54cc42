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
	to *target
}

// Source turns the items of a server into commands for Sinks.
type Source struct {
	// IsVoid, if set, picks by their CAS values the items that must not be copied.
	IsVoid func(cas uint64) bool

	server Server
	conn   *memcache.Conn
	began  state

	targets  []*target
	targetOf func(key []byte) int
	share    float64
	dropped  int64

	keys     []key
	requests []byte
}

// Read begins a copy, whose commands go to sink.
func (s Server) Read(ctx context.Context, sink io.Writer, clock Clock) (*Source, error) {
	return s.ReadPart(ctx, []Target{{sink, clock}}, func([]byte) int { return 0 }, 1)
}

// ReadPart begins a copy of about this share of the items. targetOf says where each goes, or -1 for nowhere.
func (s Server) ReadPart(
	ctx context.Context, targets []Target, targetOf func(key []byte) int, share float64,
) (*Source, error) {
	conn, err := s.open(ctx)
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

// Close ends the copy.
func (s *Source) Close() { s.conn.Close() }

// CopyKeys makes the successor's items under these keys the same as the server's, or absent. Each is deleted
// first, so that an older copy cannot stay behind when a newer one is left out or does not fit.
func (s *Source) CopyKeys(keys []string) error {
	for part := range slices.Chunk(keys, pageKeys) {
		page := make([][]byte, len(part))
		for i, raw := range part {
			page[i] = []byte(raw)
		}
		const reads = 2 // they are in use
		if err := cmp.Or(s.DeleteKeys(part), s.copyItems(page, reads)); err != nil {
			return err
		}
	}
	return nil
}

// DeleteKeys removes the successor's items under these keys.
func (s *Source) DeleteKeys(keys []string) error {
	for _, raw := range keys {
		if k, ok := memcache.Spell([]byte(raw)); ok {
			commands := s.targets[s.targetOf([]byte(raw))].commands
			_, _ = commands.Write(k.AppendCommand(commands.AvailableBuffer(), "md ", " q\r\n"))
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
		k := key{spelled, s.targets[s.targetOf(raw)]}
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
	if it.worthCopying() && (s.IsVoid == nil || !s.IsVoid(it.CAS)) {
		value = commands
		if _, err := value.Write(it.appendStore(commands.AvailableBuffer(), k.Key, now)); err != nil {
			return err
		}
	}
	if err := s.conn.CopyValue(value, it.Size); err != nil {
		return err
	}
	_, err := value.Write(it.appendReads(commands.AvailableBuffer(), k.Key, now, reads))
	return err
}
