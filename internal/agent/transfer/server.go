// Package transfer reads items out of one memcached and stores them in another, with the meta protocol.
package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// ErrUnsupported means that a memcached cannot take part in a copy, however often it is asked.
var ErrUnsupported = errors.New("memcached cannot be copied")

// Server is a memcached: the pod's own, or for the plugin any other.
type Server struct {
	// Socket is the path of its Unix socket.
	Socket string
	// Connect stands in for Socket.
	Connect func(context.Context) (net.Conn, error)
	// Login is for Open. All but a delete needs the text protocol.
	Login memcache.Login
	// Stall is how long it may take over one exchange.
	Stall time.Duration
}

// Dial opens a connection.
func (s Server) Dial(ctx context.Context) (net.Conn, error) {
	if s.Connect != nil {
		return s.Connect(ctx)
	}
	return (&net.Dialer{Timeout: s.Stall}).DialContext(ctx, "unix", s.Socket)
}

// Open returns a connection that ends with ctx.
func (s Server) Open(ctx context.Context) (*memcache.Conn, error) { return s.openAs(ctx, s.Login) }

// OpenBinary is Open for the protocol that can name every key.
func (s Server) OpenBinary(ctx context.Context) (*memcache.Conn, error) {
	return s.openAs(ctx, memcache.Login{Binary: true})
}

func (s Server) openAs(ctx context.Context, login memcache.Login) (*memcache.Conn, error) {
	raw, err := s.Dial(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := memcache.Open(raw, login, s.Stall)
	if err == nil {
		conn.CloseWith(ctx)
	}
	return conn, err
}

// List visits the server's items, and misses none that stays meanwhile.
func (s Server) List(ctx context.Context, visit func(memcache.Entry) bool) error {
	return s.list(ctx, memcache.ByHash, visit)
}

// ListPrefix is List for the keys that begin so.
func (s Server) ListPrefix(ctx context.Context, prefix []byte, visit func(memcache.Entry) bool) error {
	return s.List(ctx, func(e memcache.Entry) bool { return !bytes.HasPrefix(e.Key, prefix) || visit(e) })
}

// ListPod is as memcache.Conn.ListPod, on a connection of its own.
func (s Server) ListPod(ctx context.Context, prefix []byte, visit func(memcache.Entry) bool) error {
	conn, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.ListPod(prefix, visit)
}

// list is as memcache.Conn.List, on a connection of its own.
func (s Server) list(ctx context.Context, walk memcache.Walk, visit func(memcache.Entry) bool) error {
	conn, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err = conn.List(walk, visit); errors.Is(err, memcache.ErrNoListing) {
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	return err
}

// Instance tells one memcached from the next on the same socket.
type Instance struct{ pid, started int64 }

// Inspect says which memcached the server is, and how many items it has.
func (s Server) Inspect(ctx context.Context) (_ Instance, items int64, err error) {
	conn, err := s.Open(ctx)
	if err != nil {
		return Instance{}, 0, err
	}
	defer conn.Close()
	now, err := readState(conn)
	return now.instance, now.items, err
}

// NextCAS is as in package memcache.
func (s Server) NextCAS(ctx context.Context) (uint64, error) {
	conn, err := s.OpenBinary(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	return conn.NextCAS()
}

// state is what a server says of itself.
type state struct {
	instance Instance
	version  string
	// memory is the room for items, with that of extstore.
	items, memory   int64
	freePagesWanted int64
	unixTime        int64
	// awaitsFlush means that a delayed flush_all is pending.
	awaitsFlush bool
}

func readState(conn *memcache.Conn) (state, error) {
	stats, err := conn.Stats("settings", "")
	if err != nil {
		return state{}, err
	}
	var missing error
	number := func(name string) int64 {
		n, err := strconv.ParseInt(stats[name], 10, 64)
		if err != nil {
			missing = fmt.Errorf("memcached's stats lack %s", name)
		}
		return n
	}
	const clockAtStart = 60 // ITEM_UPDATE_INTERVAL
	s := state{
		version: stats["version"], items: number("curr_items"), memory: number("limit_maxbytes"), unixTime: number("time"),
		instance:    Instance{pid: stats.Int("pid"), started: number("time") - number("uptime")},
		awaitsFlush: number("oldest") > number("uptime")+clockAtStart || stats[protocol.PendingFlushStat] != "",
	}
	if s.freePagesWanted = freePagesWanted(stats); s.freePagesWanted > 0 {
		s.memory += number("extstore_limit_maxbytes")
	}
	return s, missing
}

func (s state) checkVersion() error {
	version := make([]int, 3)
	_, err := fmt.Sscanf(s.version, "%d.%d.%d", &version[0], &version[1], &version[2])
	if err == nil && slices.Compare(version, []int{1, 6, 19}) < 0 {
		return fmt.Errorf("%w: version %s is older than 1.6.19", ErrUnsupported, s.version)
	}
	return nil
}

// Wipe returns once the server holds no item. One flush_all is not enough, since it can miss some.
func (s Server) Wipe(ctx context.Context) error {
	conn, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for {
		if now, err := readState(conn); err != nil || now.items == 0 {
			return err
		}
		if err := conn.Do("flush_all"); err != nil {
			return err
		}
		// The crawler may be busy or turned off; then the LRU's upkeep does the same, more slowly.
		if _, err := conn.Ask("lru_crawler crawl all"); err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
