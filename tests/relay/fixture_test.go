//go:build agent

// Package relay_test compares a router and its relay with a real memcached, also through the steps of a handover.
package relay_test

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/must"
)

// patience only ends a test that hangs.
const patience = 30 * time.Second

// client speaks the text protocol by hand.
type client struct {
	t *testing.T
	net.Conn
	replies *bufio.Reader
}

func connect(t *testing.T, dial dial) *client {
	t.Helper()
	conn, err := dial(t.Context())
	must.Succeed(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must.Succeed(t, conn.SetDeadline(time.Now().Add(patience)))
	return &client{t, conn, bufio.NewReader(conn)}
}

func (c *client) send(request string) {
	c.t.Helper()
	_, err := io.WriteString(c, request)
	must.Succeed(c.t, err)
}

func (c *client) line() string {
	c.t.Helper()
	line, err := c.replies.ReadString('\n')
	must.Succeed(c.t, err)
	return strings.TrimSuffix(line, "\r\n")
}

// ask sends a request, and expects these lines in reply.
func (c *client) ask(request string, want ...string) {
	c.t.Helper()
	c.send(request)
	for _, line := range want {
		if got := c.line(); got != line {
			c.t.Fatalf("%.80q got %.80q, want %.80q", request, got, line)
		}
	}
}

func (c *client) expectClosed() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.replies); len(rest) > 0 || err != nil && !errors.Is(err, syscall.ECONNRESET) {
		c.t.Fatalf("got %.80q and %v, want the connection closed", rest, err)
	}
}

// token reads a key's CAS token.
func (c *client) token(key string) uint64 {
	c.t.Helper()
	c.send("mg " + key + " c\r\n")
	token, err := strconv.ParseUint(strings.TrimPrefix(c.line(), "HD c"), 10, 64)
	must.Succeed(c.t, err)
	return token
}

// await repeats a request until its reply is this line.
func (c *client) await(request, want string) {
	c.t.Helper()
	for c.send(request); c.line() != want; c.send(request) {
		time.Sleep(time.Millisecond)
	}
}

// exchange sends a stream in pieces of random size, and returns all the replies.
func exchange(t *testing.T, dial dial, stream []byte, random *rand.Rand) []byte {
	t.Helper()
	return exchangeUntil(t, dial, stream, random, nil, func([]byte) bool { return true })
}

// exchangeUntil calls between after each piece. It half-closes only when it has enough replies: in a move, the relay
// takes that for a client giving up.
func exchangeUntil(
	t *testing.T, dial dial, stream []byte, random *rand.Rand, between func(), enough func(replies []byte) bool,
) []byte {
	t.Helper()
	c := connect(t, dial)
	defer c.Close()
	var replies []byte
	answered, done := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for buffer := make([]byte, 1<<20); err == nil && !enough(replies); {
			var n int
			n, err = c.replies.Read(buffer)
			replies = append(replies, buffer[:n]...)
		}
		close(answered)
		rest, err := io.ReadAll(c.replies)
		replies = append(replies, rest...)
		done <- err
	}()
	for len(stream) > 0 {
		size := len(stream)
		if random != nil {
			size = min(size, 1+random.IntN(1<<random.IntN(15)))
		}
		if _, err := c.Write(stream[:size]); err != nil {
			break // the stream has made the server close
		}
		stream = stream[size:]
		if between != nil {
			between()
		}
	}
	<-answered
	_ = c.Conn.(interface{ CloseWrite() error }).CloseWrite()
	if err := <-done; err != nil && !errors.Is(err, syscall.ECONNRESET) {
		t.Error(err) // the caller goes on to show which reply is missing
	}
	return replies
}

// expectSame fails at the first byte in which the relay's replies differ from memcached's.
func expectSame(t *testing.T, what string, direct, relayed []byte) {
	t.Helper()
	at := 0
	for at < len(direct) && at < len(relayed) && direct[at] == relayed[at] {
		at++
	}
	if at < len(direct) || at < len(relayed) {
		from := max(0, at-60)
		t.Fatalf("%s: replies differ at byte %d\n direct: %.200q\nrelayed: %.200q", what, at, direct[from:], relayed[from:])
	}
}
