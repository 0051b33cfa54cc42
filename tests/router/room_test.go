//go:build agent

package router_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestAScaleInKeepsTheHotKeysAndSaysWhatItHasDropped(t *testing.T) {
	const hot = 40_000
	tr := begin(t, 3, 1)
	c := connect(t, tr.Dial)
	c.expect(forKeys(hot, "ms hot%d 200 q\r\n"+strings.Repeat("h", 200)+"\r\n"), "")
	for _, round := range "abcde" {
		c.count(hot, "hot")
		c.expect(forKeys(4000, "ms "+string(round)+"%d 10000 q\r\n"+strings.Repeat("c", 10_000)+"\r\n"), "")
	}
	time.Sleep(time.Second)
	before := c.count(hot, "hot")

	tr.scaleTo(1)
	if after := c.count(hot, "hot"); before < hot || after < hot*99/100 {
		t.Errorf("%d hot keys are left of %d", after, before)
	}
	if taken := tr.Pod(0).Report().Holdings.Taken; taken.Result != contract.Partial || taken.Reason != contract.NoRoom ||
		taken.Dropped < 8000 {
		t.Errorf("the move is told as %+v", taken)
	}
}

// memcached's own times have it the other way round: it stops the clock of an item in constant use.
func TestAScaleInLosesNoKeyThatIsOldButInUse(t *testing.T) {
	const hot, cold = 9000, 120_000
	value := " 1000 q\r\n" + strings.Repeat("v", 1000) + "\r\n"
	tr := beginAlone(t, rig.Spec{}, 3, 1)
	c := connect(t, tr.Dial)
	// An idle item at the end of memcached's warm list keeps those before it marked as active. It stays there while
	// the cold list is older and larger.
	c.expect(forKeys(300, "ms unread%d"+value), "")
	c.expect(forKeys(cold, "ms cold%d"+value), "")
	time.Sleep(2 * time.Second)
	c.expect(forKeys(300, "ms idle%d"+value), "")
	c.count(300, "idle")
	c.count(300, "idle")
	c.expect(forKeys(hot, "ms hot%d"+value), "")
	tr.keepBusy()
	use := func(seconds int) {
		for range 2 * seconds {
			time.Sleep(time.Second / 2)
			if left := c.count(hot, "hot"); left < hot {
				t.Fatalf("%d hot keys are left of %d", left, hot)
			}
		}
	}
	use(5)
	c.expect(forKeys(cold, "ms cold%d"+value), "")
	c.count(cold, "cold")
	use(2)

	tr.scaleTo(1)
	use(1)
	if taken := tr.Pod(0).Report().Holdings.Taken; taken.Reason != contract.NoRoom {
		t.Errorf("the move is told as %+v", taken)
	}
}

// keepBusy has a neighbour ask for ever new keys as fast as it can, until the test ends.
func (tr *trial) keepBusy() {
	neighbour := connect(tr, tr.Dial)
	go func() {
		for n, err := 0, error(nil); err == nil; n++ {
			if _, err = fmt.Fprintf(neighbour, "get%s\r\n", forKeys(1000, fmt.Sprint(" busy", n, "-%d"))); err == nil {
				_, err = neighbour.replies.ReadString('\n')
			}
		}
	}()
}

func TestAScaleInThatFitsFreesPagesForOtherSizes(t *testing.T) {
	const keys = 60_000
	tr := begin(t, 2, 1)
	c := connect(t, tr.Dial)
	c.expect(forKeys(keys, "ms k%d 500 q\r\n"+strings.Repeat("v", 500)+"\r\n"), "")
	taker := connect(t, tr.Pod(0).DialMemcached)
	taker.expect(forKeys(3500, "ms gone%d 10000 q\r\n"+strings.Repeat("c", 10_000)+"\r\n"), "")
	taker.expect(forKeys(3500, "md gone%d q\r\n"), "")

	tr.scaleTo(1)
	left, taken := c.count(keys, "k"), tr.Pod(0).Report().Holdings.Taken
	if left < keys || taken.Result != contract.Moved {
		t.Errorf("%d keys are left, and the move is told as %+v", left, taken)
	}
}
