package router

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// cutOff takes the first shard out of reach, with its contents, until it is mended.
func (w *world) cutOff() (mend func()) {
	p := w.pods[0]
	p.unreachable = true
	p.links[len(p.links)-1].Close(true)
	w.Settle()
	return func() {
		p.unreachable = false
		w.Advance(redialLater)
	}
}

func TestOnlyAShardThatIsKnownToBeEmptySaysThatAKeyIsNotThere(t *testing.T) {
	for request, absent := range map[string]string{
		set("k", "1"): "NOT_STORED\r\n", "add k 0 0 1\r\n1\r\n": "NOT_STORED\r\n", "delete k\r\n": "NOT_FOUND\r\n",
		"incr k 1\r\n": "NOT_FOUND\r\n", "cas k 0 0 1 5\r\n1\r\n": "NOT_FOUND\r\n", "gat 0 k\r\n": "END\r\n",
		"ms k 1 O7\r\n1\r\n": "NS O7\r\n", "ms k 1 ME q\r\n1\r\n": "NS\r\n", "md k k\r\n": "NF kk\r\n",
		"mg k T5\r\n": "EN\r\n",
	} {
		w := routed(t, 1)
		c := w.connect()
		w.pods[0].dead = true
		w.Settle()
		c.ask(request, absent)
		w.cutOff()
		c.ask(request, protocol.ShardDown)
		w.expectAtRest()
	}
}

func TestAQuietChangeForAShardThatIsDownBecomesADeleteWhenThatIsBack(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].items = items{"set": "old", "deleted": "old", "meta": "old", "lock": "held", "count": "1"}
	c, mend := w.connect(), w.cutOff()
	c.ask("set set 0 0 1 noreply\r\n1\r\ndelete deleted noreply\r\nms meta 1 q\r\n1\r\n"+
		"add lock 0 0 1 noreply\r\n1\r\nincr count 1 noreply\r\nmn\r\n", "MN\r\n")

	w.pods[0].Hold() // which keeps the deletes waiting, and no read
	mend()
	c.ask("get lock\r\nget set\r\n", hit("lock", "held")+"END\r\n")
	w.pods[0].Resume()
	w.Advance(redialLater)
	c.expect("END\r\n")
	w.expectItems(0, items{"lock": "held", "count": "1"})
	c.ask(set("set", "new"), "STORED\r\n")
	w.expectAtRest()
	if w.expectItems(0, items{"lock": "held", "count": "1", "set": "new"}); w.router.debts.bytes != 0 {
		t.Errorf("%d bytes are still owed", w.router.debts.bytes)
	}
}

func TestADeleteThatOneCoreOwesComesBeforeAnotherCoresRead(t *testing.T) {
	w := routed(t, 1)
	w.router.cores = append(w.router.cores, newCore(w.router, w.Loop, 1, "second"))
	w.router.Learn(w.core.layout)
	w.pods[0].items = items{"a": "old"}
	onSecond, onFirst := w.connect(), w.connect()
	w.Settle()

	w.pods[0].unreachable = true
	w.pods[0].links[0].Close(true) // the first core's
	w.Settle()
	onFirst.ask("get a\r\n", "END\r\n")
	onSecond.ask("get a\r\n", hit("a", "old")+"END\r\n")
	onFirst.ask("delete a noreply\r\nmn\r\n", "MN\r\n")
	onSecond.ask("get a\r\n", "END\r\n")
	w.expectItems(0, items{})
}

func TestAClientIsResetOnlyWhenNoMoreDeletesCanBeRemembered(t *testing.T) {
	w := routed(t, 2)
	c, mend := w.connect(), w.cutOff()
	batch := func(from, to int) string {
		var requests strings.Builder
		for i := from; i < to; i++ {
			key := fmt.Sprint("key:", i)
			w.pods[holdings.HashOf([]byte(key)).Shard(2)].items[key] = "old"
			requests.WriteString("delete " + key + " noreply\r\n")
		}
		return requests.String()
	}
	c.ask(batch(0, 30_000)+"mn\r\n", "MN\r\n")
	mend()
	w.expectItems(0, items{})

	w.cutOff()
	c.send(batch(0, 50_000) + set(w.keyOn(1), "new"))
	w.Advance(quietTime)
	c.expect("")
	c.expectEnd(syscall.ECONNRESET)
	w.expectItems(1, items{})
}

func TestARouterThatWakesDropsTheChangeOfAClientThatHasTimedOut(t *testing.T) {
	eachShape(t, func(_ *testing.T, w *world) {
		c := w.connect()
		c.ask("mn\r\n", "MN\r\n")
		_, _, _ = c.Write([][]byte{[]byte(set("a", "late"))})
		w.Loop.Now = w.Loop.Now.Add(100 * time.Millisecond)
		c.Close(false)
		w.clients = nil
		w.Loop.Now = w.Loop.Now.Add(time.Millisecond)
		w.expectItems(0, items{})
		w.expectAtRest()
	})
}

func TestARouterThatWakesDropsALargeValueWhoseCloseLiesBehindIt(t *testing.T) {
	for waited, want := range map[time.Duration]int{0: 1, link.Promptly: 0} {
		w := routed(t, 1)
		c, request := w.connect(), []byte(set("a", strings.Repeat("v", 3*contract.ClientSocketBytes)))
		c.ask("mn\r\n", "MN\r\n")
		written, _, _ := c.Write([][]byte{request})
		w.Loop.Now = w.Loop.Now.Add(waited)
		for request = request[written:]; len(request) > 0; request = request[written:] {
			w.Turn()
			written, _, _ = c.Write([][]byte{request})
		}
		c.CloseWrite()
		if w.Settle(); len(w.pods[0].items) != want {
			t.Errorf("after %v in its socket, %d values have landed", waited, len(w.pods[0].items))
		}
	}
}

func TestAChangeThatComesWithTheCloseAfterASilenceBecomesADelete(t *testing.T) {
	for silence, want := range map[time.Duration]items{0: {"a": "late"}, longSilence: {}} {
		w := routed(t, 1)
		c := w.connect()
		c.ask(set("a", "old"), "STORED\r\n")
		w.Advance(silence)
		_, _, _ = c.Write([][]byte{[]byte(set("a", "late"))})
		c.CloseWrite()
		w.expectItems(0, want)
	}
}

func TestARelayTurnsAwayAChangeThatWasLongOnItsWay(t *testing.T) {
	w := routed(t, 1)
	gone, patient := w.connect(), w.connect()
	w.pods[0].links[0].Stalled = true
	gone.send(set("a", "late"))
	patient.send(set("b", "1"))
	w.Advance(link.Promptly)
	gone.CloseWrite()
	w.pods[0].links[0].Stalled = false
	patient.expect("STORED\r\n")
	gone.expect("")
	w.expectItems(0, items{"b": "1"})
}

func TestAChangeGetsThroughALinkThatIsAlwaysSlow(t *testing.T) {
	w := routed(t, 1)
	c, way := w.connect(), w.pods[0].links[0]
	way.Stalled = true
	c.send(set("a", "1"))
	for range 5 {
		w.Advance(3 * link.Promptly)
		way.Stalled = false
		w.Turn()
		way.Stalled = true
	}
	way.Stalled = false
	w.Advance(0)
	c.expect("STORED\r\n")
}

func TestAVeryLargeValueHasTimeToCrossALink(t *testing.T) {
	for size, want := range map[int]time.Duration{1 << 20: 200 * time.Millisecond, 60 << 20: 3200 * time.Millisecond} {
		c := call{job: &job{}, request: link.Request{Data: make([]byte, size)}}
		if got := c.timeOnLink(); got != want {
			t.Errorf("%d bytes have %v, want %v", size, got, want)
		}
	}
}

func TestNoChangePassesOneThatAFrozenMemcachedHasYetToCarryOut(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].frozen = true
	w.connect().send(set("a", "given up"))
	w.Advance(link.Promptly)
	c := w.connect()
	c.send(set("a", "new"))
	for _, conn := range w.pods[0].conns {
		if conn.exchange(1 << 10); strings.Contains(string(conn.in), "new") {
			t.Error("it has been sent")
		}
	}
	w.pods[0].frozen = false
	c.expect("STORED\r\n")
	w.expectItems(0, items{"a": "new"})
}

func TestASilentShardsRequestsFailAtOnce(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].frozen = true
	w.connect().send("get a\r\n")
	w.Advance(shardPatience + time.Second)
	w.connect().ask("get a\r\n"+set("a", "1"), "END\r\n"+protocol.ShardDown)
}

func TestAShardThatStartsEmptyIsToldOfADelayedFlush(t *testing.T) {
	w := routed(t, 1)
	w.connect().ask("flush_all 100\r\n", "OK\r\n")
	due, mend := w.pods[0].flushAt, w.cutOff()
	w.Advance(10 * time.Second)
	w.pods = nil
	w.addPod().Own(stateOf(0, w.core.layout))
	w.Advance(redialLater)
	if mend(); w.pods[0].flushAt.Sub(due).Abs() > time.Millisecond {
		t.Errorf("it flushes at %v, want %v", w.pods[0].flushAt, due)
	}
}

func TestAFlushWaitsOnlyForANewShardThatMayHaveKeys(t *testing.T) {
	w, layout := routed(t, 1), contract.Layout{Epoch: 2, Step: contract.Begun, From: 1, To: 2}
	w.addPod().unreachable = true
	w.pods[0].Own(stateOf(0, layout))
	c := w.connect()
	c.ask("flush_all\r\n", "OK\r\n")

	giver := stateOf(0, layout)
	giver.Surrendered = []int{1}
	w.pods[0].Own(giver)
	w.Settle()
	c.ask("flush_all\r\n", protocol.ShardDown)
}

func TestStatsSettingsShowsADelayedFlush(t *testing.T) {
	w := routed(t, 1)
	c := w.connect()
	c.ask("flush_all 600\r\n", "OK\r\n")
	c.send("stats settings\r\n")
	if want := "STAT pending_flush_seconds 600\r\n"; !strings.HasPrefix(string(c.in), want) {
		t.Errorf("the reply is %q; want it to begin with %q", c.in, want)
	}
}

func TestASuspendedShardServesNothingAndKeepsItsContents(t *testing.T) {
	w := routed(t, 1)
	c := w.connect()
	c.ask(set("a", "1"), "STORED\r\n")
	w.pods[0].Suspend(true)
	c.ask("get a\r\ndelete a\r\n", "END\r\n"+protocol.ShardDown)
	w.pods[0].Suspend(false)
	w.Settle()
	c.ask("get a\r\n", hit("a", "1")+"END\r\n")
}
