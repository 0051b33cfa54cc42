package router

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/loop/looptest"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract"
)

// These tests run routers and relays with no I/O and no clock, before a model of memcached. tests/relay and
// tests/router have the real one.

const maxItemBytes = 1 << 20

// items are a model of memcached's.
type items map[string]string

// carryOut returns the reply to the first request, and its size, which is zero unless that is whole.
func (m items) carryOut(input []byte) (reply string, size int) {
	line, rest, whole := bytes.Cut(input, []byte("\r\n"))
	if !whole {
		return "", 0
	}
	words := append(strings.Fields(string(line)), "", "")
	name, key := words[0], words[1]
	value, found := m[key]
	switch size = len(line) + 2; name {
	case "get", "gat":
		return m.get(words[1+strings.Count(name, "a"):]), size
	case "mg":
		if reply = "EN\r\n"; found {
			reply = "VA " + strconv.Itoa(len(value)) + "\r\n" + value + "\r\n"
		}
	case "set", "append":
		length, _ := strconv.Atoi(words[4])
		if size += length + 2; size > len(input) {
			return "", 0
		}
		if name == "set" {
			value = ""
		}
		if m[key], reply = value+string(rest[:length]), "STORED\r\n"; length >= maxItemBytes || words[2] != "0" {
			delete(m, key)
			reply = "SERVER_ERROR object too large for cache\r\n"
		}
	case "delete", "md":
		delete(m, key)
		reply = map[bool]string{true: "DELETED\r\n", false: "NOT_FOUND\r\n"}[found]
	case "stats":
		reply = fmt.Sprintf("STAT item_size_max %d\r\nEND\r\n", maxItemBytes)
	case "mn":
		reply = "MN\r\n"
	default:
		reply = "ERROR\r\n"
	}
	if slices.Contains(words, "noreply") || slices.Contains(words, "q") {
		reply = ""
	}
	return reply, size
}

func (m items) get(keys []string) string {
	var parts []string
	for _, key := range keys {
		if value, found := m[key]; found {
			parts = append(parts, "VALUE ", key, " 0 ", strconv.Itoa(len(value)), "\r\n", value, "\r\n")
		}
	}
	return strings.Join(append(parts, "END\r\n"), "")
}

// pod is a shard's.
type pod struct {
	*relay.Relay
	items items
	// frozen stops its memcached, and dead has that refuse connections. script, if set, may answer in its place.
	frozen, dead bool
	script       func(input []byte) (reply string, size int)
	// restarts counts its memcached's.
	restarts int64
	// closesAt is a request at which it closes the connection, with no reply to any that came with it.
	closesAt string
	conns    []*peer
	// links are its ends of routers' links.
	links []*looptest.End
	// written counts the bytes that memcached has sent.
	written int
	// unreachable has routers' dials fail.
	unreachable bool
	flushAt     time.Time
	holds       int
}

func (p *pod) Hold() {
	p.holds++
	p.Relay.Hold()
}

// Resume ends every hold.
func (p *pod) Resume() {
	for ; p.holds > 0; p.holds-- {
		p.Relay.Resume()
	}
}

// peer is a client, or memcached's end of a connection.
type peer struct {
	*looptest.End
	in, out []byte
	err     error
}

// exchange reads up to so many bytes, writes what it can, and returns how much that was.
func (p *peer) exchange(limit int) (read, written int) {
	if limit > 0 && p.err == nil {
		var data []byte
		data, p.err = p.Read(limit)
		p.in, read = append(p.in, data...), len(data)
	}
	if len(p.out) > 0 {
		written, _, _ = p.Write([][]byte{p.out})
		p.out = p.out[written:]
	}
	return read, written
}

func (p *pod) serve() (busy bool) {
	if p.frozen {
		return false
	}
	p.conns = slices.DeleteFunc(p.conns, func(c *peer) bool {
		read, written := c.exchange(math.MaxInt)
		if p.closesAt != "" && bytes.Contains(c.in, []byte(p.closesAt)) {
			c.Close(false)
			busy = true
			return true
		}
		for busy = busy || read+written > 0; len(c.out) == 0; {
			reply, size := "", 0
			if p.script != nil {
				reply, size = p.script(c.in)
			}
			if size == 0 {
				reply, size = p.items.carryOut(c.in)
			}
			if size == 0 {
				break
			}
			c.in, c.out, busy = c.in[size:], []byte(reply), true
		}
		ended := p.dead || c.Abandoned() || c.err != nil && len(c.out) == 0
		if p.written += written; ended {
			c.Close(false)
		}
		return ended
	})
	return busy
}

// world is a router and the pods that it reaches.
type world struct {
	testing.TB
	*looptest.World
	router *Router
	core   *core
	// pods own the shards, or in a shard's router are its own pod and the successor.
	pods    []*pod
	clients []*client
	// dialled are the router's ends of its links.
	dialled    []*looptest.End
	handedOver bool
}

func newWorld(t testing.TB, pods int) *world {
	w := &world{TB: t, World: looptest.New()}
	for range pods {
		w.addPod()
	}
	return w
}

func (w *world) addPod() *pod {
	p := &pod{items: items{}}
	dial := func() (loop.Socket, int64, error) {
		if p.dead {
			return nil, 0, syscall.ECONNREFUSED
		}
		ours, theirs := w.Pipe(200 << 10)
		p.conns = append(p.conns, &peer{End: theirs})
		return ours, p.restarts, nil
	}
	flush := func(order relay.FlushOrder) {
		if p.flushAt = w.Loop.Now.Add(order.Delay); order.Delay == 0 {
			clear(p.items)
			p.flushAt = time.Time{}
			p.Flushed()
		}
		p.AwaitFlush(p.flushAt)
		order.Done(nil)
	}
	p.Relay = relay.New([]*loop.Loop{w.Loop}, relay.Options{
		Extstore: true, Dial: dial, Flush: flush, Curve: insight.NewCurve(w.Loop.Now),
	})
	w.pods, w.Others = append(w.pods, p), append(w.Others, p.serve)
	return p
}

func (w *world) start(options Options) {
	options.MaxItemBytes = maxItemBytes
	options.Dial = func(to Destination) (Dialled, error) {
		p := w.pods[to.Shard]
		if to.Via.IsValid() {
			p = w.pods[1]
		}
		if p.unreachable {
			return Dialled{}, syscall.EHOSTUNREACH
		}
		ours, theirs := w.Pipe(contract.LinkSocketBytes(1))
		w.dialled, p.links = append(w.dialled, ours), append(p.links, theirs)
		w.Loop.Post(func() { p.Core(0).Serve(theirs, to.Link) })
		return Dialled{
			Socket: ours, IsFenced: func() bool { return false },
			HasSuccessor: func(contract.Backups) bool { return w.pods[to.Shard] != p },
		}, nil
	}
	w.router = New([]*loop.Loop{w.Loop}, options)
	w.core = w.router.cores[0]
	w.Others = append(w.Others, func() (busy bool) {
		for _, c := range w.clients {
			read, written := c.exchange(c.reads)
			busy = busy || read+written > 0
		}
		return busy
	})
	w.Settle()
}

func stateOf(shard int, layout contract.Layout) *holdings.State {
	return &holdings.State{Holdings: contract.Holdings{Shard: shard, Layout: layout}, Latest: layout}
}

// routed is a router of its own.
func routed(t testing.TB, shards int) *world {
	w, layout := newWorld(t, shards), contract.Layout{Epoch: 1, Step: contract.Done, From: shards, To: shards}
	for i, p := range w.pods {
		p.Own(stateOf(i, layout))
	}
	w.start(Options{})
	w.router.Learn(layout)
	w.Settle()
	return w
}

// alone is a shard whose clients do the hashing, and a successor.
func alone(t testing.TB, limits contract.Clients) *world {
	w := newWorld(t, 2)
	w.pods[0].Own(nil)
	w.start(Options{Clients: limits, Own: &OwnShard{
		Connect: func(loop int, r link.Router) link.Relay { return w.pods[0].Core(loop).Connect(r) },
	}})
	return w
}

func (w *world) handOver() {
	w.handedOver = true
	w.pods[0].Disown(netip.MustParseAddr("192.0.2.1"))
	w.pods[1].items = w.pods[0].items
	w.pods[0].items = items{}
	w.pods[1].Own(nil)
}

// keyOn returns one that a shard holds.
func (w *world) keyOn(shard int) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint("k", i); holdings.HashOf([]byte(key)).Shard(len(w.pods)) == shard {
			return key
		}
	}
}

func (w *world) closeClients() {
	for _, c := range w.clients {
		c.Close(false)
	}
	w.clients = nil
}

// expectAtRest closes the clients, after which the router must hold nothing.
func (w *world) expectAtRest() {
	w.Helper()
	w.closeClients()
	w.Advance(2 * movePatience)
	if held := w.router.requests.used.Load() + w.router.replies.used.Load(); held != 0 ||
		len(w.core.sessions)+w.router.Connections()+w.core.closing.Len() != 0 {
		w.Errorf("%d bytes, %d sessions and %d slots are left", held, len(w.core.sessions), w.router.Connections())
	}
	if parked := w.core.parked.Len(); parked > 0 {
		w.Errorf("%d sessions that have ended still wait for news", parked)
	}
}

type client struct {
	*peer
	w *world
	// accepted is the router's end.
	accepted *looptest.End
	// reads is how much it takes in each turn.
	reads int
}

func (w *world) connect() *client {
	ours, theirs := w.Pipe(contract.ClientSocketBytes)
	if !w.router.takeSlot() {
		w.Fatal("no slot is free")
	}
	w.router.admit(theirs, netip.Addr{})
	c := &client{peer: &peer{End: ours}, w: w, accepted: theirs, reads: math.MaxInt}
	w.clients = append(w.clients, c)
	return c
}

func (c *client) send(requests string) {
	c.out = append(c.out, requests...)
	c.w.Settle()
}

// expect takes all that has arrived, with no time passing.
func (c *client) expect(want string) {
	c.w.Helper()
	if c.w.Settle(); string(c.in) != want {
		at := 0
		for at < min(len(want), len(c.in)) && want[at] == c.in[at] {
			at++
		}
		c.w.Fatalf("got %d bytes and %v, want %d; from byte %d got %.80q, want %.80q",
			len(c.in), c.err, len(want), at, c.in[at:], want[at:])
	}
	c.in = nil
}

func (c *client) ask(requests, want string) {
	c.w.Helper()
	c.send(requests)
	c.expect(want)
}

// expectEnd takes nil for an orderly one.
func (c *client) expectEnd(want error) {
	c.w.Helper()
	c.reads = math.MaxInt
	if c.w.Settle(); !errors.Is(c.err, cmp.Or(want, io.EOF)) {
		c.w.Fatalf("the connection has %v, want %v", c.err, cmp.Or(want, io.EOF))
	}
}

func set(key, value string) string {
	return fmt.Sprintf("set %s 0 0 %d\r\n%s\r\n", key, len(value), value)
}
func hit(key, value string) string {
	return fmt.Sprintf("VALUE %s 0 %d\r\n%s\r\n", key, len(value), value)
}
