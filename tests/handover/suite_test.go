//go:build agent

// These tests hand a shard over between real agents, under load, and judge what its clients saw.
package handover_test

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

var (
	stockKeys = flag.Int("keys", 5000, "How many untouched keys each shard holds; a million need -memory=256.")
	memory    = flag.String("memory", "64", "Each memcached's -m.")
	agent     string
)

func TestMain(m *testing.M) { rig.ForTests(m, &agent) }

// isSlow is for a test that needs the whole machine for long.
func isSlow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short")
	}
}

// trial is a shard with one pod, untouched keys, and a load.
type trial struct {
	*testing.T
	*rig.Shard
	old   *rig.Pod
	dial  history.Dial
	stock *history.Stock
	load  *history.Run
	// moves counts the calls of move.
	moves int
}

func usual() rig.Spec { return rig.Spec{Memcached: []string{"-m", *memory}} }

func begin(t *testing.T) *trial {
	t.Helper()
	tr := beginIdle(t, usual())
	tr.fill(&history.Stock{Keys: *stockKeys})
	return tr
}

func beginIdle(t *testing.T, spec rig.Spec) *trial {
	t.Helper()
	return beginWith(t, rig.Options{}, spec)
}

func beginWith(t *testing.T, options rig.Options, spec rig.Spec) *trial {
	t.Helper()
	t.Parallel()
	return beginAlone(t, options, spec)
}

// beginAlone is for a test that needs the machine to itself.
func beginAlone(t *testing.T, options rig.Options, spec rig.Spec) *trial {
	t.Helper()
	options.Agent = agent
	shard := rig.New(t, options)
	tr := &trial{T: t, Shard: shard, old: shard.Roll(spec), dial: shard.Dial}
	shard.AwaitOnly(tr.old)
	return tr
}

func (tr *trial) stockUp(stock *history.Stock) {
	tr.Helper()
	tr.stock = stock
	if err := stock.Fill(tr.Context(), tr.dial); err != nil {
		tr.Fatal(err)
	}
}

// fill stores the stock, and starts the load.
func (tr *trial) fill(stock *history.Stock) {
	tr.Helper()
	tr.stockUp(stock)
	// With many trials at once, the machine alone can hold a command up for longer than the default timeout.
	load := history.Load{Dial: tr.dial, Clients: 4, Keys: 100, Rest: 3 * time.Millisecond, Timeout: 2 * time.Second}
	tr.load = load.Start()
	tr.Cleanup(func() { tr.load.Stop() })
	tr.awaitAnswers()
}

// awaitAnswers waits until the load has had time to read most of its keys.
func (tr *trial) awaitAnswers() {
	tr.Helper()
	enough := tr.load.Answered() + 400
	tr.Await("clients are answered", func() bool { return tr.load.Answered() >= enough })
}

// rollTo starts a rollout, and returns with the old agent waiting at the step.
func (tr *trial) rollTo(step steps.Step, spec rig.Spec) (successor *rig.Pod, proceed func()) {
	tr.Helper()
	proceed = tr.old.Fault("stall-at-" + string(step))
	successor = tr.Roll(spec)
	tr.old.AwaitLog("Stalled on purpose")
	return successor, proceed
}

type contents string

const (
	whole        contents = "whole"
	empty        contents = "empty"
	wholeOrEmpty contents = "whole or empty"
	partial      contents = "partial"
)

// endsOn checks that the shard comes to rest on the pod, serves, and was never stale.
func (tr *trial) endsOn(pod *rig.Pod, want contents) *history.History {
	tr.Helper()
	tr.AwaitOnly(pod)
	return tr.serves(want)
}

func (tr *trial) serves(want contents) *history.History {
	tr.Helper()
	tr.awaitAnswers()
	seen := tr.load.Stop()
	if err := seen.Check(); err != nil {
		tr.Error(err)
	}
	tr.Log(seen)
	tr.holds(want)
	return seen
}

// holds checks what is left of the stock.
func (tr *trial) holds(want contents) {
	tr.Helper()
	const mostUncountedMoves = 3
	count, err := tr.stock.Count(tr.Context(), tr.dial, cmp.Or(tr.moves, mostUncountedMoves))
	if err != nil || count.Wrong > 0 {
		tr.Fatalf("the untouched keys: %+v, %v", count, err)
	}
	got := partial
	if count.Missing == 0 {
		got = whole
	} else if count.Whole == 0 {
		got = empty
	}
	if !strings.Contains(string(want), string(got)) {
		tr.Errorf("the shard is %s (%+v); want it %s", got, count, want)
	}
	tr.Logf("%s (%d keys)", got, count.Whole)
}

// wasSmooth checks that clients saw no more than their connections being closed between commands.
func (tr *trial) wasSmooth(seen *history.History, handovers int) {
	tr.Helper()
	if seen.Timeouts+seen.Torn+seen.Refused > 0 || seen.MostClosed > 2*handovers {
		tr.Errorf("over %d handovers, clients saw: %v", handovers, seen)
	}
}

// reported checks the old pod's termination message.
func (tr *trial) reported(pod *rig.Pod, result contract.Result, reason contract.Reason) {
	tr.Helper()
	if got := pod.Outcome(); got.Result != result || got.Reason != reason {
		tr.Errorf("%s reports %+v; want %s %s", pod.IP, got, result, reason)
	}
}

// stopsAt checks that a successor reports why it cannot take over, and that the old pod serves on, whole.
func (tr *trial) stopsAt(successor *rig.Pod, reason contract.Reason) {
	tr.Helper()
	tr.Await(fmt.Sprint("the successor reports ", reason),
		func() bool { return successor.Report().Failure.Reason == reason })
	if successor.Ready() || !tr.old.Report().Owner || tr.old.Ended() {
		tr.Fatalf("the successor is ready (%v), and the old pod reports %+v", successor.Ready(), tr.old.Report())
	}
	if tr.stock != nil {
		tr.holds(whole)
	}
}

// started checks a pod's metric of how it took the shard over.
func (tr *trial) started(pod *rig.Pod, result contract.Result, reason contract.Reason) {
	tr.Helper()
	series := fmt.Sprintf(`outcome{direction="in",reason=%q,result=%q}`, reason, result)
	tr.Await(fmt.Sprintf("%s exports %s", pod.IP, series), func() bool { return pod.Metric(series) == 1 })
}

// say sends commands on a connection of their own, and returns all that comes back.
func (tr *trial) say(commands ...string) string {
	tr.Helper()
	conn, err := tr.dial(tr.Context())
	if err != nil {
		tr.Fatal(err)
	}
	return rig.Say(tr, conn, commands...)
}

func (tr *trial) expect(want string, commands ...string) {
	tr.Helper()
	if got := tr.say(commands...); got != want {
		tr.Errorf("%.200q got %.200q; want %.200q", commands, got, want)
	}
}
