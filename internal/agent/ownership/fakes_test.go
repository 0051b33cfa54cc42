package ownership

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/flush"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
)

// fakeMemcached speaks as much as a copy, a wipe and a sweep need. It has keys, and every value is "v".
type fakeMemcached struct {
	mutex sync.Mutex
	keys  map[string]bool
	// unlisted makes it refuse to list its keys.
	unlisted bool
	// late, if set, keeps the first connection that stores a key waiting until it is closed.
	late    chan struct{}
	waiting atomic.Bool
}

func (*fakeMemcached) IsHung() bool { return false }
func (*fakeMemcached) IsDown() bool { return false }

func (*fakeMemcached) Silence() time.Duration { return 0 }

type noFlushes struct{}

func (noFlushes) Flush(time.Duration) error { return nil }
func (noFlushes) Cancel() error             { return nil }
func (noFlushes) Standing() flush.Standing  { return flush.Standing{} }

func (m *fakeMemcached) set(keys ...string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, key := range keys {
		m.keys[key] = true
	}
}

func (m *fakeMemcached) list() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Sorted(maps.Keys(m.keys))
}

func (m *fakeMemcached) serve(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go func() {
			defer conn.Close()
			for in := bufio.NewReader(conn); ; {
				words, err := readCommand(in)
				if err != nil {
					return
				}
				if words[0] == "ms" && m.late != nil && !m.waiting.Swap(true) {
					<-m.late
				}
				_, _ = io.WriteString(conn, m.reply(words))
			}
		}()
	}
}

// readCommand gives a binary delete as an md.
func readCommand(in *bufio.Reader) ([]string, error) {
	if first, _ := in.Peek(1); len(first) == 0 || first[0] != 0x80 {
		line, err := in.ReadString('\n')
		return strings.Fields(line), err
	}
	header := make([]byte, 24)
	if _, err := io.ReadFull(in, header); err != nil || header[1] == 0x0a {
		return []string{"binary-noop"}, err
	}
	key := make([]byte, binary.BigEndian.Uint16(header[2:]))
	_, err := io.ReadFull(in, key)
	return []string{"md", string(key)}, err
}

func (m *fakeMemcached) reply(words []string) (reply string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch words[0] {
	case "stats":
		for _, name := range []string{"oldest", "time", "uptime"} {
			reply += "STAT " + name + " 1\r\n"
		}
		return reply + "STAT limit_maxbytes 67108864\r\nSTAT curr_items " + strconv.Itoa(len(m.keys)) + "\r\nEND\r\n"
	case "lru_crawler":
		if m.unlisted || words[1] != "metadump" {
			return "ERROR\r\n"
		}
		for key := range m.keys {
			reply += "key=" + key + " la=1 size=64\n"
		}
		return reply + "END\r\n"
	case "mg":
		return map[bool]string{true: "VA 1 f0 t-1\r\nv\r\n", false: "EN\r\n"}[m.keys[words[1]]]
	case "ms":
		m.keys[words[1]] = true
	case "md":
		delete(m.keys, words[1])
	case "flush_all":
		clear(m.keys)
		return "OK\r\n"
	case "mn":
		return "MN\r\n"
	case "binary-noop":
		return "\x81\x0a" + strings.Repeat("\x00", 22)
	}
	return ""
}

// journal is what the relays of a test were told, in order.
type journal struct {
	mutex   sync.Mutex
	entries []string
}

func (j *journal) all() []string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.entries)
}

// fakeRelay has no clients.
type fakeRelay struct {
	name    string
	journal *journal
}

func (r fakeRelay) note(words ...any) {
	r.journal.mutex.Lock()
	defer r.journal.mutex.Unlock()
	r.journal.entries = append(r.journal.entries, strings.TrimSpace(r.name+" "+fmt.Sprintln(words...)))
}

func (r fakeRelay) Own(state *holdings.State) {
	switch {
	case state != nil && len(state.Surrendered) > 0:
		r.note("surrendered", state.Surrendered)
	case state != nil && len(state.Granted) > 0:
		r.note("granted", state.Granted)
	default:
		r.note("owns")
	}
}

func (r fakeRelay) Suspend(bool)          {}
func (r fakeRelay) Disown(via netip.Addr) { r.note("disowns", via) }
func (r fakeRelay) Hold()                 { r.note("holds") }
func (r fakeRelay) Resume()               { r.note("resumes") }
func (fakeRelay) Forward(net.Conn)        {}
func (fakeRelay) Pressing() bool          { return false }
func (fakeRelay) Close()                  {}

func (fakeRelay) Cover(role.Cover)                          {}
func (fakeRelay) TakeOver(uint64, time.Time)                {}
func (fakeRelay) Mark() uint64                              { return 0 }
func (fakeRelay) Note(context.Context, []string, int) error { return nil }

func (fakeRelay) Back(context.Context, relay.Pace) (ChangeFeed, error) {
	return nil, errors.ErrUnsupported
}

func (r fakeRelay) Settle(context.Context) error {
	r.note("settles")
	return nil
}

func (fakeRelay) Route(call *peer.Call, answer peer.Answer) {
	answer.Accepted = true
	_ = call.Reply(answer)
}

func (fakeRelay) IdleTimes() func([]byte) (int64, bool, bool) {
	return func([]byte) (int64, bool, bool) { return 0, false, false }
}

func (r fakeRelay) Follow(context.Context, relay.Pace, func([]byte) bool) (steps.ChangeLog, error) {
	return r, nil
}

func (fakeRelay) Take(context.Context, relay.Pace) (relay.Changes, error) {
	return relay.Changes{}, nil
}
