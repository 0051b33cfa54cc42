//go:build agent

// These tests run real routers and shards, scale them under load, and judge what their clients saw.
package router_test

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

var agent string

func TestMain(m *testing.M) { rig.ForTests(m, &agent) }

// trial is a routed cache with keys that no load touches.
type trial struct {
	*testing.T
	*rig.Cache
	stock *history.Stock
}

func begin(t *testing.T, shards, routers int) *trial {
	t.Helper()
	t.Parallel()
	return beginAlone(t, rig.Spec{}, shards, routers)
}

func beginAlone(t *testing.T, spec rig.Spec, shards, routers int) *trial {
	t.Helper()
	options := rig.Options{Agent: agent, Grace: 20 * time.Second}
	tr := &trial{T: t, Cache: rig.NewCache(t, options, spec, shards, routers), stock: &history.Stock{Keys: 5000}}
	must.Succeed(t, tr.stock.Fill(t.Context(), tr.Dial))
	return tr
}

// setting is a cache of any shape, with all its clients on one pod.
type setting struct {
	*testing.T
	shape rig.Shape
	front *rig.Pod
	// cache is nil for a shard that is alone.
	cache *rig.Cache
}

// inEachShape runs a test for each, side by side. Links are direct, since a proxy would hold data for the agents.
func inEachShape(t *testing.T, spec rig.Spec, shards int, test func(setting)) {
	t.Helper()
	for _, shape := range rig.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			front, cache := shape.Start(t, rig.Options{Agent: agent, Grace: 20 * time.Second, DirectLink: true}, spec, shards)
			test(setting{t, shape, front, cache})
		})
	}
}

func (s setting) connect() *client { return connect(s.T, s.front.Dial) }

// shards are the pods that have a memcached.
func (s setting) shards() (pods []*rig.Pod) {
	if s.cache == nil {
		return []*rig.Pod{s.front}
	}
	for shard := range s.cache.Shards() {
		pods = append(pods, s.cache.Pod(shard))
	}
	return pods
}

func (tr *trial) scaleTo(sizes ...int) {
	tr.Helper()
	for _, size := range sizes {
		tr.Scale(size)
		tr.AwaitRest()
	}
}

// survived is the share of the stock that is still there. What is there must be as it was stored.
func (tr *trial) survived() float64 {
	tr.Helper()
	const moves = 6
	count, err := tr.stock.Count(tr.Context(), tr.Dial, moves)
	if must.Succeed(tr, err); count.Wrong > 0 {
		tr.Fatal(count.Example)
	}
	return count.Survived()
}

func (tr *trial) expectKept(least, most float64) {
	tr.Helper()
	if kept := tr.survived(); kept < least || kept > most {
		tr.Errorf("a share of %.3f of the keys is left, want %.3f to %.3f", kept, least, most)
	}
}

// underLoad runs a scenario, and returns the check that its clients noticed nothing.
func (tr *trial) underLoad(scenario history.Scenario) (wasUnnoticed func()) {
	tr.Helper()
	return tr.amidCloses(scenario, 0)
}

// amidCloses is underLoad for a change that takes the clients' own pod away, at most so many times.
func (tr *trial) amidCloses(scenario history.Scenario, closes int) (keptThePromise func()) {
	tr.Helper()
	run := scenario.Start(tr.Dial)
	tr.Cleanup(func() { run.Stop() })
	must.Succeed(tr, run.AwaitEveryClient())
	return func() {
		tr.Helper()
		must.Succeed(tr, run.AwaitEveryClient())
		seen := run.Stop()
		err := seen.CheckPlanned(history.Excuses{UnseenClocks: true})
		if err != nil || seen.Refused > 0 || seen.MostClosed < min(closes, 1) || seen.MostClosed > closes {
			tr.Errorf("%v\n%v", seen, err)
		}
		tr.Log(seen)
	}
}

// replaceRouters waits until one of today's has taken the place of all.
func (tr *trial) replaceRouters() {
	tr.Helper()
	successor := tr.Routers.Roll(rig.Spec{})
	tr.Await("the old routers have ended", func() bool { return successor.Ready() && len(tr.Routers.Pods()) == 1 })
}

var light = history.Scenario{
	{Habit: history.SharedKeys, Clients: 4, Keys: 100, Rest: 5 * time.Millisecond},
	{Habit: history.Counters, Clients: 4, Rest: 20 * time.Millisecond},
}

// client speaks the text protocol by hand.
type client struct {
	testing.TB
	net.Conn
	replies *bufio.Reader
}

func connect(t testing.TB, dial history.Dial) *client {
	t.Helper()
	conn, err := dial(t.Context())
	must.Succeed(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must.Succeed(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return &client{t, conn, bufio.NewReader(conn)}
}

func (c *client) send(requests string) {
	c.Helper()
	_, err := io.WriteString(c, requests)
	must.Succeed(c, err)
}

// receive reads as many bytes as it wants, and no more.
func (c *client) receive(want string) {
	c.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c.replies, got); string(got) != want {
		c.Fatalf("got %d bytes, %.200q, and %v; want %d, %.200q", n, got[:n], err, len(want), want)
	}
}

// ask returns the replies to some requests.
func (c *client) ask(requests string) string {
	c.Helper()
	go func() { _, _ = io.WriteString(c, requests+"mn\r\n") }()
	var replies strings.Builder
	for {
		line, err := c.replies.ReadString('\n')
		if must.Succeed(c, err); line == "MN\r\n" {
			return replies.String()
		}
		replies.WriteString(line)
	}
}

func (c *client) expect(requests, want string) {
	c.Helper()
	if got := c.ask(requests); got != want {
		c.Fatalf("%.200q got %d bytes, %.200q; want %d, %.200q", requests, len(got), got, len(want), want)
	}
}
