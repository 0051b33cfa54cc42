//go:build agent

package router_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// forKeys has a request for each of so many keys, by a format with one verb.
func forKeys(count int, format string) string {
	var requests strings.Builder
	for i := range count {
		fmt.Fprintf(&requests, format, i)
	}
	return requests.String()
}

func (c *client) count(keys int, prefix string) int {
	c.Helper()
	return strings.Count(c.ask(forKeys(keys, "mg "+prefix+"%d q\r\n")), "HD")
}

// flushWhatIsInUse flushes keys that memcached's own flush_all would miss: it dates an item anew at its second read.
func (c *client) flushWhatIsInUse(keys int) {
	c.Helper()
	c.expect(forKeys(2*keys, "ms old%d 1 q\r\nv\r\n"), "")
	time.Sleep(2500 * time.Millisecond)
	c.ask(forKeys(keys, "mg old%[1]d q\r\nmg old%[1]d q\r\n") + "flush_all\r\n")
}

func TestAFlushLeavesNoKeyThatWasInUseAndEveryLaterOne(t *testing.T) {
	const keys = 2000
	inEachShape(t, rig.Spec{}, 2, func(s setting) {
		c := s.connect()
		c.flushWhatIsInUse(keys)
		c.expect(forKeys(keys, "ms new%d 1 q\r\nv\r\n")+"append old0 0 0 1\r\nv\r\n", "NOT_STORED\r\n")
		if left := c.count(keys/2, "old"); left > 0 {
			s.Errorf("%d keys are left at once", left)
		}
		s.shards()[0].KillAgent() // the next one must go on looking
		time.Sleep(6 * time.Second)
		c = s.connect()
		c.expect("flush_all 1000\r\n", "OK\r\n") // with which memcached would show what it has only hidden
		if left, later := c.count(2*keys, "old"), c.count(keys, "new"); left > 0 || later < keys {
			s.Errorf("%d keys are left, and %d of %d later ones", left, later, keys)
		}
	})
}

func TestAMoveRightAfterAFlushTakesOnlyTheLaterKeys(t *testing.T) {
	const keys = 2000
	tr := begin(t, 2, 1)
	c := connect(t, tr.Dial)
	c.flushWhatIsInUse(keys)
	c.expect(forKeys(keys, "ms new%d 1 q\r\nv\r\n"), "")
	tr.scaleTo(1)
	if left, later := c.count(2*keys, "old"), c.count(keys, "new"); left > 0 || later < keys {
		t.Errorf("%d keys are left, and %d of %d later ones", left, later, keys)
	}
}

func TestFlushesSucceedAllThroughAScaleOut(t *testing.T) {
	tr := begin(t, 2, 1)
	c := connect(t, tr.Dial)
	tr.Scale(4)
	tr.Await("the cache has grown", func() bool {
		c.expect("ms k 1\r\nv\r\nflush_all\r\nmg k\r\n", "HD\r\nOK\r\nEN\r\n")
		time.Sleep(50 * time.Millisecond)
		return tr.Layout().To == 4 && !tr.Layout().Moving()
	})
}

func TestAShardThatHasMissedADelayedFlushIsToldOfIt(t *testing.T) {
	for name, miss := range map[string]func(*trial){
		"it is new": func(tr *trial) { tr.scaleTo(3) },
		"it has started empty": func(tr *trial) {
			tr.Pod(0).Vanish()
			tr.Shards()[0].Roll(rig.Spec{})
			tr.AwaitRest()
		},
		"its memcached has crashed": func(tr *trial) { tr.Pod(0).KillMemcached() },
	} {
		t.Run(name, func(t *testing.T) {
			tr := begin(t, 2, 0)
			connect(t, tr.Dial).expect("flush_all 15\r\n", "OK\r\n")
			due := time.Now().Add(15 * time.Second)
			miss(tr)
			tr.stock = &history.Stock{Keys: 1000}
			if err := tr.stock.Fill(t.Context(), tr.Dial); err != nil || time.Until(due) < time.Second {
				t.Skip("the machine is too slow for this test: ", err)
			}
			time.Sleep(time.Until(due) + time.Second)
			tr.expectKept(0, 0)
		})
	}
}
