//go:build agent

package relay_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/must"
)

func TestQuietIncrementsSurviveMovesBackAndForth(t *testing.T) {
	t.Parallel()
	const clients, moves = 8, 30
	p, from := startShard(t, router.Options{})
	next, to := startShard(t, router.Options{})
	owner := p

	var writers sync.WaitGroup
	stop, sent := make(chan struct{}), make([]int, clients)
	for i := range clients {
		c := connect(t, p.dial)
		c.ask(fmt.Sprintf("ms k%d 1\r\n0\r\n", i), "HD")
		writers.Go(func() {
			for batch := strings.Repeat(fmt.Sprintf("incr k%d 1 noreply\r\n", i), 50); ; sent[i] += 50 {
				select {
				case <-stop:
					_, _ = io.WriteString(c, "mn\r\n")
					_, _ = c.replies.ReadString('\n')
					return
				case <-time.After(time.Millisecond):
					_, _ = io.WriteString(c, batch)
				}
			}
		})
	}

	for range moves {
		source, target := connect(t, from.Dial), connect(t, to.Dial)
		move := func(changed relay.Changes, err error) {
			must.Succeed(t, err)
			for _, key := range changed.Keys {
				source.send("mg " + key + " v\r\n")
				length := strings.TrimPrefix(source.line(), "VA ")
				target.ask(fmt.Sprintf("ms %s %s\r\n%s\r\n", key, length, source.line()), "HD")
			}
		}
		reader := owner.follow(t)
		for i := range clients {
			move(relay.Changes{Keys: []string{fmt.Sprint("k", i)}}, nil)
		}
		move(reader.Take(bounded(t), fullSpeed))
		owner.pause(t)
		move(reader.Take(bounded(t), fullSpeed))
		reader.Close()
		owner.handTo(next)
		owner, next, from, to = next, owner, to, from
	}
	close(stop)
	writers.Wait()

	for i, c := 0, connect(t, p.dial); i < clients; i++ {
		want := strconv.Itoa(sent[i])
		c.ask(fmt.Sprintf("mg k%d v\r\n", i), fmt.Sprint("VA ", len(want)), want)
	}
}

func TestAnOldTokenFailsOnEveryLaterServer(t *testing.T) {
	t.Parallel()
	old, _ := startShard(t, router.Options{})
	c := connect(t, old.dial)
	tokens := []uint64{nextToken(c)}

	for range 2 {
		// Each memcached is fresh, so each gives the key the same token of its own.
		successor, _ := startShard(t, router.Options{})
		old.pause(t)
		old.handTo(successor)
		current := nextToken(c)
		for _, token := range tokens {
			c.ask(fmt.Sprintf("cas token 0 0 1 %d\r\nx\r\n", token), "EXISTS")
			c.ask(fmt.Sprintf("ms token 1 C%d\r\nx\r\nmd token C%[1]d\r\n", token), "EX", "EX")
			reply := exchange(t, successor.dial, packet{opcode: 0x04, key: "token", cas: token}.bytes(), nil)
			if !strings.HasSuffix(string(reply), "Data exists for key.") {
				t.Errorf("a binary delete with an old token got %q", reply)
			}
		}
		connect(t, successor.dial).ask(fmt.Sprintf("cas token 0 0 1 %d\r\nx\r\n", current), "STORED")
		tokens, old = append(tokens, current), successor
	}
}

func TestAChosenTokenComesBackUnchanged(t *testing.T) {
	t.Parallel()
	p, _ := startShard(t, router.Options{})
	c := connect(t, p.dial)
	c.ask("ms a 1 E7 c\r\n1\r\ngets a\r\n", "HD c7", "VALUE a 0 1 7", "1", "END")
	c.send("me a\r\n")
	if line := c.line(); !strings.Contains(line, " cas=7 ") {
		t.Errorf("me says %q", line)
	}
	c.ask("ms a 1 C6 I\r\n2\r\nmg a\r\n", "HD", "HD X W") // an older token marks the item as stale
}

func TestDoubts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		before, during string
		want           error
	}{
		"flush_all":           {during: "flush_all noreply\r\n", want: relay.ErrFlushed},
		"a new delayed flush": {during: "flush_all 100 noreply\r\n", want: relay.ErrFlushed},
		"an earlier flush":    {before: "flush_all noreply\r\n"},
		"an unknown command":  {during: "config get cluster\r\nconfig noreply\r\nde\nshutdown\r\n"},
		"a key with spaces":   {during: "set a b 0 0 5\r\nhello\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := startShard(t, router.Options{})
			c := connect(t, p.dial)
			c.ask(test.before+"mn\r\n", "MN")
			reader := p.follow(t)
			for c.send(test.during + "mn\r\n"); c.line() != "MN"; {
				continue
			}
			for range 2 {
				if _, err := reader.Take(bounded(t), fullSpeed); !errors.Is(err, test.want) {
					t.Errorf("got %v, want %v", err, test.want)
				}
			}
		})
	}
}

func TestAHoldWaitsForNoIdleOrReadingClient(t *testing.T) {
	t.Parallel()
	p, _ := startShard(t, router.Options{})
	successor, _ := startShard(t, router.Options{})
	value := strings.Repeat("x", 500_000)
	slowWriter, slowReader, watcher := connect(t, p.dial), connect(t, p.dial), connect(t, p.dial)
	slowWriter.ask("ms big 500000\r\n"+value+"\r\nset a 0 0 5\r\nhe", "HD")
	slowReader.ask("get"+strings.Repeat(" big", 40)+"\r\n", "VALUE big 0 500000")
	connect(t, successor.dial).ask("ms big 500000\r\n"+value+"\r\n", "HD")
	watcher.ask("md a\r\n", "NF")
	watcher.ask("watch evictions\r\n", "OK")

	p.pause(t)
	p.handTo(successor)

	slowWriter.ask("llo\r\n", "STORED")
	connect(t, successor.dial).ask("mg a v\r\n", "VA 5", "hello")
	rest := slices.Repeat([]string{value, "VALUE big 0 500000"}, 39)
	slowReader.ask("mg a\r\n", append(rest, value, "END", "HD")...)
	must.Succeed(t, watcher.Close())
}

func TestADrainClosesBetweenCommandsAndDropsNoDelete(t *testing.T) {
	t.Parallel()
	draining, _ := startShard(t, router.Options{})
	successor, s := startShard(t, router.Options{})
	draining.handTo(successor)
	idle, midCommand, forwarded := connect(t, draining.dial), connect(t, draining.dial), connect(t, draining.dial)
	idle.ask("ms a 1\r\n1\r\n", "HD")
	forwarded.ask("ms b 1\r\n1\r\n", "HD")
	midCommand.ask("mn\r\nms c 2\r\n1", "MN")

	drained := make(chan struct{})
	go func() {
		draining.router.Drain(bounded(t), 0)
		close(drained)
	}()
	idle.expectClosed()
	midCommand.ask("2\r\n", "HD")
	midCommand.expectClosed()
	late := connect(t, draining.dial)
	late.ask("mg c\r\n", "HD")
	late.expectClosed()

	idle.send("delete a noreply\r\n")
	forwarded.expectClosed()
	forwarded.send("incr c 1\r\nmd b q\r\n")
	for _, c := range []*client{idle, forwarded, midCommand, late} {
		must.Succeed(t, c.Close())
	}
	<-drained
	connect(t, s.Dial).ask("mg a\r\nmg b\r\nmg c v\r\n", "EN", "EN", "VA 2", "12")
}

func TestADumpStreamsThrough(t *testing.T) {
	t.Parallel()
	p, _ := startShard(t, router.Options{}, "-o", "no_lru_maintainer")
	c := connect(t, p.dial)
	token := nextToken(c)
	dump := ""
	for c.send("lru_crawler metadump hash\r\n"); !strings.HasSuffix(dump, "END"); {
		dump += c.line()
	}
	if !strings.Contains(dump, fmt.Sprintf(" cas=%d ", token)) {
		t.Errorf("the dump lacks the token %d: %q", token, dump)
	}
	c.ask("md token\r\n", "HD")
}

func TestClientsKeepTheirConnectionsWhenMemcachedRestarts(t *testing.T) {
	t.Parallel()
	p, s := startShard(t, router.Options{})
	c := connect(t, p.dial)
	c.ask("ms a 1\r\n1\r\n", "HD")
	s.Restart()
	c.ask("mg a\r\n", "EN")
}

// Pipelines that never pause, in both protocols, with values of every size.
func TestManyClientsShareTheLanes(t *testing.T) {
	t.Parallel()
	p, _ := startShard(t, router.Options{}, "-m", "256")
	var clients sync.WaitGroup
	for i := range 24 {
		value, key := strings.Repeat(string(rune('a'+i)), 3<<(i*2/3)), fmt.Sprint("k", i)
		request := fmt.Appendf(nil, "ms %s %d q\r\n%s\r\nmg %[1]s v\r\n", key, len(value), value)
		if i%2 == 1 {
			request = append(packet{opcode: 0x11, extras: "flag\x00\x00\x00\x00", key: key, value: value}.bytes(),
				packet{key: key}.bytes()...)
		}
		clients.Go(func() {
			const times = 200
			replies := exchange(t, p.dial, bytes.Repeat(request, times), nil)
			if got := bytes.Count(replies, []byte(value)); got < times || len(replies) > times*(len(value)+30) {
				t.Errorf("client %d read its value %d times, in %d bytes", i, got, len(replies))
			}
		})
	}
	clients.Wait()
}

func TestClientsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	p, _ := startShard(t, router.Options{Clients: contract.Clients{MaxConnections: 2}})
	first, second := connect(t, p.dial), connect(t, p.dial)
	second.ask("mn\r\n", "MN")
	refused := connect(t, p.dial)
	refused.ask("", "ERROR Too many open connections")
	refused.expectClosed()

	first.ask("quit\r\n")
	first.expectClosed()
	connect(t, p.dial).ask("mn\r\n", "MN")
	old, _ := startShard(t, router.Options{})
	old.handTo(p)
	connect(t, old.dial).ask("md a\r\n", "NF")
}

func TestALoginOverTLSOutlivesAMove(t *testing.T) {
	t.Parallel()
	// This server is only a source of a certificate, and of a client that trusts it.
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	options := forAlice
	old, _ := startShard(t, options)
	successor, _ := startShard(t, options)
	listener := old.serve(t, issuer.TLS)

	c := connect(t, func(ctx context.Context) (net.Conn, error) {
		dialer := tls.Dialer{Config: issuer.Client().Transport.(*http.Transport).TLSClientConfig}
		return dialer.DialContext(ctx, "tcp", listener.Addr().String())
	})
	c.ask("mn\r\nset x 0 0 13\r\nalice s3:cret\r\nms a 1\r\n1\r\n", "CLIENT_ERROR unauthenticated", "STORED", "HD")
	old.pause(t)
	c.send("ms b 1\r\n1\r\nmg a\r\n")
	old.handTo(successor)
	c.ask("", "HD", "EN")

	go old.router.Drain(bounded(t), 0)
	c.expectClosed()
	c.send("md b q\r\n")
	direct := connect(t, successor.dial)
	direct.ask("set x 0 0 13\r\nalice s3:cret\r\n", "STORED")
	direct.await("mg b\r\n", "EN")

	if replies := exchange(t, dialer(listener), []byte("version\r\n"), nil); len(replies) > 0 {
		t.Errorf("plaintext on the TLS port got %q", replies)
	}
}

func TestAValueAsLargeAsMemcachedTakesPasses(t *testing.T) {
	const size = 60 << 20
	options := router.Options{Clients: contract.Clients{MaxItemBytes: 64 << 20}}
	old, _ := startShard(t, options)
	successor, _ := startShard(t, options, "-m", "256", "-I", "64m")
	old.handTo(successor)
	value := strings.Repeat("v", size)
	for _, p := range []*pod{old, successor} {
		connect(t, p.dial).ask(fmt.Sprintf("set big 0 0 %d\r\n%s\r\nget big big\r\n", size, value),
			"STORED", fmt.Sprint("VALUE big 0 ", size), value, fmt.Sprint("VALUE big 0 ", size), value, "END")
	}
}
