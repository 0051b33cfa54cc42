package transfer

import (
	"bytes"
	"context"
	"hash/maphash"
	"sync"

	"github.com/example/memcached-operator/internal/memcache"
)

// Merge is a Sink for a server that may have some of the Source's keys already, as in a conversion. Nothing tells which
// of two such items is the newer, so it keeps neither.
type Merge struct {
	*Sink
	rewriter
	rewritten []byte

	mutex sync.Mutex
	// conflicts are the deletions of keys that the server turned out to have.
	conflicts []byte
}

// Merge begins to merge items into the server's own.
func (s Server) Merge(ctx context.Context) (_ *Merge, err error) {
	m := &Merge{rewriter: rewriter{received: newKeyFilter()}}
	m.Sink, err = s.fill(ctx, m.noteConflict)
	return m, err
}

func (m *Merge) noteConflict(reply []byte) {
	if words := bytes.Split(reply, []byte(" ")); len(words) > 1 && string(words[0]) == "NS" {
		k := memcache.Key{Text: bytes.TrimPrefix(words[1], []byte("k")), Base64: len(words) > 2}
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.conflicts = k.AppendCommand(m.conflicts, "md ", " q\r\n")
	}
}

func (m *Merge) appendConflicts(commands []byte) []byte {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	commands, m.conflicts = append(commands, m.conflicts...), m.conflicts[:0]
	return commands
}

// Write passes commands on.
func (m *Merge) Write(commands []byte) (_ int, err error) {
	if m.rewritten, err = m.rewrite(m.rewritten[:0], commands, m.appendConflicts); err == nil {
		_, err = m.Sink.Write(m.rewritten)
	}
	if err != nil {
		return 0, err
	}
	return len(commands), nil
}

// Sync returns once every command has been carried out, and every conflict deleted.
func (m *Merge) Sync() error {
	if err := m.Sink.Sync(); err != nil {
		return err
	}
	if _, err := m.Sink.Write(m.appendConflicts(nil)); err != nil {
		return err
	}
	return m.Sink.Sync()
}

// Received reports whether a key has come from the Source. It errs only toward true.
func (m *Merge) Received(key []byte) bool { return m.received.has(key) }

// rewriter turns the first store of each key into an add, which fails if the server has that key.
type rewriter struct {
	received *keyFilter
	scanner
}

// rewrite takes any piece of the stream. between may add commands of its own.
func (r *rewriter) rewrite(out, in []byte, between func([]byte) []byte) ([]byte, error) {
	for len(in) > 0 {
		value, c, rest, err := r.next(in)
		if err != nil {
			return out, err
		}
		out, in = append(out, value...), rest
		if c.line == nil {
			continue
		}
		out = append(between(out), c.line...)
		if c.stores && !r.received.has(c.key) {
			out = append(out, " ME k"...)
		}
		r.received.add(c.key)
		out = append(out, "\r\n"...)
	}
	return out, nil
}

// keyFilter is a Bloom filter of 16 MiB. It errs for one key in 100,000 once it holds a million.
type keyFilter struct {
	seeds [3]maphash.Seed
	bits  []uint64
}

const filterBits = 1 << 27

func newKeyFilter() *keyFilter {
	return &keyFilter{
		seeds: [...]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed(), maphash.MakeSeed()},
		bits:  make([]uint64, filterBits/64),
	}
}

func (f *keyFilter) add(key []byte) {
	for _, seed := range f.seeds {
		bit := maphash.Bytes(seed, key) % filterBits
		f.bits[bit/64] |= 1 << (bit % 64)
	}
}

func (f *keyFilter) has(key []byte) bool {
	for _, seed := range f.seeds {
		if bit := maphash.Bytes(seed, key) % filterBits; f.bits[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}
