package router

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

var large = strings.Repeat("v", 500_000)

func eachShape(t *testing.T, test func(*testing.T, *world)) {
	t.Run("in a shard", func(t *testing.T) { test(t, alone(t, contract.Clients{})) })
	t.Run("of its own", func(t *testing.T) { test(t, routed(t, 1)) })
}

func TestClientsThatReadNothingCostOneValueEach(t *testing.T) {
	for name, greed := range map[string]string{
		"a get": "get" + strings.Repeat(" big", 12) + "\r\n", "a pipeline": strings.Repeat("mg big v\r\n", 12),
	} {
		t.Run(name, func(t *testing.T) {
			eachShape(t, func(t *testing.T, w *world) {
				const rude = 8
				w.pods[0].items["big"], w.pods[0].items["small"] = large, "1"
				for range rude {
					c := w.connect()
					c.ask("get small small\r\n", hit("small", "1")+hit("small", "1")+"END\r\n")
					c.reads, c.out = 0, []byte(greed)
				}
				w.connect().ask("get small\r\n", hit("small", "1")+"END\r\n")
				if w.Advance(time.Minute); w.pods[0].written > rude*3*len(large) || w.core.stalled > 0 {
					t.Errorf("memcached has sent %d bytes, and %d clients were reset", w.pods[0].written, w.core.stalled)
				}
				w.expectAtRest()
			})
		})
	}
}

func TestASlowReaderGetsEveryValueBeforeItsLaterChangeLands(t *testing.T) {
	eachShape(t, func(_ *testing.T, w *world) {
		w.pods[0].items["big"] = large
		c := w.connect()
		c.reads = 0
		c.send("get" + strings.Repeat(" big", 8) + "\r\ndelete big\r\nget big\r\n")
		for range 100 {
			c.exchange(50_000)
			w.Advance(stallPatience / 2)
		}
		c.expect(strings.Repeat(hit("big", large), 8) + "END\r\nDELETED\r\nEND\r\n")
		w.expectAtRest()
	})
}

func TestOnlyClientsThatStallAreResetWhenMemoryIsShort(t *testing.T) {
	eachShape(t, func(t *testing.T, w *world) {
		w.pods[0].items["big"], w.pods[0].items["small"] = large, large[:50_000]
		for range 150 {
			c := w.connect()
			c.reads = 0
			c.send("get big\r\n")
		}
		if used, limit := w.router.replies.used.Load(), w.router.replies.limit; used > limit || used < limit/2 {
			t.Fatalf("%d bytes are in use, of %d", used, limit)
		}
		w.connect().ask("get small\r\n", hit("small", large[:50_000])+"END\r\n")
		slow := w.clients[1]
		for range 20 {
			slow.exchange(30_000)
			w.Advance(stallPatience / 4)
		}
		slow.expect(hit("big", large) + "END\r\n")
		w.clients[0].expectEnd(syscall.ECONNRESET)
		w.connect().ask("get big\r\n", hit("big", large)+"END\r\n")
		w.expectAtRest()
	})
}

func TestClientsThatWaitForMemoryGetItInTurn(t *testing.T) {
	w := routed(t, 1)
	w.router.replies.limit, w.pods[0].items["big"] = 1<<20, large // which has room for one at a time
	for range 50 {
		c := w.connect()
		c.reads = 0
		c.send("get big\r\n")
	}
	for _, c := range w.clients {
		passes := w.core.passes
		c.reads = math.MaxInt
		if c.expect(hit("big", large) + "END\r\n"); w.core.passes-passes > 40 {
			t.Fatalf("one reply has had sessions run %d times", w.core.passes-passes)
		}
	}
	w.expectAtRest()
}

func TestAReaderIsNotResetForEventsThatABusyLoopHasNotComeTo(t *testing.T) {
	w := routed(t, 1)
	w.router.replies.limit, w.pods[0].items["big"] = 1<<20, large
	reader, waiter := w.connect(), w.connect()
	reader.out = []byte("get big\r\n")
	for len(reader.in) == 0 {
		w.Turn()
	}
	reader.accepted.Stalled = true
	waiter.send("get big\r\n")
	w.Advance(3 * stallPatience)
	reader.accepted.Stalled = false
	reader.expect(hit("big", large) + "END\r\n")
	waiter.expect(hit("big", large) + "END\r\n")
}

func TestRoomForAValueIsTakenAsItsBytesCome(t *testing.T) {
	w := routed(t, 1)
	for range 300 {
		w.connect().send("set a 0 0 1000000\r\nabc")
	}
	if used := w.router.requests.used.Load(); used > 0 {
		t.Errorf("headers hold %d bytes", used)
	}
	w.connect().ask(set("b", large), "STORED\r\n")
	w.expectAtRest()
}

func TestMoreValuesThanThereIsRoomForAllArrive(t *testing.T) {
	w := routed(t, 1)
	for i := range 120 {
		w.connect().out = []byte(set(fmt.Sprint("k", i%2), large+large))
	}
	for w.Turn() {
		if used, limit := w.router.requests.used.Load(), w.router.requests.limit; used > limit*5/4 {
			t.Fatalf("%d bytes are in use, of %d", used, limit)
		}
	}
	for _, c := range w.clients {
		c.expect("STORED\r\n")
	}
	w.expectAtRest()
}

func TestAClientMayWriteAllBeforeItReads(t *testing.T) {
	key, value := strings.Repeat("k", 200), large[:2000]
	for name, test := range map[string][2]string{
		"a get":      {"get" + strings.Repeat(" "+key, 5000) + "\r\n", strings.Repeat(hit(key, value), 5000) + "END\r\n"},
		"a pipeline": {strings.Repeat("get "+key+"\r\n", 5000), strings.Repeat(hit(key, value)+"END\r\n", 5000)},
	} {
		t.Run(name, func(t *testing.T) {
			w := routed(t, 1)
			w.pods[0].items[key] = value
			c := w.connect()
			c.reads = 0
			c.send(test[0])
			if w.Advance(time.Second); len(c.out) > 0 {
				t.Fatalf("the client is stuck with %d bytes to write", len(c.out))
			}
			c.reads = math.MaxInt
			c.expect(test[1])
			w.expectAtRest()
		})
	}
}

func TestAClientThatSendsPastTheLimitIsTold(t *testing.T) {
	w, most := routed(t, 1), contract.MaxRequestBytes(maxItemBytes)
	w.connect().ask("get"+strings.Repeat(" k", most/2+100_000)+"\r\nmn\r\n", protocol.LineTooLong+"MN\r\n")

	w.pods[0].items["big"] = large
	c := w.connect()
	c.reads = 0
	c.send(strings.Repeat("get big\r\n", most/8))
	w.Advance(2 * deadlockPatience)
	c.expectEnd(syscall.ECONNRESET)
	w.expectAtRest()
}

func TestAClientThatHasClosedFreesItsSlotWhileItsShardIsFrozen(t *testing.T) {
	w := routed(t, 2)
	w.pods[0].frozen = true
	for range 2 * contract.ClosingConnections {
		c := w.connect()
		c.send("get " + w.keyOn(0) + "\r\n")
		c.Close(false)
	}
	if w.Settle(); w.router.Connections() > 0 || w.core.closing.Len() > contract.ClosingConnections {
		t.Errorf("%d slots and %d sockets are held", w.router.Connections(), w.core.closing.Len())
	}
	w.connect().ask("get "+w.keyOn(1)+"\r\n", "END\r\n")
	w.expectAtRest()
}

func TestWhatClientsLeaveWithAFrozenShardIsBounded(t *testing.T) {
	for name, c := range map[string]struct {
		request    string
		freesSlots bool
	}{
		"light sets":   {set("k", large[:30_000]), true},
		"heavy sets":   {set("k", large[:45_000]), true},
		"noreply sets": {"set k 0 0 30000 noreply\r\n" + large[:30_000] + "\r\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			eachShape(t, func(t *testing.T, w *world) {
				w.pods[0].frozen = true
				for range 12 {
					for range 144 {
						w.connect().out = []byte(c.request)
					}
					w.Advance(100 * time.Millisecond)
					w.closeClients()
				}
				w.Advance(longDelay)
				unpaid := 0
				for s := range w.core.sessions {
					if !s.hasSlot {
						unpaid += s.kept
					}
				}
				if budget := &w.router.requests; int64(unpaid) > min(budget.used.Load(), budget.limit) ||
					c.freesSlots && (w.router.Connections() > 0 || unpaid > 3*lightLoad) {
					t.Errorf("%d slots are held, and %d bytes beside them", w.router.Connections(), unpaid)
				}
				w.pods[0].frozen = false
				w.expectAtRest()
			})
		})
	}
}

func TestAStreamOfLightCallsStarvesNoHeavyOne(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].frozen = true
	for range 100 {
		w.connect().send(set("k", large[:30_000]))
	}
	if w.connect().send(set("k", large)); w.core.shards[0].link.queue.Len() > 0 {
		t.Error("it waits for the light ones")
	}
}

func TestTheLinksToTheMostShardsFitInTheirSocketsLimit(t *testing.T) {
	const shards = 256
	w := routed(t, 1)
	for count := 2; count <= shards; count *= 2 {
		layout := contract.Layout{Epoch: int64(count), Step: contract.Done, From: count, To: count}
		for shard := len(w.pods); shard < count; shard++ {
			w.addPod().Own(stateOf(shard, layout))
		}
		w.router.Learn(layout)
		w.Settle()
		total := 0
		for _, end := range w.dialled {
			total += 2 * end.Buffer
		}
		if len(w.dialled) != count || total == 0 || total > contract.LinksSocketBytes {
			t.Fatalf("%d links to %d shards may take %d MiB", len(w.dialled), count, total>>20)
		}
	}
	const links = shards * contract.MaxLoops
	if most := links * 2 * contract.LinkSocketBytes(links); most > contract.LinksSocketBytes {
		t.Errorf("with every loop they may take %d MiB", most>>20)
	}
}

func TestAConnectionThatWasBusyWhenItsIdleTimeFellDueIsClosedLater(t *testing.T) {
	w := alone(t, contract.Clients{IdleTimeout: time.Minute})
	c := w.connect()
	w.Advance(time.Minute - time.Millisecond)
	w.pods[0].frozen = true
	c.send("get a\r\n")
	w.Advance(2 * time.Millisecond)
	w.pods[0].frozen = false
	c.expect("END\r\n")
	if w.Advance(time.Minute - time.Millisecond); c.err != nil {
		t.Fatal("it was closed early")
	}
	w.Advance(time.Millisecond)
	c.expectEnd(nil)
}

func TestAGetThatMemcachedHasNoBuffersForFailsAlone(t *testing.T) {
	const refusal = "SERVER_ERROR out of memory writing get response\r\n"
	eachShape(t, func(_ *testing.T, w *world) {
		// memcached drops its replies to the requests that came before it in the same read.
		w.pods[0].script = func(input []byte) (string, int) {
			if at := bytes.Index(input, []byte("get a greedy\r\n")); at >= 0 {
				return refusal, at + len("get a greedy\r\n")
			}
			return "", 0
		}
		w.pods[0].items["a"] = "1"
		before, greedy, after, writer := w.connect(), w.connect(), w.connect(), w.connect()
		before.out, greedy.out = []byte("get a b\r\n"), []byte("get a greedy\r\nmn\r\n")
		after.out, writer.out = []byte("get b a\r\n"), []byte(set("c", "1"))
		before.expect(hit("a", "1") + "END\r\n")
		greedy.expect(refusal + "MN\r\n")
		after.expect(hit("a", "1") + "END\r\n")
		writer.expect("STORED\r\n")
	})
}

func TestAGetAtWhichMemcachedClosesItsConnectionFailsAlone(t *testing.T) {
	eachShape(t, func(_ *testing.T, w *world) {
		const greed = "get a greedy\r\n"
		p := w.pods[0]
		p.items["a"], p.closesAt = "1", greed
		before, greedy, after := w.connect(), w.connect(), w.connect()
		before.out, greedy.out, after.out = []byte("get a b\r\n"), []byte(greed), []byte("get b a\r\n")
		before.expect(hit("a", "1") + "END\r\n")
		after.expect(hit("a", "1") + "END\r\n")
		w.expectAtRest()
	})
}

func TestAFalseStartFromStorageIsAMissAndCostsNoOtherClient(t *testing.T) {
	eachShape(t, func(t *testing.T, w *world) {
		w.pods[0].script = func(input []byte) (string, int) {
			if bytes.HasPrefix(input, []byte("mg cold v\r\n")) {
				return "VA 9\r\nVA 9\r\nEN\r\n", len("mg cold v\r\n")
			}
			return "", 0
		}
		w.pods[0].items["a"] = "1"
		cold, reader, writer := w.connect(), w.connect(), w.connect()
		cold.out, reader.out, writer.out = []byte("mg cold v\r\n"), []byte("mg a v\r\n"), []byte("append b 0 0 1\r\n1\r\n")
		cold.expect("EN\r\n")
		reader.expect("VA 1\r\n1\r\n")
		writer.expect("STORED\r\n")
		if got := w.pods[0].items["b"]; got != "1" {
			t.Errorf("the write has left %q", got)
		}
	})
}

func TestAValueThatIsTooLargeRemovesTheOldOneAndTakesNoRoom(t *testing.T) {
	eachShape(t, func(t *testing.T, w *world) {
		w.pods[0].items["a"] = "old"
		c := w.connect()
		c.ask("set a 0 0 100000000\r\n"+large, "SERVER_ERROR object too large for cache\r\n")
		if used := w.router.requests.used.Load(); used > 0 || len(w.pods[0].items) > 0 {
			t.Errorf("it holds %d bytes, and %d items are left", used, len(w.pods[0].items))
		}
	})
}

func TestALargeValueAmongMissesOnOtherShardsArrives(t *testing.T) {
	for _, separator := range []string{" ", "\r\nget "} {
		w := routed(t, 3)
		keys := []string{w.keyOn(0)}
		for range 10 {
			keys = append(keys, w.keyOn(1), w.keyOn(2))
		}
		w.pods[0].items[keys[0]] = large
		request := "get " + strings.Join(keys, separator) + "\r\n"
		w.connect().ask(request, hit(keys[0], large)+strings.Repeat("END\r\n", strings.Count(request, "get")))
	}
}

func TestAVerySlowReaderIsNotTakenForAShardThatIsDown(t *testing.T) {
	eachShape(t, func(_ *testing.T, w *world) {
		value := large[:250_000]
		w.pods[0].items["a"] = value
		c := w.connect()
		c.reads = 0
		c.send(strings.Repeat("get a\r\n", 4) + "delete a\r\n")
		c.CloseWrite()
		for range 600 {
			c.exchange(2000)
			w.Advance(time.Second / 4)
		}
		c.expect(strings.Repeat(hit("a", value)+"END\r\n", 4) + "DELETED\r\n")
	})
}

func TestClientsThatWaitForAMoveAreNotResetAsStalled(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].Hold()
	for range 80 {
		w.connect().out = []byte(set("k", large+large))
	}
	w.Advance(2 * stallPatience)
	w.pods[0].Resume()
	for _, c := range w.clients {
		c.expect("STORED\r\n")
	}
}

func TestClosedConnectionsAreBoundedWhenTheirEndComesWithTheirRequest(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].frozen = true
	for range 2 * contract.ClosingConnections {
		c := w.connect()
		_, _, _ = c.Write([][]byte{[]byte("get a\r\n")})
		c.Close(false)
	}
	if w.Settle(); w.core.closing.Len()+w.router.Connections() > contract.ClosingConnections {
		t.Errorf("%d sockets are held", w.core.closing.Len()+w.router.Connections())
	}
}

func TestClientsThatHalfCloseAndNeverReadMakeWayForThoseThatDo(t *testing.T) {
	w, value := routed(t, 1), large[:contract.ClientSocketBytes+1000]
	w.pods[0].items["k"], w.pods[0].items["large"] = value, large
	halfClosed := func(key string, reads int) *client {
		c := w.connect()
		c.reads = reads
		c.send("get " + key + "\r\n")
		c.CloseWrite()
		w.Settle()
		return c
	}
	slow := halfClosed("large", 0)
	for range 2 * contract.ClosingConnections {
		halfClosed("k", 0)
		slow.exchange(500)
	}
	if held := len(w.core.sessions); held > contract.ClosingConnections {
		t.Errorf("%d sockets are held", held)
	}
	polite := halfClosed("k", 0)
	polite.reads, slow.reads = math.MaxInt, math.MaxInt
	polite.expect(hit("k", value) + "END\r\n")
	slow.expect(hit("large", large) + "END\r\n")
	w.expectAtRest()
}

func TestValuesThatAreTooLargeTakeTurns(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].frozen = true
	for range 20 {
		w.connect().send("set a 0 0 2000000\r\n")
	}
	if waiting := w.core.shards[0].link.queue.Len(); waiting < 20-heavyLoad/maxItemBytes {
		t.Errorf("the relay has been asked for %d fillers at once", 20-waiting)
	}
}

func TestAChangeThatWaitsItsTurnIsDroppedIfItsClientLeaves(t *testing.T) {
	eachShape(t, func(t *testing.T, w *world) {
		w.pods[0].frozen = true
		for range 5 {
			w.connect().send(set("other", large))
		}
		impatient, next := w.connect(), w.connect()
		impatient.send(set("k", large[:40_000]))
		w.Advance(time.Second)
		impatient.Close(false)
		next.send(set("k", "new"))
		w.pods[0].frozen = false
		if next.expect("STORED\r\n"); w.pods[0].items["k"] != "new" {
			t.Error("the abandoned value has landed")
		}
	})
}
