// Package transfer reads items out of one memcached and stores them in another, with the meta protocol.
package transfer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// longestRelativeTime is in seconds. memcached takes more for a Unix time.
	longestRelativeTime = 30 * 24 * 60 * 60
	pageBytes           = 1 << 20 // of a slab class
)

// ErrUnsupported means that a memcached cannot take part in a copy, however often it is asked.
var ErrUnsupported = errors.New("memcached cannot be copied")

// Server is a memcached: the pod's own, or for Export any other.
type Server struct {
	// Socket is the path of its Unix socket.
	Socket string
	// Connect stands in for Socket.
	Connect func(context.Context) (net.Conn, error)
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

// line is a connection that ends with its context. It is never dialled again, so that a restart of memcached
// cannot go unseen.
type line struct {
	net.Conn
	replies *bufio.Reader
	stall   time.Duration
	detach  func() bool
	// head is readHit's buffer.
	head []byte
}

func (s Server) open(ctx context.Context) (*line, error) {
	conn, err := s.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return &line{
		Conn: conn, replies: bufio.NewReaderSize(conn, 64<<10), stall: s.Stall,
		detach: context.AfterFunc(ctx, func() { _ = conn.Close() }),
	}, nil
}

func (l *line) close() {
	l.detach()
	_ = l.Close()
}

func (l *line) extend() { _ = l.SetDeadline(time.Now().Add(l.stall)) }

// ask sends a command, and returns the first line of its reply.
func (l *line) ask(command string) (string, error) {
	l.extend()
	if _, err := io.WriteString(l, command+"\r\n"); err != nil {
		return "", err
	}
	reply, err := l.readLine()
	return string(reply), err
}

// askAll drops the replies.
func (l *line) askAll(commands []string) error {
	for _, command := range commands {
		if _, err := l.ask(command); err != nil {
			return err
		}
	}
	return nil
}

func (l *line) expect(command, want string) error {
	reply, err := l.ask(command)
	if err == nil && reply != want {
		return fmt.Errorf("memcached answers %q with %q", command, reply)
	}
	return err
}

func (l *line) readLine() ([]byte, error) {
	text, err := l.replies.ReadSlice('\n')
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r")), err
}

// state is what a server says of itself.
type state struct {
	version string
	// memory is the room for items, with that of extstore.
	items, memory, maxItemBytes int64
	freePagesWanted             int64
	// unixTime and clock are the same second: as a lifetime names it, and as flushAt does.
	unixTime, clock int64
	// flushAt is the second of the last flush_all, which may be yet to come.
	flushAt int64
}

// stats merges the replies to stats commands.
func (l *line) stats(commands ...string) (map[string]string, error) {
	stats := map[string]string{}
	for _, command := range commands {
		reply, err := l.ask(command)
		for err == nil && strings.HasPrefix(reply, "STAT ") {
			name, value, _ := strings.Cut(reply[len("STAT "):], " ")
			stats[name] = value
			var next []byte
			next, err = l.readLine()
			reply = string(next)
		}
		if err != nil {
			return nil, err
		}
	}
	return stats, nil
}

func (l *line) state() (state, error) {
	stats, err := l.stats("stats settings", "stats")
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
		version: stats["version"], items: number("curr_items"), memory: number("limit_maxbytes"), flushAt: number("oldest"),
		unixTime: number("time"), clock: number("uptime") + clockAtStart, maxItemBytes: number("item_size_max"),
	}
	if s.freePagesWanted = freePagesWanted(stats); s.freePagesWanted > 0 {
		s.memory += number("extstore_limit_maxbytes")
	}
	return s, missing
}

// chunkBytes is the memory that an item takes in each slab class that is in use.
func (l *line) chunkBytes() (map[int64]int64, error) {
	stats, err := l.stats("stats slabs")
	chunks := map[int64]int64{}
	for name, value := range stats {
		if class, ok := strings.CutSuffix(name, ":chunks_per_page"); ok {
			id, _ := strconv.ParseInt(class, 10, 64)
			perPage, _ := strconv.ParseInt(value, 10, 64)
			chunks[id] = pageBytes / max(perPage, 1)
		}
	}
	return chunks, err
}

// flushIn is the delay that makes a flush_all fall due with the one that is pending, or 0 if none is.
func (s state) flushIn() int64 {
	if s.flushAt <= s.clock {
		return 0
	}
	return s.flushAt - s.clock + 1
}

func (s state) checkVersion() error {
	version := make([]int, 3)
	_, err := fmt.Sscanf(s.version, "%d.%d.%d", &version[0], &version[1], &version[2])
	if err == nil && slices.Compare(version, []int{1, 6, 19}) < 0 {
		return fmt.Errorf("%w: version %s is older than 1.6.19", ErrUnsupported, s.version)
	}
	return nil
}

// scheduleFlush sends a delayed flush_all. That replaces the last flush, and so brings back every item that it
// had only hidden: call it after a Wipe alone.
func (l *line) scheduleFlush(seconds int64) error {
	if seconds == 0 {
		return nil
	}
	if seconds > longestRelativeTime {
		now, err := l.state()
		if err != nil {
			return err
		}
		seconds += now.unixTime
	}
	return l.expect(fmt.Sprint("flush_all ", seconds), "OK")
}

func (s Server) state(ctx context.Context) (state, error) {
	l, err := s.open(ctx)
	if err != nil {
		return state{}, err
	}
	defer l.close()
	return l.state()
}

// MaxItemBytes is the server's -I.
func (s Server) MaxItemBytes(ctx context.Context) (int, error) {
	now, err := s.state(ctx)
	return int(now.maxItemBytes), err
}

// Wipe returns once the server holds no item, and keeps a delayed flush_all. One flush_all is not enough: it can
// miss items of the current second, and it only hides the rest, until a delayed flush_all reveals them again.
func (s Server) Wipe(ctx context.Context) error {
	l, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	before, err := l.state()
	now := before
	for err == nil && now.items > 0 {
		if err := l.expect("flush_all", "OK"); err != nil {
			return err
		}
		// The crawler may be busy or turned off; then the LRU's upkeep does the same, more slowly.
		if _, err := l.ask("lru_crawler crawl all"); err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
		now, err = l.state()
	}
	if err != nil {
		return err
	}
	now.flushAt = before.flushAt
	return l.scheduleFlush(now.flushIn())
}
