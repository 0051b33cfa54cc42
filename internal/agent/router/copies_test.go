package router

import (
	"bytes"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// backup plays that of shard 0, and the owner's stream to it.
type backup struct {
	w       *world
	owner   *pod
	changes *relay.ChangeReader
	cover   role.Cover
	items   items
}

var unpaced = relay.Pace{Work: 1 << 30}

func backedUp(t *testing.T, contents items) (*world, *backup) {
	w := routed(t, 1)
	b := &backup{w: w, owner: w.pods[0], items: maps.Clone(contents)}
	b.owner.items = contents
	w.Await(func() { b.changes, _ = b.owner.Back(t.Context(), unpaced) })
	b.cover = role.Cover{Backups: contract.Backups{netip.MustParseAddr("192.0.2.2")}, Holds: true}
	b.beat()
	b.round()()
	return w, b
}

func (b *backup) beat() {
	b.cover.Until = b.w.Loop.Now.Add(role.Lease)
	b.owner.Cover(b.cover)
	b.w.Settle()
}

// round copies what has changed, and returns the arrival of its receipt.
func (b *backup) round() (confirm func()) {
	var taken relay.Changes
	b.w.Await(func() { taken, _ = b.changes.Take(b.w.Context(), unpaced) })
	for _, key := range taken.Keys {
		if b.items[key] = b.owner.items[key]; b.items[key] == "" {
			delete(b.items, key)
		}
	}
	return func() {
		b.cover.Below = taken.Mark
		b.owner.Cover(b.cover)
		b.w.Settle()
	}
}

func (b *backup) takeOver() {
	p := b.w.addPod()
	p.items, b.w.pods = b.items, slices.Delete(b.w.pods, 0, 1)
	p.Own(stateOf(0, b.w.core.layout))
}

func TestNoReplyShowsAChangeThatTheBackupLacks(t *testing.T) {
	w, b := backedUp(t, items{"a": "old", "b": "old"})
	writer, reader, other := w.connect(), w.connect(), w.connect()
	writer.ask(set("a", "new"), "")
	reader.ask("get a\r\n", "")
	other.ask("get b\r\n", hit("b", "old")+"END\r\n")

	confirm := b.round()
	other.ask("delete b\r\n", "")
	writer.expect("")
	confirm()
	writer.expect("STORED\r\n")
	reader.expect(hit("a", "new") + "END\r\n")
	other.expect("") // which that round has missed
	b.round()()
	other.expect("DELETED\r\n")
	w.expectAtRest()
}

func TestRepliesStillWaitWhenTheBackupsStreamHasEnded(t *testing.T) {
	w, b := backedUp(t, items{})
	b.changes.Close()
	c := w.connect()
	c.ask(set("a", "1"), "")
	b.owner.Cover(role.Cover{}) // it has ended its run
	c.expect("STORED\r\n")
}

func TestEveryReplyWaitsUntilTheBackupHasFlushed(t *testing.T) {
	w, b := backedUp(t, items{"a": "old"})
	flusher, reader := w.connect(), w.connect()
	flusher.ask("flush_all\r\n", "")
	reader.ask("get a\r\n", "")
	b.round()()
	flusher.expect("OK\r\n")
	reader.expect("END\r\n")
}

func TestAnOwnerServesNothingWithoutALease(t *testing.T) {
	w, b := backedUp(t, items{"a": "1"})
	c := w.connect()
	w.Advance(role.Lease - time.Millisecond)
	c.ask("get a\r\n", hit("a", "1")+"END\r\n")
	w.Advance(time.Millisecond)
	c.ask("get a\r\n", "")
	b.beat()
	c.expect(hit("a", "1") + "END\r\n")
}

func TestAFailoverRepeatsAReadAndNoChange(t *testing.T) {
	for name, fail := range map[string]func(*pod){
		"an owner that resigns":   func(p *pod) { p.Disown(netip.Addr{}) },
		"an owner that crashes":   func(p *pod) { p.links[0].Close(true) },
		"an owner that is silent": func(p *pod) { p.links[0].Stalled = true },
	} {
		t.Run(name, func(t *testing.T) {
			w, b := backedUp(t, items{"a": "old"})
			writer, reader := w.connect(), w.connect()
			writer.ask("append a 0 0 1\r\n!\r\n", "")
			reader.ask("get a\r\n", "")
			b.takeOver()
			fail(b.owner)
			w.Advance(seekAfter + seekEvery)
			writer.expect(protocol.ShardDown)
			reader.expect(hit("a", "old") + "END\r\n")
			w.expectAtRest()
		})
	}
}

func TestCommandsThatWaitForALeaseGoToTheBackupThatTakesOver(t *testing.T) {
	w, b := backedUp(t, items{"a": "old"})
	w.Advance(role.Lease)
	c := w.connect()
	c.ask("append a 0 0 1\r\n!\r\nget a\r\n", "")
	w.Advance(2 * time.Second)
	b.takeOver()
	w.Advance(seekEvery)
	c.expect("STORED\r\n" + hit("a", "old!") + "END\r\n")
}

func TestAnOwnerWhoseMemcachedHasEndedLeavesItsKeysToTheBackup(t *testing.T) {
	w, b := backedUp(t, items{"lock": "held"})
	b.owner.dead = true
	w.Settle()
	b.owner.dead, b.owner.items = false, items{}
	c := w.connect()
	c.ask("get lock\r\n", "")
	b.takeOver()
	b.owner.Disown(netip.Addr{})
	w.Advance(redialBackups)
	c.expect(hit("lock", "held") + "END\r\n")
}

func TestAReadThatMeetsTheCrashOfMemcachedIsNoMiss(t *testing.T) {
	dropConnections := func(p *pod) {
		for _, c := range p.conns {
			c.Close(true)
		}
		p.conns = nil
	}
	for name, crash := range map[string]func(*world, *pod){
		"it takes one more connection as it ends": func(w *world, p *pod) {
			dropConnections(p)
			w.Settle()
			dropConnections(p)
			p.dead = true
		},
		"the next is there before the agent looks": func(_ *world, p *pod) {
			dropConnections(p)
			p.restarts, p.items, p.frozen = p.restarts+1, items{}, false
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, b := backedUp(t, items{"lock": "held"})
			c := w.connect()
			b.owner.frozen = true
			c.ask("get lock\r\n", "")
			crash(w, b.owner)
			c.expect("")
			b.takeOver()
			b.owner.Disown(netip.Addr{})
			w.Advance(redialBackups)
			c.expect(hit("lock", "held") + "END\r\n")
		})
	}
}

func TestAReadBehindAChangeIsNoMissInAFailover(t *testing.T) {
	w, b := backedUp(t, items{"lock": "held"})
	c := w.connect()
	b.owner.links[0].Stalled = true
	c.ask("append a 0 0 1\r\n!\r\nget lock\r\n", "")
	b.takeOver()
	w.Advance(seekAfter + seekEvery)
	c.expect(protocol.ShardDown + hit("lock", "held") + "END\r\n")
}

func TestADeleteThatIsOwedSparesWhatWasStoredAfterTheFailover(t *testing.T) {
	const inherited, storedSince = 7, 9
	for name, c := range map[string]struct {
		cas            int
		isLate, isKept bool
	}{
		"the backup's item":             {cas: inherited},
		"another client's lock":         {cas: storedSince, isKept: true},
		"an item older than the delete": {cas: storedSince, isLate: true},
	} {
		t.Run(name, func(t *testing.T) {
			w, b := backedUp(t, items{"lock": "held"})
			client := w.connect()
			b.owner.links[0].Stalled = true
			client.send("delete lock noreply\r\n")
			w.Advance(time.Millisecond)
			b.takeOver()
			w.pods[0].TakeOver(inherited+1, w.Loop.Now)
			w.pods[0].script = func(input []byte) (string, int) {
				if look := "mg lock c u\r\n"; bytes.HasPrefix(input, []byte(look)) {
					return fmt.Sprintf("HD c%d\r\n", c.cas), len(look)
				}
				return "", 0
			}
			if w.Advance(time.Millisecond); c.isLate {
				client.send("delete lock noreply\r\n")
			}
			w.Advance(time.Second)
			if _, isKept := b.items["lock"]; isKept != c.isKept || w.router.debts.bytes > 0 {
				t.Errorf("kept: %v; %d bytes are still owed", isKept, w.router.debts.bytes)
			}
		})
	}
}

func TestAChangeThatComesWithTheCloseAfterASilenceCostsNoLaterWrite(t *testing.T) {
	for _, late := range []string{set("a", "late"), "delete a\r\n"} {
		w, b := backedUp(t, items{"a": "acknowledged"})
		c := w.connect()
		c.ask("mn\r\n", "MN\r\n")
		w.Advance(longSilence)
		b.beat()
		_, _, _ = c.Write([][]byte{[]byte(late)})
		c.CloseWrite()
		w.expectItems(0, items{"a": "acknowledged"})
	}
}

func TestChangesWaitUntilEveryHoldHasEnded(t *testing.T) {
	w := routed(t, 1)
	c, owner := w.connect(), w.pods[0].Relay
	owner.Hold()
	owner.Hold()
	owner.Resume()
	c.ask(set("a", "1"), "")
	owner.Resume()
	c.expect("STORED\r\n")
}
