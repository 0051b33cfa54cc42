//go:build agent

package handover_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// inEachRound runs a test for items that move with the listing, with the noted keys, and in the pause.
func inEachRound(t *testing.T, test func(tr *trial, move func(change func()))) {
	for _, step := range []steps.Step{steps.Noting, steps.Copied, steps.CaughtUp} {
		t.Run(string(step), func(t *testing.T) {
			tr := beginIdle(t, rig.Spec{Memcached: []string{"-I", "4m"}})
			test(tr, func(change func()) {
				if step == steps.Noting {
					change()
				}
				successor, proceed := tr.rollTo(step, rig.Spec{Memcached: []string{"-I", "2m"}})
				if step != steps.Noting {
					change()
				}
				proceed()
				tr.started(successor, contract.Moved, "")
				tr.dial = successor.Dial
			})
		})
	}
}

func set(key, value string) string { return fmt.Sprintf("set %s 0 0 %d\r\n%s", key, len(value), value) }

func encoded(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) }

// binarySet stores a key that the text protocol could not name.
func (tr *trial) binarySet(key, value string) {
	tr.Helper()
	conn, err := tr.dial(tr.Context())
	if err != nil {
		tr.Fatal(err)
	}
	defer conn.Close()
	if status, _ := askBinary(tr.T, conn, 0x01, make([]byte, 8), key, value); status != 0 {
		tr.Fatalf("storing %q: status %d", key, status)
	}
}

func askBinary(t *testing.T, conn io.ReadWriter, opcode byte, extras []byte, key, value string) (uint16, string) {
	t.Helper()
	header := make([]byte, 24)
	header[0], header[1], header[4] = 0x80, opcode, byte(len(extras))
	binary.BigEndian.PutUint16(header[2:], uint16(len(key)))
	binary.BigEndian.PutUint32(header[8:], uint32(len(extras)+len(key)+len(value)))
	_, _ = io.WriteString(conn, string(header)+string(extras)+key+value)
	if _, err := io.ReadFull(conn, header); err != nil {
		t.Fatal(err)
	}
	body := make([]byte, binary.BigEndian.Uint32(header[8:]))
	if _, err := io.ReadFull(conn, body); err != nil {
		t.Fatal(err)
	}
	return binary.BigEndian.Uint16(header[6:]), string(body[header[4]:])
}

func TestUnusualItems(t *testing.T) {
	inEachRound(t, func(tr *trial, move func(func())) {
		long, large, hostile := strings.Repeat("k", 250), strings.Repeat("v", 1500_000), "a\r\nflush_all\r\nmg b"
		tr.say(set("invalidated", "v"), set("deleted", "v"), set("expired", "v"))
		move(func() {
			tr.say(set(long, "v"), set("nothing", ""), set("large", large), set("\x01\xff", "v"),
				"ms "+encoded("\x00 \n")+" 1 b\r\nv", "ms "+encoded("word")+" 1 b\r\nv", "set flags 4294967295 0 1\r\nv",
				"md invalidated I", "mg placeholder N300", "delete deleted noreply", "mg expired T-1")
			tr.binarySet("two words", "v")
			tr.binarySet(hostile, "v")
			tr.binarySet(strings.Repeat(" k", 125), "v")
		})

		tr.expect("VA 1\r\nv\r\nVA 0\r\n\r\nVA 1\r\nv", "mg "+long+" v", "mg nothing v", "mg \x01\xff v")
		tr.expect("VA 1500000\r\n"+large, "mg large v")
		tr.expect("HD f4294967295 t-1", "mg flags f t")
		tr.expect("HD\r\nHD", "mg "+encoded("\x00 \n")+" b", "mg "+encoded("two words")+" b")
		tr.expect("HD k"+encoded("word")+" b", "mg "+encoded("word")+" b k")
		for _, key := range []string{"invalidated", "placeholder", "deleted", "expired"} {
			tr.expect("EN", "mg "+key)
		}
	})
}

// It is a test of its own because a pause may shed the second of two large values.
func TestAValueThatOutgrowsTheSuccessorLeavesNoOlderOne(t *testing.T) {
	inEachRound(t, func(tr *trial, move func(func())) {
		tr.say(set("outgrown", "small"))
		move(func() { tr.expect("STORED", set("outgrown", strings.Repeat("v", 3000_000))) })
		tr.expect("EN", "mg outgrown")
	})
}

func TestACopyLivesNoShorterAndAtMostTwoSecondsLonger(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.say("set key 0 1000 1\r\nv")
	successor := tr.Roll(rig.Spec{NeverReady: true})
	tr.started(successor, contract.Moved, "")
	left := func(pod *rig.Pod) (seconds int) {
		tr.dial = pod.Memcached.Dial
		_, _ = fmt.Sscanf(tr.say("mg key t"), "HD t%d", &seconds)
		return seconds
	}
	for range 12 { // the two clocks tick at different moments
		if before, copied, after := left(tr.old), left(successor), left(tr.old); copied < after || copied > before+2 {
			t.Fatalf("the copy has %d s left, and the original %d s", copied, before)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// A fresh memcached counts from 1, so the same number soon stands for another value.
func TestATokenFromBeforeTheMoveFails(t *testing.T) {
	for name, args := range map[string][]string{"moved": nil, "empty": {"-X"}} {
		t.Run(name, func(t *testing.T) {
			tr := beginIdle(t, rig.Spec{Memcached: args})
			var tokens []string
			read := func() string { return strings.TrimPrefix(tr.say("mg key c"), "HD c") }
			for range 2 {
				for range 5 {
					tr.say(set("key", "old"))
					tokens = append(tokens, read())
				}
				successor := tr.Roll(rig.Spec{Memcached: args})
				if name == "empty" {
					tr.stopsAt(successor, contract.Unsupported)
					tr.old.Retire()
				}
				tr.AwaitOnly(successor)
				tr.old = successor
			}
			for range 10 {
				tr.say(set("key", "new"))
				for _, token := range tokens {
					tr.expect("EXISTS", "cas key 0 0 5 "+token+"\r\nstale")
				}
			}
			tr.expect("STORED", "cas key 0 0 5 "+read()+"\r\nfresh")
		})
	}
}

func TestFlushAllInMidCopy(t *testing.T) {
	for _, step := range []steps.Step{steps.Copying, steps.Copied, steps.CaughtUp} {
		t.Run(string(step), func(t *testing.T) {
			tr := begin(t)
			successor, proceed := tr.rollTo(step, usual())
			tr.expect("OK\r\nSTORED", "flush_all", set("after", "v"))
			proceed()
			tr.AwaitOnly(successor)
			tr.expect("OK\r\nHD", "flush_all 1000", "mg after")
			tr.serves(empty)
		})
	}
}

func TestAFlushAllInEveryCopyIsReportedAndTheNextCopyGoesOn(t *testing.T) {
	tr := beginWith(t, rig.Options{Grace: 20 * time.Second}, usual()) // so that the successor waits longer
	successor, proceed := tr.rollTo(steps.Copied, usual())
	logged := func(text string, times int) {
		tr.Await(text, func() bool { return strings.Count(tr.old.Log(), text) == times })
	}
	for attempt := 1; attempt <= 3; attempt++ {
		logged(`"Handover step","step":"Copied"`, attempt)
		tr.say("flush_all 1000", set("key", "v"))
		next := tr.old.Fault("stall-at-Noting")
		proceed()
		logged("Abandoned", attempt)
		proceed = tr.old.Fault("stall-at-Copied")
		next()
	}
	tr.stopsAt(successor, contract.UntrackedChange)
	proceed()
	tr.AwaitOnly(successor)
	tr.expect("HD", "mg key")
	tr.reported(tr.old, contract.Moved, "")
}

func TestAnOversizedSetRemovesTheCopyToo(t *testing.T) {
	for _, step := range []steps.Step{steps.Copied, steps.CaughtUp} {
		t.Run(string(step), func(t *testing.T) {
			tr := beginIdle(t, usual())
			tr.say(set("key", "old"), set("other", "v"))
			successor, proceed := tr.rollTo(step, usual())
			tr.expect("SERVER_ERROR object too large for cache", set("key", strings.Repeat("v", 2<<20)))
			proceed()
			tr.AwaitOnly(successor)
			tr.expect("EN\r\nHD", "mg key", "mg other")
			tr.reported(tr.old, contract.Moved, "")
		})
	}
}

func TestCommandsThatMemcachedDoesNotKnowLoseNothing(t *testing.T) {
	tr := begin(t)
	successor, proceed := tr.rollTo(steps.Copied, usual())
	tr.expect("ERROR", "config get cluster")
	tr.say("set two words 0 0 5\r\nhello")
	proceed()
	tr.endsOn(successor, whole)
	tr.firstAttemptSucceeded()
}

func (tr *trial) firstAttemptSucceeded() {
	tr.Helper()
	if strings.Contains(tr.old.Log(), "Abandoned") {
		tr.Error("an attempt was abandoned")
	}
}

func TestADelayedFlushAllIsCarriedOver(t *testing.T) {
	const delay = 12 * time.Second
	tr := beginIdle(t, usual())
	due := time.Now().Add(delay)
	tr.expect("OK", fmt.Sprint("flush_all ", delay.Seconds()))
	tr.old.KillAgent()
	tr.Await("the agent is back", func() bool { return strings.Count(tr.old.Log(), `"Started"`) == 2 })
	tr.AwaitOnly(tr.Roll(usual()))

	reply := tr.say(set("key", "v"), "mg key")
	if time.Until(due) < 3*time.Second {
		t.Skip("the machine is too slow for this test")
	}
	time.Sleep(time.Until(due) + time.Second)
	if later := tr.say("mg key"); reply != "STORED\r\nHD" || later != "EN" {
		t.Errorf("%q before the flush is due, and %q after", reply, later)
	}
}

func TestADelayedFlushAllThatFallsDueInMidCopy(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.expect("STORED", set("key", "v"))
	tr.expect("OK", "flush_all 4")
	successor, proceed := tr.rollTo(steps.CaughtUp, usual())
	tr.Await("the flush falls due", func() bool { return tr.say("mg key") == "EN" })
	proceed()
	tr.AwaitOnly(successor)
	tr.expect("EN", "mg key")
}

func TestASuccessorWithLessMemoryKeepsWhatFits(t *testing.T) {
	for name, args := range map[string][]string{"evicting": {"-m", "16"}, "refusing": {"-m", "16", "-M"}} {
		t.Run(name, func(t *testing.T) {
			tr := beginIdle(t, usual())
			tr.fill(&history.Stock{Keys: 10_000, ValueBytes: 4000})
			tr.endsOn(tr.Roll(rig.Spec{Memcached: args}), partial)
			tr.reported(tr.old, contract.Partial, contract.NoRoom)
		})
	}
}

func TestAMemcachedThatCannotListItsKeysServesOnUntilItIsRetired(t *testing.T) {
	for name, args := range map[string][]string{"no dumps": {"-X"}, "no crawler": {"-o", "no_lru_crawler"}} {
		t.Run(name, func(t *testing.T) {
			tr := beginIdle(t, rig.Spec{Memcached: args})
			tr.fill(&history.Stock{Keys: 100})
			successor := tr.Roll(usual())
			tr.stopsAt(successor, contract.Unsupported)
			tr.old.Retire()
			tr.endsOn(successor, empty)
			tr.started(successor, contract.Empty, contract.Unsupported)
		})
	}
}

func TestASlowClientDoesNotHoldUpTheOthers(t *testing.T) {
	tr := begin(t)
	successor, proceed := tr.rollTo(steps.CaughtUp, usual())
	slow, err := tr.dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Close()
	_, _ = io.WriteString(slow, "set slow 0 0 900000\r\n"+strings.Repeat("v", 500_000))
	proceed()
	if seen := tr.endsOn(successor, whole); seen.Timeouts > 0 {
		t.Errorf("the other clients saw: %v", seen)
	}
}

func TestTheCopyKeepsNoRefreshTokenFromTheClients(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.say(set("key", "v"), "md key I")
	tr.rollTo(steps.Copied, usual())
	if reply := tr.say("mg key N30"); !strings.Contains(reply, " W") {
		t.Errorf("the first client gets %q", reply)
	}
}

// An idle client does not notice that its connection is closing, and waits for no reply.
func TestOnlyInvalidationsAreCarriedOutOnAClosingConnection(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.say(set("early", "v"), set("late", "v"), set("overwritten", "old"), set("lock", "mine"), set("count", "1"))
	idle := func() net.Conn {
		conn, err := tr.dial(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, "mn\r\n")
		_, _ = io.ReadFull(conn, make([]byte, len("MN\r\n")))
		return conn
	}
	early, late := idle(), idle()
	successor := tr.Roll(usual())
	_, _ = io.ReadAll(early) // until the half-close
	_, _ = io.WriteString(early, "delete early noreply\r\nset overwritten 0 0 3 noreply\r\nnew\r\n"+
		"add lock 0 0 5 noreply\r\nyours\r\nincr count 1 noreply\r\ntouch count -1 noreply\r\ndelete lock\r\n")
	tr.AwaitOnly(successor)
	tr.expect("EN\r\nEN\r\nVA 4\r\nmine\r\nVA 1\r\n1", "mg early", "mg overwritten", "mg lock v", "mg count v")
	if _, err := io.WriteString(late, "delete late noreply\r\n"); err == nil {
		t.Error("a write succeeds after the old pod has ended")
	}
}
