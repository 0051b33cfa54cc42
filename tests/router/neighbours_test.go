//go:build agent

package router_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/sizing"
	"github.com/example/memcached-operator/tests/internal/crowd"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

// These tests say what each client gets. BenchmarkFairness says how long it waits.

func admitting(connections int) rig.Spec {
	return rig.Spec{
		Memcached: []string{"-m", "1024"}, Agent: func(o *contract.Options) { o.Clients.MaxConnections = connections },
	}
}

// servesAll fails the test unless a polite client and its neighbours all get what they should.
func (s setting) servesAll(polite crowd.Polite, neighbours ...crowd.Neighbours) {
	s.Helper()
	if _, err := polite.Among(s.Context(), s.front.Dial, neighbours...); err != nil {
		s.Errorf("among %+v: %v", neighbours, err)
	}
}

func TestAClientThatKeepsReadingGetsEveryValue(t *testing.T) {
	inEachShape(t, admitting(0), 3, func(s setting) {
		must.Succeed(s, crowd.Fill(s.Context(), s.front.Dial))
		s.servesAll(crowd.Polite{}, crowd.Readers{Clients: 4, Values: 96, BytesPerSecond: 25e6})
		if testing.Short() {
			return
		}
		s.servesAll(crowd.Polite{}, crowd.Readers{Clients: 1, Values: 96, BytesPerSecond: 10e6})
		for _, style := range crowd.Styles {
			s.servesAll(crowd.Polite{}, crowd.Readers{Clients: 8, Values: 80, Style: style, SmallFirst: true})
		}
	})
}

func TestAClientThatReadsNothingForAWhileIsNotResetWhileThereIsRoom(t *testing.T) {
	inEachShape(t, admitting(0), 2, func(s setting) {
		must.Succeed(s, crowd.Fill(s.Context(), s.front.Dial))
		s.servesAll(crowd.Polite{}, crowd.Readers{Clients: 1, Values: 80, Stall: 3 * time.Second})
	})
}

func TestASteadyReaderAmongStalledOnesGetsEveryValue(t *testing.T) {
	if testing.Short() {
		t.Skip("a flood")
	}
	inEachShape(t, admitting(0), 3, func(s setting) {
		must.Succeed(s, crowd.Fill(s.Context(), s.front.Dial))
		s.servesAll(crowd.Polite{}, crowd.Readers{Clients: 1, Values: 96, BytesPerSecond: 10e6},
			crowd.Readers{Clients: 30, Values: 80, SmallFirst: true, Stall: 3 * time.Second, MayBeReset: true})
	})
}

// Their values would not fit in a router together, so it would have to reset some if it took the room at the start.
func TestSetsThatHaveOnlyBegunHoldNoRoom(t *testing.T) {
	inEachShape(t, admitting(0), 2, func(s setting) {
		clients := 300
		if testing.Short() {
			clients = 50
		}
		s.servesAll(crowd.Polite{Sets: true},
			crowd.Uploaders{Clients: clients, Sent: 3, Stall: 3 * time.Second, Finish: true})
	})
}

func TestAFloodStaysWithinTheDerivedLimit(t *testing.T) {
	const stall = 2 * time.Second
	readers := func(style crowd.Style) crowd.Readers {
		return crowd.Readers{Clients: 100, Values: 80, Style: style, SmallFirst: true, Stall: stall, Leave: true}
	}
	for _, test := range []struct {
		name        string
		connections int32
		flood       crowd.Neighbours
	}{
		{"stalled get", 128, readers(crowd.Get)},
		{"stalled mg", 128, readers(crowd.Meta)},
		{"stalled getkq", 128, readers(crowd.Binary)},
		{"unfinished sets", 320, crowd.Uploaders{Clients: 300, Sent: 999_000, Stall: stall}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if testing.Short() && test.name != "stalled get" {
				t.Skip("one flood will do")
			}
			inEachShape(t, admitting(int(test.connections)), 2, func(s setting) {
				limit := sizing.Shard(test.connections, false, sizing.MiB).Peak
				if s.shape == rig.OwnRouters {
					limit = sizing.Router(test.connections, false, sizing.MiB).Peak
				}
				must.Succeed(s, crowd.Fill(s.Context(), s.front.Dial))
				flooding, end := context.WithCancel(s.Context())
				go func() {
					defer end()
					s.servesAll(crowd.Polite{}, test.flood)
				}()
				var most rig.Memory
				var mostInSockets float64
				for ; flooding.Err() == nil; time.Sleep(100 * time.Millisecond) {
					now := s.front.Memory()
					if mostInSockets = max(mostInSockets, now.Sockets); now.Resident+now.Sockets > most.Resident+most.Sockets {
						most = now
					}
				}
				s.Logf("%.0f MiB resident and %.0f in sockets, of %d", most.Resident, most.Sockets, limit)
				if max(most.Resident+most.Sockets, s.front.Memory().Peak) > float64(limit) {
					s.Errorf("the agent has passed its limit of %d MiB", limit)
				}
				// The limit has room for other floods too, which would hide sockets that have no bound.
				const linksMiB = 8
				if bound := linksMiB + float64(test.connections)*2*contract.ClientSocketBytes/(1<<20); mostInSockets > bound {
					s.Errorf("its sockets hold %.0f MiB, and may hold %.0f", mostInSockets, bound)
				}
			})
		})
	}
}

// The suites rely on this to run with several links to a shard.
func TestARouterHasALinkForEveryTwoCores(t *testing.T) {
	for cores, links := range map[string]int{"2": 1, "8": 4} {
		t.Run(cores, func(t *testing.T) {
			t.Setenv(rig.CoresVariable, cores)
			tr := beginAlone(t, rig.Spec{}, 1, 1)
			tr.Await(fmt.Sprint("the router has ", links), func() bool { return tr.Fronts()[0].Links() == links })
		})
	}
}

func TestAGetThatIsWrittenWholeBeforeAnyRead(t *testing.T) {
	key, value := strings.Repeat("k", 195)+"%05d", strings.Repeat("v", 2000)
	inEachShape(t, admitting(0), 3, func(s setting) {
		c := s.connect()
		c.expect(repeat(5000, "set "+key+" 0 0 2000 noreply\r\n"+value+"\r\n"), "")
		// On loopback, the kernel would otherwise take the whole request off the client's hands.
		must.Succeed(s, c.Conn.(*net.TCPConn).SetWriteBuffer(64<<10))
		must.Succeed(s, c.SetDeadline(time.Now().Add(30*time.Second)))
		hits := repeat(5000, "VALUE "+key+" 0 2000\r\n"+value+"\r\n") + "END\r\n"
		const keysInAMiB = (1 << 20) / 201
		for _, keys := range []int{5000, 15 * keysInAMiB} {
			c.send("get" + repeat(keys, " "+key) + "\r\n")
			c.receive(hits)
		}
		c.send("get" + repeat(17*keysInAMiB, " x"+key[1:]) + "\r\n")
		c.receive("CLIENT_ERROR line too long\r\n")
		c.expect(repeat(1, "mg "+key+"\r\n"), "HD\r\n")
	})
}

func TestAGetMayBringMoreValuesThanBareMemcachedsCan(t *testing.T) {
	key := strings.Repeat("k", 250)
	set, hit := "set "+key+" 0 0 1\r\nv\r\n", "VALUE "+key+" 0 1\r\n"
	get := func(keys int) string { return "get" + strings.Repeat(" "+key, keys) + "\r\n" }

	bare := server.TCP(t, "-o", fmt.Sprint("read_buf_mem_limit=", sizing.BuffersMiB(1024)))
	connect(t, bare.Dial).expect(set, "STORED\r\n")
	tooMany := 1000
	for ; ; tooMany *= 2 {
		c := connect(t, bare.Dial)
		c.send(get(tooMany))
		reply, err := c.replies.ReadString('\n')
		must.Succeed(t, err)
		if strings.HasPrefix(reply, "SERVER_ERROR out of memory") {
			break
		}
		c.receive("v\r\n" + strings.Repeat(hit+"v\r\n", tooMany-1) + "END\r\n")
	}
	t.Logf("bare memcached refuses a get of %d values", tooMany)

	inEachShape(t, rig.Spec{}, 3, func(s setting) {
		c := s.connect()
		c.expect(set, "STORED\r\n")
		c.send(get(tooMany))
		c.receive(strings.Repeat(hit+"v\r\n", tooMany) + "END\r\n")
	})
}

func TestClientsThatGiveUpOnAFrozenShardFreeTheirSlots(t *testing.T) {
	const clients, attempts = 144, 15
	frozenKey, healthyKey := keyOn(1, 2), keyOn(0, 2)
	inEachShape(t, admitting(1024), 2, func(s setting) {
		s.connect().expect("ms "+healthyKey+" 0\r\n\r\n", "HD\r\n")
		frozen := s.shards()[len(s.shards())-1]
		must.Succeed(s, frozen.Memcached.Process().Signal(syscall.SIGSTOP))
		if frozen != s.front {
			must.Succeed(s, frozen.Process().Signal(syscall.SIGSTOP))
		}

		var refused atomic.Int64
		var impatient sync.WaitGroup
		defer impatient.Wait()
		for i := range clients {
			request := []string{"get " + frozenKey + "\r\n", "set " + frozenKey + " 0 0 1\r\nv\r\n"}[i%2]
			impatient.Go(func() {
				for range attempts {
					if !s.admits(request) {
						refused.Add(1)
					}
				}
			})
		}
		for i := 0; i < attempts && frozen != s.front; i++ {
			time.Sleep(100 * time.Millisecond)
			s.connect().expect("mg "+healthyKey+"\r\n", "HD\r\n")
		}
		if impatient.Wait(); refused.Load() > 0 {
			s.Errorf("%d connections were refused, of %d that were open at once", refused.Load(), clients)
		}
	})
}

// admits sends a request on a new connection, and waits 100 ms for the reply.
func (s setting) admits(request string) bool {
	conn, err := s.front.Dial(s.Context())
	if err != nil {
		return false
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, request)
	_ = conn.SetDeadline(time.Now().Add(100 * time.Millisecond))
	reply, err := io.ReadAll(conn)
	return errors.Is(err, os.ErrDeadlineExceeded) && !strings.Contains(string(reply), "Too many open connections")
}

func TestAGetThatUsesUpMemcachedsBuffersFailsAlone(t *testing.T) {
	// Each of memcached's threads then has room for about 200 values. It refuses a get of more. After one that just
	// fits, it has no room to answer the next command, and closes the connection.
	spec := rig.Spec{Memcached: []string{"-m", "256", "-o", "read_buf_mem_limit=1"}}
	var greedy crowd.Gambler
	for keys := 150; keys < 250; keys++ {
		greedy.Requests = append(greedy.Requests, "get"+strings.Repeat(" k", keys)+"\r\nmn\r\n")
	}
	greedy.Requests = append(greedy.Requests, "get"+strings.Repeat(" k", 20_000)+"\r\n")
	inEachShape(t, spec, 1, func(s setting) {
		must.Succeed(s, crowd.Fill(s.Context(), s.front.Dial))
		s.connect().expect("ms k 1\r\nv\r\n", "HD\r\n")
		s.servesAll(crowd.Polite{}, greedy)
		s.servesAll(crowd.Polite{Pairs: true}, greedy)
		for _, series := range []string{"broken_links_total", `failed_requests_total{kind="read"}`} {
			if count := s.front.RouterMetric(series); count > 0 {
				s.Errorf("%s is %v", series, count)
			}
		}
	})
}
