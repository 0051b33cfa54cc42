//go:build agent

package router_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestClientsNoticeNoScalingAndNoRestart(t *testing.T) {
	tr := beginAlone(t, rig.Spec{}, 3, 2)
	wasUnnoticed := tr.underLoad(history.Everything)
	tr.scaleTo(5, 2, 3)
	tr.Shards()[0].Roll(rig.Spec{})
	tr.Shards()[1].Evict(tr.Pod(1))
	tr.AwaitRest()
	wasUnnoticed()
	tr.expectKept(1, 1)
}

func TestAPodThatRoutesOnAfterItWasScaledAwayOwnsNothing(t *testing.T) {
	t.Parallel()
	tr := beginAlone(t, rig.Spec{Agent: func(o *contract.Options) { o.Peers.Linger = 4 * time.Second }}, 2, 0)
	gone := tr.Pod(1)
	tr.scaleTo(1)
	tr.Await("it stands down", func() bool { return gone.Metric(`phase{phase="Owner"}`) == 0 })
	connect(t, gone.Dial).expect("mg stock:0\r\n", "HD\r\n")
	tr.scaleTo(2)
	tr.Await("it has ended", gone.Ended)
	tr.expectKept(1, 1)
}

func TestWithARouterInEachShardOnlyALeavingPodsClientsNotice(t *testing.T) {
	tr := beginAlone(t, rig.Spec{}, 3, 0)
	// A client may land on each of the three pods that leave, one after another.
	keptThePromise := tr.amidCloses(history.Everything, 3)
	tr.scaleTo(4, 2)
	tr.Shards()[0].Roll(rig.Spec{})
	tr.AwaitRest()
	keptThePromise()
	tr.expectKept(1, 1)
}

func repeat(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func TestScalingBackRevivesNoDeletedKey(t *testing.T) {
	for _, sweeps := range []bool{true, false} {
		t.Run(fmt.Sprint("sweeps=", sweeps), func(t *testing.T) {
			tr := begin(t, 3, 1)
			for shard := 0; shard < 3 && !sweeps; shard++ {
				tr.Pod(shard).Fault("keep-leftovers")
			}
			c := connect(t, tr.Dial)
			c.expect(repeat(1000, "ms session:%d 2 q\r\nin\r\n"), "")
			tr.scaleTo(5)
			c.expect(repeat(500, "delete session:%d\r\n"), strings.Repeat("DELETED\r\n", 500))
			tr.scaleTo(3)
			revived := strings.Count(c.ask(repeat(500, "mg session:%d q\r\n")), "HD")
			if all := strings.Count(c.ask(repeat(1000, "mg session:%d q\r\n")), "HD"); all-revived != 500 ||
				(revived == 0) != sweeps {
				t.Errorf("%d sessions are left, and %d of the deleted are back", all-revived, revived)
			}
		})
	}
}

func TestAMoveCopiesOnlyTheKeysThatChangeShard(t *testing.T) {
	tr := begin(t, 3, 1)
	tr.scaleTo(4)
	var copied int64
	for shard := range 4 {
		stats := connect(t, tr.Pod(shard).Memcached.Dial).ask("stats\r\n")
		var items int64
		_, err := fmt.Sscan(stats[strings.Index(stats, " total_items ")+len(" total_items "):], &items)
		must.Succeed(t, err)
		copied += items
	}
	// The hottest eighth may go twice.
	copied -= int64(tr.stock.Keys)
	if taken := tr.Pod(3).Report().Holdings.Taken.Items; copied < taken || copied > taken*5/4 || taken/100 != 12 {
		t.Errorf("%d keys changed shard, and %d were copied", taken, copied)
	}
}

func TestPipelinedCommandsKeepTheirOrderThroughMoves(t *testing.T) {
	tr := begin(t, 2, 1)
	var done sync.WaitGroup
	stop := make(chan struct{})
	for i := range 4 {
		c := connect(t, tr.Dial)
		done.Go(func() {
			var requests, want string
			for key := range 10 {
				name := fmt.Sprint("order:", i, ":", key)
				requests += fmt.Sprintf("set %s 0 0 0 noreply\r\n\r\n", name) +
					repeat(10, "append "+name+" 0 0 1 noreply\r\n%d\r\n") + "get none " + name + "\r\n"
				want += "VALUE " + name + " 0 10\r\n0123456789\r\nEND\r\n"
			}
			for ticks := time.Tick(2 * time.Millisecond); !t.Failed(); {
				select {
				case <-ticks:
					c.expect(requests, want)
				case <-stop:
					return
				}
			}
		})
	}
	defer done.Wait()
	defer close(stop)
	tr.scaleTo(4, 1, 3)
	if tr.Routers.Pods()[0].RouterMetric("resent_requests_total") == 0 {
		t.Error("no command met a move")
	}
}

func TestATokenFromBeforeAMoveMatchesNoLaterValue(t *testing.T) {
	tr := begin(t, 1, 1)
	c := connect(t, tr.Dial)
	tokens := strings.Fields(strings.ReplaceAll(c.ask(repeat(50, "ms k%d 1 c\r\na\r\n")), "HD c", ""))
	tr.scaleTo(2)
	c.expect(repeat(50, "ms k%d 1 q\r\nb\r\n"), "")
	tr.scaleTo(1)
	for i, token := range tokens {
		c.expect(fmt.Sprintf("cas k%d 0 0 1 %s\r\nc\r\n", i, token), "EXISTS\r\n")
	}
}

func TestScalingToZeroAndBackStartsEmpty(t *testing.T) {
	tr := begin(t, 2, 1)
	c := connect(t, tr.Dial)
	tr.scaleTo(0)
	c.expect("get a b\r\nms a 0\r\n\r\n", "END\r\nSERVER_ERROR shard unavailable\r\n")
	tr.scaleTo(3)
	c.expect("ms a 0\r\n\r\n", "HD\r\n")
	tr.expectKept(0, 0)
}

func TestARouterThatLeavesCarriesOutNoFailedCommand(t *testing.T) {
	tr := begin(t, 2, 1)
	keptThePromise := tr.amidCloses(history.RetriedIncrements, 1)
	tr.replaceRouters()
	keptThePromise()
}
