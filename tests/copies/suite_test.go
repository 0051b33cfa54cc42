//go:build agent

// These tests run real shards with two copies, fail their pods under load, and judge what their clients saw.
package copies_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

var agent string

func TestMain(m *testing.M) { rig.ForTests(m, &agent) }

var (
	twoCopies = rig.Spec{Copies: 2}
	// load has every habit, and clients that reconnect after a second.
	load = history.Scenario{
		{Habit: history.SharedKeys, Clients: 4, Keys: 50, Rest: 5 * time.Millisecond, Timeout: time.Second},
		{Habit: history.OwnKeys, Clients: 4, Rest: 10 * time.Millisecond, Timeout: time.Second},
		{Habit: history.Counters, Clients: 4, Rest: 10 * time.Millisecond, Timeout: time.Second},
		{Habit: history.NewKeys, Clients: 2, Rest: 10 * time.Millisecond, Timeout: time.Second},
		{Habit: history.Locks, Clients: 2, Rest: 10 * time.Millisecond, Timeout: time.Second, Retry: true},
	}
)

// trial is a cache with keys that no load touches.
type trial struct {
	*testing.T
	*rig.Cache
	stock *history.Stock
	// dial is that of the load, and of single commands.
	dial history.Dial
}

func begin(t *testing.T, spec rig.Spec, shards, routers int) *trial {
	t.Helper()
	t.Parallel()
	options := rig.Options{Agent: agent, Grace: 20 * time.Second}
	tr := &trial{T: t, Cache: rig.NewCache(t, options, spec, shards, routers), stock: &history.Stock{Keys: 5000}}
	tr.dial = tr.Dial
	must.Succeed(t, tr.stock.Fill(t.Context(), tr.Dial))
	return tr
}

// members are those of a shard that is at rest.
func (tr *trial) members(shard int) (owner, backup *rig.Pod) {
	tr.Helper()
	tr.Await("the shard has two copies", func() bool {
		owner, backup = tr.Shards()[shard].Members()
		return backup != nil
	})
	return owner, backup
}

// underLoad returns a function that waits until the cache is at rest, and ends the load.
func (tr *trial) underLoad(scenario history.Scenario) (end func() *history.History) {
	tr.Helper()
	run := scenario.Start(tr.dial)
	tr.Cleanup(func() { run.Stop() })
	must.Succeed(tr, run.AwaitEveryClient())
	return func() *history.History {
		tr.Helper()
		tr.AwaitRest()
		must.Succeed(tr, run.AwaitEveryClient())
		seen := run.Stop()
		tr.Logf("%v; out for %v", seen, seen.LongestOutage().Round(time.Millisecond))
		return seen
	}
}

// lostNothing is the whole promise.
func (tr *trial) lostNothing(seen *history.History) {
	tr.Helper()
	if err := seen.CheckFailover(); err != nil {
		tr.Error(err)
	}
	if out := seen.LongestOutage(); out > 10*time.Second {
		tr.Errorf("a client was not served for %v", out)
	}
	tr.keptTheStock()
}

func (tr *trial) keptTheStock() {
	tr.Helper()
	const moves = 8
	count, err := tr.stock.Count(tr.Context(), tr.Dial, moves)
	if must.Succeed(tr, err); count.Wrong+count.Missing > 0 {
		tr.Errorf("the untouched keys: %+v", count)
	}
}

// failOver crashes a shard's owner, and waits for two copies again. So what is read next comes from its backup.
func (tr *trial) failOver(shard int) {
	tr.Helper()
	owner, backup := tr.members(shard)
	owner.KillMemcached()
	tr.Await("the backup takes over", func() bool { return backup.Report().Owner })
	tr.AwaitRest()
}

// pass plays the operator for a while.
func (tr *trial) pass(d time.Duration) {
	end := time.Now().Add(d)
	tr.Await("some time has passed", func() bool { return time.Now().After(end) })
}

func (tr *trial) awaitStall(pods ...*rig.Pod) {
	tr.Helper()
	tr.Await("an agent stalls", func() bool {
		return slices.ContainsFunc(pods, func(p *rig.Pod) bool { return strings.Contains(p.Log(), "Stalled on purpose") })
	})
}

// say sends commands on a connection of their own, and returns all that comes back.
func (tr *trial) say(commands ...string) string {
	tr.Helper()
	conn, err := tr.dial(tr.Context())
	must.Succeed(tr, err)
	return rig.Say(tr, conn, commands...)
}

func (tr *trial) expect(want string, commands ...string) {
	tr.Helper()
	if got := tr.say(commands...); got != want {
		tr.Errorf("%.200q got %.200q; want %.200q", commands, got, want)
	}
}
