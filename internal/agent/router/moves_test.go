package router

import (
	"context"
	"errors"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

func (w *world) follow(pace relay.Pace) (reader *relay.ChangeReader) {
	w.Await(func() { reader, _ = w.pods[0].Follow(w.Context(), pace, nil) })
	return reader
}

func (w *world) take(reader *relay.ChangeReader, pace relay.Pace) (changes relay.Changes, err error) {
	w.Await(func() { changes, err = reader.Take(w.Context(), pace) })
	slices.Sort(changes.Keys)
	return changes, err
}

func (w *world) expectItems(shard int, want items) {
	w.Helper()
	if w.Settle(); !maps.Equal(w.pods[shard].items, want) {
		w.Errorf("memcached has %.40q, want %.40q", w.pods[shard].items, want)
	}
}

var fullSpeed = relay.Pace{Work: math.MaxInt}

func TestAHoldStopsChangesAndTheirClientsKeepTheirOrder(t *testing.T) {
	w := alone(t, contract.Clients{})
	writer, reader := w.connect(), w.connect()
	w.pods[0].Hold()
	writer.ask("get a\r\n"+set("a", "1")+"get a\r\nappend a 0 0 1\r\n2\r\n", "END\r\n")
	reader.ask("get a\r\n", "END\r\n")
	w.handOver()
	writer.expect("STORED\r\n" + hit("a", "1") + "END\r\nSTORED\r\n")
	w.expectItems(0, items{})
	w.expectItems(1, items{"a": "12"})
	w.expectAtRest()
}

func TestOnlyAChangeWhoseReplyItsClientGaveUpOnIsDropped(t *testing.T) {
	const quiet = "set q 0 0 1 noreply\r\n1\r\n"
	for sent, want := range map[string]items{
		set("a", "1"): {"q": "old"}, set("a", large): {"q": "old"}, quiet + set("a", "1"): {"q": "1"},
		set("a", "1") + quiet: {}, "flush_all\r\n": {"q": "old"},
	} {
		eachShape(t, func(_ *testing.T, w *world) {
			w.pods[0].items["q"] = "old"
			w.pods[0].Hold()
			c := w.connect()
			c.send(sent)
			w.Advance(longDelay)
			c.CloseWrite()
			w.Settle()
			w.pods[0].Resume()
			c.expect("")
			c.expectEnd(nil)
			w.expectItems(0, want)
			w.expectAtRest()
		})
	}
}

func TestAClientThatHalfClosesAtOnceIsAnswered(t *testing.T) {
	eachShape(t, func(_ *testing.T, w *world) {
		c := w.connect()
		w.pods[0].frozen = true
		c.send(set("a", "1") + "get a b\r\n" + set("b", "2"))
		c.CloseWrite()
		w.Advance(time.Second)
		w.pods[0].frozen = false
		c.expect("STORED\r\n" + hit("a", "1") + "END\r\nSTORED\r\n")
		c.expectEnd(nil)
	})
}

func TestWritersPastThePaceWaitForTheNextRoundOrTheirTime(t *testing.T) {
	eachShape(t, func(t *testing.T, w *world) {
		pace := relay.Pace{Work: relay.KeyWork, Wait: time.Second}
		reader, c := w.follow(pace), w.connect()
		c.ask(set("a", "1")+set("a", "2")+set("b", "1")+set("c", "1"), "STORED\r\nSTORED\r\n")
		w.connect().ask("get b\r\n", "END\r\n")
		if pressing := reader.Pressing(); !pressing {
			t.Error("no round is due")
		}
		if changes, _ := w.take(reader, pace); !slices.Equal(changes.Keys, []string{"a"}) {
			t.Errorf("noted %q", changes.Keys)
		}
		c.expect("STORED\r\n")
		w.Advance(pace.Wait)
		c.expect("STORED\r\n")
	})
}

func TestAWriteThatLosesEveryRoundWaitsOnlySoLong(t *testing.T) {
	w, pace := routed(t, 1), relay.Pace{Wait: time.Second}
	reader, c := w.follow(pace), w.connect()
	c.send(set("a", "1"))
	for range (movePatience - lastChance) / (pace.Wait / 2) {
		c.expect("")
		_, _ = w.take(reader, pace)
		w.Advance(pace.Wait / 2)
	}
	c.expect("STORED\r\n")

	w.pods[0].Hold()
	c.send(set("a", "2"))
	w.Advance(movePatience)
	c.expect(protocol.ShardDown)
	w.pods[0].Resume()
	w.expectItems(0, items{"a": "1"})
}

func TestEachReaderOfTheChangeLogHasItsOwnKeysAndDoubts(t *testing.T) {
	w := routed(t, 1)
	first, c := w.follow(fullSpeed), w.connect()
	c.ask(set("a", "1")+set("big", large), "STORED\r\nSTORED\r\n")
	second := w.follow(fullSpeed)
	c.ask("gat 0 b c\r\nget d\r\n", "END\r\nEND\r\n")
	if changes, _ := w.take(first, fullSpeed); !slices.Equal(changes.Keys, []string{"a", "b", "c"}) ||
		!slices.Equal(changes.Large, []string{"big"}) {
		t.Errorf("the first has %+v", changes)
	}
	if changes, _ := w.take(second, fullSpeed); !slices.Equal(changes.Keys, []string{"b", "c"}) {
		t.Errorf("the second has %+v", changes)
	}
	c.ask("flush_all\r\n", "OK\r\n")
	for range 2 {
		if _, err := w.take(first, fullSpeed); !errors.Is(err, relay.ErrFlushed) {
			t.Errorf("after a flush: %v", err)
		}
	}
	for key, want := range map[string]bool{"b": true, "d": true, "a": false} {
		if _, known, _ := w.pods[0].IdleTimes()([]byte(key)); known != want {
			t.Errorf("%s is known to be in use: %v", key, known)
		}
	}
}

func TestABarrierWaitsForAChangeThatMemcachedMayYetCarryOut(t *testing.T) {
	w := routed(t, 1)
	reader, c := w.follow(fullSpeed), w.connect()
	w.pods[0].frozen = true
	c.send(set("a", "1"))
	w.Advance(shardPatience + time.Second)
	c.expect(protocol.ShardDown)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	var err error
	if w.Await(func() { err = w.pods[0].Settle(ctx) }); err == nil {
		t.Error("the barrier did not wait")
	}
	w.pods[0].frozen = false
	if changes, err := w.take(reader, fullSpeed); err != nil || len(changes.Keys) != 1 || w.pods[0].items["a"] != "1" {
		t.Errorf("noted %+v, %v", changes, err)
	}
	w.Advance(time.Second)
	c.ask("get a\r\n", hit("a", "1")+"END\r\n")
}

func TestAMemcachedThatCrashesEndsItsClientAndLeavesDoubt(t *testing.T) {
	w := alone(t, contract.Clients{})
	reader, c, idle := w.follow(fullSpeed), w.connect(), w.connect()
	w.pods[0].frozen = true
	c.send("mn\r\ndelete a\r\nmn\r\n")
	w.pods[0].dead, w.pods[0].frozen = true, false
	c.expect("MN\r\n")
	c.expectEnd(nil)
	if _, err := w.take(reader, fullSpeed); !errors.Is(err, relay.ErrBackendLost) {
		t.Errorf("got %v", err)
	}
	late := w.connect()
	late.send("get a\r\n")
	late.expectEnd(syscall.ECONNRESET)
	w.pods[0].dead = false
	idle.ask("get a\r\n", "END\r\n")
}

func TestAPodThatServesNothingResetsAConnectionAtItsFirstCommand(t *testing.T) {
	w := alone(t, contract.Clients{})
	w.pods[0].Disown(netip.Addr{})
	c := w.connect()
	c.send("delete a noreply\r\n")
	c.expectEnd(syscall.ECONNRESET)
	w.expectAtRest()
}

func TestABrokenLinkIsDialledAgainAtOnceAndOnlyItsReadsAreRepeated(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].items["a"] = "1"
	reader, writer := w.connect(), w.connect()
	w.pods[0].links[0].Stalled = true
	reader.send("get a\r\n")
	writer.send("append a 0 0 1\r\n2\r\n")
	w.pods[0].links[0].Close(true)
	reader.expect(hit("a", "1") + "END\r\n")
	writer.expect(protocol.ShardDown)
	writer.ask("append a 0 0 1\r\n3\r\n", "STORED\r\n")
	w.expectItems(0, items{"a": "13"})
}

func TestAKeyBetweenTwoShardsIsWaitedForOnlySoLong(t *testing.T) {
	w := routed(t, 2)
	key, layout := w.keyOn(1), contract.Layout{Epoch: 2, Step: contract.Begun, From: 2, To: 1}
	giver := stateOf(1, layout)
	giver.Surrendered = []int{0}
	w.pods[1].Own(giver)
	w.pods[0].Own(stateOf(0, layout))
	w.Settle()
	c := w.connect()
	c.ask("get "+key+"\r\n"+set(key, "1"), "")
	w.Advance(linkPatience)
	c.expect("END\r\n" + protocol.ShardDown)
	w.expectAtRest()
}

func TestAClientsChangeIsNotOvertakenOnItsWayToTheKeysNewShard(t *testing.T) {
	w := routed(t, 2)
	key, layout := w.keyOn(1), contract.Layout{Epoch: 2, Step: contract.Begun, From: 2, To: 1}
	giver, taker := stateOf(1, layout), stateOf(0, layout)
	w.pods[1].Own(giver)
	w.pods[0].Own(taker)
	c := w.connect()
	c.ask("mn\r\n", "MN\r\n")

	w.pods[1].links[0].Stalled = true
	c.send(set(key, "1"))
	giver, taker = stateOf(1, layout), stateOf(0, layout)
	giver.Surrendered, taker.Granted = []int{0}, []int{1}
	w.pods[1].Own(giver)
	w.pods[0].Own(taker)
	w.Settle()
	c.send(set(key, "2"))
	w.pods[1].links[0].Stalled = false
	c.expect("STORED\r\nSTORED\r\n")
	w.expectItems(0, items{key: "2"})
	w.expectItems(1, items{})
}

func TestADrainAnswersWhatHasArrivedAndThenHeedsOnlyInvalidations(t *testing.T) {
	w := alone(t, contract.Clients{})
	w.pods[0].items["old"], w.pods[0].items["lock"] = "1", "1"
	c := w.connect()
	w.pods[0].frozen = true
	c.send(set("a", "1") + "get a b\r\n")
	w.core.drain(0)
	w.Advance(2 * servingTime)
	w.pods[0].frozen = false
	c.expect("STORED\r\n" + hit("a", "1") + "END\r\n")
	c.expectEnd(nil)

	c.send("delete a\r\nadd lock 0 0 4 noreply\r\nmn\r\n\r\nset old 0 0 4 noreply\r\nmn")
	w.expectItems(0, items{"a": "1", "lock": "1"})
	if w.Advance(salvageTime); !c.Abandoned() {
		t.Error("the client can still write unheard")
	}
	w.expectAtRest()
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	w := alone(t, contract.Clients{IdleTimeout: time.Minute})
	idle, busy, inValue := w.connect(), w.connect(), w.connect()
	inValue.send("set a 0 0 2\r\n1")
	for range 3 {
		w.Advance(time.Minute / 2)
		busy.ask("mn\r\n", "MN\r\n")
	}
	idle.expectEnd(nil)
	inValue.ask("2\r\n", "STORED\r\n")
}

func TestAReleasedRouterIsToldWhichOfItsRequestsWereCarriedOut(t *testing.T) {
	w := alone(t, contract.Clients{})
	connect := func() *client {
		ours, theirs := w.Pipe(1 << 10)
		w.router.ServeReleased(0, theirs, ReleasedLink{Name: "link"})
		w.clients = append(w.clients, &client{peer: &peer{End: ours}, w: w, reads: math.MaxInt})
		return w.clients[len(w.clients)-1]
	}
	replaced := connect()
	replaced.ask("mn\r\n", "MN\r\n")
	waiting := connect()
	replaced.expectEnd(syscall.ECONNRESET)

	w.pods[0].Hold()
	waiting.ask("get a\r\nmn\r\nset a 0 0 1 noreply\r\n1\r\nmn\r\n", "END\r\nMN\r\n")
	w.Advance(longDelay)
	w.pods[0].Resume()
	waiting.expect("BYE 2\r\n")
	waiting.send("delete b noreply\r\nmn\r\n")

	idle := connect()
	idle.ask(set("b", "1")+"mn\r\n", "STORED\r\nMN\r\n")
	w.handOver()
	idle.expect("BYE 2\r\n")
	idle.send("delete b noreply\r\nmn\r\n")
	w.expectItems(1, items{"b": "1"})
	w.expectAtRest()
}

func TestAFrozenMemcachedIsNoticedWhileRequestsTrickleIn(t *testing.T) {
	w := alone(t, contract.Clients{})
	w.pods[0].frozen = true
	for range shardPatience/time.Second + 1 {
		w.connect().send("delete a\r\n")
		w.Advance(time.Second)
	}
	w.clients[0].expectEnd(nil)
}

func TestAChangeThatTheRelayHasNotSentEndsWithItsLink(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].frozen = true
	w.connect().send("mg on-storage v\r\n")
	c := w.connect()
	c.send(set("k", "late"))
	w.pods[0].links[0].Stalled = true
	w.core.shards[0].link.Ended(errSilent)
	w.pods[0].links[0].Stalled = false
	c.expect(protocol.ShardDown)
	w.pods[0].frozen = false
	w.expectItems(0, items{})
}

func TestAWatchThatHasEndedIsForgottenInACacheAtRest(t *testing.T) {
	w := routed(t, 1)
	w.connect().ask("watch\r\n", "ERROR\r\n")
	w.expectAtRest()
}

func TestAWatchFailsIfNoShardAnswers(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].dead = true
	c := w.connect()
	c.send("watch\r\n")
	w.Advance(linkPatience)
	c.expect(protocol.ShardDown)
	w.expectAtRest()
}

func TestAChangeInFlightIsAnsweredWhenItsPodLearnsOfANewSuccessor(t *testing.T) {
	w := alone(t, contract.Clients{})
	w.handOver()
	c, other := w.connect(), w.connect()
	c.ask(set("a", "1"), "STORED\r\n")
	w.pods[1].frozen = true
	c.send("append a 0 0 1\r\n2\r\n")
	w.pods[0].Disown(netip.MustParseAddr("192.0.2.2")) // the pod that the link had already followed to
	other.send("get b\r\n")
	w.pods[1].frozen = false
	c.expect("STORED\r\n")
	other.expect("END\r\n")
}

func TestAChangeThatALeftLinkTurnsAwayWaitsForNoNewsFromIt(t *testing.T) {
	w := alone(t, contract.Clients{})
	w.handOver()
	c := w.connect()
	c.ask(set("a", "1"), "STORED\r\n")
	w.pods[1].Hold()
	w.dialled[0].Stalled = true
	c.send(set("a", "2"))
	w.pods[0].Disown(netip.MustParseAddr("192.0.2.2"))
	w.Settle()
	w.dialled[0].Stalled = false
	w.Settle()
	w.pods[1].Resume()
	c.expect("STORED\r\n")
}

func TestAReadBehindAChangeThatWaitsInVainIsAnswered(t *testing.T) {
	w := routed(t, 1)
	w.pods[0].items["b"] = "1"
	w.pods[0].Hold()
	c := w.connect()
	c.send(set("a", "1") + "get b\r\n")
	w.Advance(movePatience)
	c.expect(protocol.ShardDown + hit("b", "1") + "END\r\n")
}

func TestAReleasedRoutersGetIsFinishedThroughASurrender(t *testing.T) {
	w, layout := newWorld(t, 2), contract.Layout{Epoch: 2, Step: contract.Begun, From: 2, To: 1}
	giver, told, key, value := w.pods[0], stateOf(1, layout), w.keyOn(1), large[:200_000]
	giver.items[key] = value
	giver.Own(told)
	w.start(Options{Own: &OwnShard{
		Number: 1, Connect: func(loop int, r link.Router) link.Relay { return giver.Core(loop).Connect(r) },
	}})
	ours, theirs := w.Pipe(64 << 10)
	w.router.ServeReleased(0, theirs, ReleasedLink{Name: "link", Told: told})
	c := &client{peer: &peer{End: ours}, w: w}
	w.clients = append(w.clients, c)
	c.send("get" + strings.Repeat(" "+key, 6) + "\r\n")

	surrendered := stateOf(1, layout)
	surrendered.Surrendered = []int{0}
	giver.Own(surrendered)
	w.Settle()
	c.reads = math.MaxInt
	c.expect(strings.Repeat(hit(key, value), 6) + "END\r\n" + string(protocol.Goodbye(false, 1)))
}
