//go:build agent

package router_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// leavingKeys are some that pass from the giver to the taker.
func leavingKeys(count int) (keys []string) {
	for i := 0; len(keys) < count; i++ {
		key := fmt.Sprint("leaving:", i)
		if h := holdings.HashOf([]byte(key)); h.Shard(2) == giver && h.Shard(3) == taker {
			keys = append(keys, key)
		}
	}
	return keys
}

// paceWriters stops a move where writers of leaving keys wait. It returns three such keys, which are not set.
func (tr *trial) paceWriters(c *client) (keys []string, proceed func()) {
	// A copy's first round admits 16 MiB of work, in which a key counts as so many bytes.
	const size, keyWork = 60_000, 512
	keys = leavingKeys(3 + 1 + (16<<20)/(size+len("\r\n")+keyWork))
	proceed = tr.stopAt(steps.Copying)
	for _, key := range keys[3:] {
		c.expect(fmt.Sprintf("ms %s %d\r\n%s\r\n", key, size, strings.Repeat("v", size)), "HD\r\n")
	}
	return keys[:3], proceed
}

func TestAChangeThatWaitsForACopyIsDroppedOnlyIfItsClientLeaves(t *testing.T) {
	tr := beginAlone(t, rig.Spec{}, 2, 1)
	patient, impatient := connect(t, tr.Dial), connect(t, tr.Dial)
	keys, proceed := tr.paceWriters(patient)
	abandoned, awaited := keys[0], keys[1]
	impatient.send("ms " + abandoned + " 4\r\nlate\r\n")
	time.Sleep(50 * time.Millisecond)
	must.Succeed(t, impatient.Close())

	// That is longer than a command waits for a shard that cannot be reached.
	time.AfterFunc(4*time.Second, proceed)
	patient.expect("ms "+awaited+" 1\r\nv\r\n", "HD\r\n")
	tr.AwaitRest()
	patient.expect("mg "+abandoned+" v\r\nmg "+awaited+" v\r\n", "EN\r\nVA 1\r\nv\r\n")
}

func TestAChangeDoesNotWaitForACopyForEver(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for 5 s")
	}
	for _, shape := range rig.Routed {
		t.Run(string(shape), func(t *testing.T) {
			tr := beginAlone(t, rig.Spec{}, 2, shape.Routers())
			c := connect(t, tr.Dial)
			keys, proceed := tr.paceWriters(c)
			// The copy goes on only after the reply. The deadline is well before the move would be given up.
			must.Succeed(t, c.SetDeadline(time.Now().Add(12*time.Second)))
			reply := c.ask("ms " + keys[0] + " 1\r\nv\r\n")
			proceed()
			tr.AwaitRest()
			stored := connect(t, tr.Dial).ask("mg "+keys[0]+"\r\n") == "HD\r\n"
			if stored && reply != "HD\r\n" || !stored && !strings.HasPrefix(reply, "SERVER_ERROR") {
				t.Errorf("the reply was %q; stored: %v", reply, stored)
			}
		})
	}
}

func TestAChangeBehindOneWithNoReplyIsDroppedIfItsClientLeaves(t *testing.T) {
	tr := beginAlone(t, rig.Spec{}, 2, 1)
	other, impatient := connect(t, tr.Dial), connect(t, tr.Dial)
	keys, proceed := tr.paceWriters(other)
	quiet, abandoned := keys[0], keys[1]
	for _, request := range []string{"set " + quiet + " 0 0 1 noreply\r\nv\r\n", "ms " + abandoned + " 4\r\nlate\r\n"} {
		impatient.send(request)
		time.Sleep(100 * time.Millisecond)
	}
	must.Succeed(t, impatient.Close())

	proceed()
	tr.AwaitRest()
	other.expect("mg "+abandoned+" v\r\nmg "+quiet+" v\r\n", "EN\r\nVA 1\r\nv\r\n")
}

func TestReadsPassAChangeThatWaitsForACopy(t *testing.T) {
	tr := beginAlone(t, rig.Spec{}, 2, 1)
	reader, writer := connect(t, tr.Dial), connect(t, tr.Dial)
	keys, proceed := tr.paceWriters(writer)
	writer.send("ms " + keys[0] + " 1\r\nv\r\n")
	time.Sleep(50 * time.Millisecond)

	// Behind the change, each key would take one wait, and the connection's deadline would pass.
	reader.expect("get"+strings.Repeat(" "+keys[1], 1000)+"\r\n", "END\r\n")
	proceed()
	tr.AwaitRest()
	writer.expect("", "HD\r\n")
}

func TestASlowReaderInAMoveGetsItsValuesAndFailsNoOtherClient(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs the machine to itself")
	}
	tr := beginAlone(t, rig.Spec{}, 2, 1)
	slow, key := connect(t, tr.Dial), keyOn(giver, 3)
	slow.expect("ms "+key+" 500000\r\n"+strings.Repeat("v", 500_000)+"\r\n", "HD\r\n")
	wasUnnoticed := tr.underLoad(history.Scenario{{Habit: history.Counters, Clients: 8, Rest: 20 * time.Millisecond}})
	proceed := tr.stopAt(steps.CaughtUp)

	// The replies take 5 s to read, and the keys change hands meanwhile.
	slow.send("touch " + key + " 0\r\nget" + strings.Repeat(" "+key, 200) + "\r\n")
	time.AfterFunc(50*time.Millisecond, proceed)
	value := "VALUE " + key + " 0 500000\r\n" + strings.Repeat("v", 500_000) + "\r\n"
	for _, want := range slices.Concat([]string{"TOUCHED\r\n"}, slices.Repeat([]string{value}, 200), []string{"END\r\n"}) {
		slow.receive(want)
		time.Sleep(25 * time.Millisecond)
	}
	tr.AwaitRest()
	wasUnnoticed()
	if broken := tr.Routers.Pods()[0].RouterMetric("broken_links_total"); broken > 0 {
		t.Errorf("%v links have broken", broken)
	}
}

func TestWritersThatOutrunAMoveAreSlowedAndNotFailed(t *testing.T) {
	if testing.Short() {
		t.Skip("a flood")
	}
	tr := beginAlone(t, rig.Spec{Memcached: []string{"-m", "2048"}}, 2, 2)
	proceed := tr.stopAt(steps.Copying)
	wasUnnoticed := tr.underLoad(append(light,
		history.Load{Habit: history.NewKeys, Clients: 32, ValueBytes: 60_000, Rest: time.Millisecond}))
	time.AfterFunc(3*time.Second, proceed)
	tr.AwaitRest()
	wasUnnoticed()
	tr.expectKept(1, 1)
}

func TestCommandsWaitForASuccessorThatIsSlowToTakeOver(t *testing.T) {
	tr := begin(t, 1, 1)
	old, c := tr.Pod(0), connect(t, tr.Dial)
	proceed := old.Fault("stall-at-Surrendered")
	tr.Shards()[0].Roll(rig.Spec{})
	old.AwaitLog("Stalled on purpose")
	time.AfterFunc(time.Second, proceed)
	c.expect("ms a 0\r\n\r\nmg stock:0\r\n", "HD\r\nHD\r\n")
}

func TestARouterFindsAShardAgainWhileDNSIsDown(t *testing.T) {
	tr := begin(t, 1, 1)
	router := tr.Routers.Pods()[0]
	tr.Routers.StopDNS()
	tr.Pod(0).KillAgent()
	tr.Await("the link breaks", func() bool { return router.RouterMetric("broken_links_total") > 0 })
	tr.AwaitRest()
	connect(t, tr.Dial).expect("ms a 0\r\n\r\n", "HD\r\n")
}
