//go:build agent

package router_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func (s setting) top(login memcache.Login) (rows []contract.TopRow, err error) {
	raw, err := s.front.Dial(s.Context())
	must.Succeed(s, err)
	conn, err := memcache.Open(raw, login, time.Minute)
	must.Succeed(s, err)
	defer conn.Close()
	stats, err := conn.Stats(contract.TopStats)
	rows = make([]contract.TopRow, len(stats))
	for i := range rows {
		must.Succeed(s, json.Unmarshal([]byte(stats[fmt.Sprint(i)]), &rows[i]))
	}
	return rows, err
}

func TestTopNamesAHotKeyAndItsSenderAndNothingElseDoes(t *testing.T) {
	inEachShape(t, rig.Spec{}, 2, func(s setting) {
		const hot = "secret\x1b[2J:7"
		crowd, from := s.connect(), net.IPv4(127, 0, 0, 77)
		sender := connect(s.T, func(ctx context.Context) (net.Conn, error) {
			return (&net.Dialer{LocalAddr: &net.TCPAddr{IP: from}}).DialContext(ctx, "tcp", s.front.Address())
		})
		for end := time.Now().Add(4 * time.Second); time.Now().Before(end); {
			get := []byte("get")
			for range 99 {
				get = fmt.Append(get, " secret:", rand.N(1_000_000))
			}
			crowd.expect(string(get)+"\r\n", "END\r\n")
			sender.expect("mg "+hot+" v\r\n", "EN\r\n")
		}
		for _, binary := range []bool{false, true} {
			rows, err := s.top(memcache.Login{Binary: binary})
			if must.Succeed(s, err); len(rows) < 2 || string(rows[1].Name) != hot || rows[1].Sender.String() != from.String() {
				s.Errorf("the first rows are %+v", rows[:min(len(rows), 3)])
			}
		}
		for _, pod := range append(s.shards(), s.front) {
			if strings.Contains(pod.Metrics()+pod.Log(), "secret:") || strings.Contains(pod.Metrics()+pod.Log(), "2J") {
				s.Errorf("%s has a key in its metrics or its log", pod.IP)
			}
		}
	})
}

func TestKeysAreShownOnlyAfterALogin(t *testing.T) {
	dir := rig.Mount(t, t.TempDir(), map[string]string{"username": "app", "password": "right"})
	inEachShape(t, rig.Spec{Agent: func(o *contract.Options) { o.AuthDir = dir }}, 1, func(s setting) {
		owner := s.connect()
		owner.expect("set login 0 0 9\r\napp right\r\nset secret 0 0 1\r\nv\r\n", "STORED\r\nSTORED\r\n")
		for _, binary := range []bool{false, true} {
			if rows, err := s.top(memcache.Login{Binary: binary}); err == nil || len(rows) > 0 {
				s.Errorf("a stranger gets %+v", rows)
			}
		}
		stranger := s.connect()
		stranger.send("lru_crawler poddump 73\r\n")
		stranger.receive("CLIENT_ERROR")
		if rows, err := s.top(memcache.Login{Username: "app", Password: "right"}); err != nil || len(rows) == 0 {
			s.Errorf("the owner gets %+v, %v", rows, err)
		}
	})
}

func TestLatenciesAreCountedByCommand(t *testing.T) {
	inEachShape(t, rig.Spec{}, 1, func(s setting) {
		c, memcached := s.connect(), s.shards()[0].Memcached.Process()
		c.ask("get a\r\nmg a v\r\ngat 0 a\r\nget a b\r\nversion\r\n")
		// A stop takes a moment on a busy machine.
		const series = "request_duration_seconds_"
		changes := 0.0
		for s.front.RouterMetric(series+`bucket{command="change",le="0.131072"}`) == changes {
			if changes++; changes > 10 {
				s.Fatal("no change counts as slow while memcached is stopped")
			}
			must.Succeed(s, memcached.Signal(syscall.SIGSTOP))
			time.AfterFunc(300*time.Millisecond, func() { _ = memcached.Signal(syscall.SIGCONT) })
			c.expect("set a 0 0 1\r\nv\r\n", "STORED\r\n")
		}
		for name, want := range map[string]float64{
			`count{command="get"}`: 3, `count{command="multiget"}`: 1, `count{command="other"}`: 1,
			`bucket{command="change",le="8.388608"}`: changes,
		} {
			if got := s.front.RouterMetric(series + name); got != want {
				s.Errorf("%s is %v, want %v", name, got, want)
			}
		}
	})
}

func TestTheCurveHearsOfEveryProtocolsReadsAndForgetsThemAtAFlush(t *testing.T) {
	const keys, value = 1500, 20_000 // about twice what fits
	front, _ := rig.InEachShard.Start(t, rig.Options{Agent: agent, Grace: 20 * time.Second},
		rig.Spec{Memcached: []string{"-m", "16"}}, 1)
	c, random := connect(t, front.Dial), rand.New(rand.NewPCG(1, 2))
	const enough = 20_000 // for the first miss of each key to matter little
	var got curve.Shard
	var reads, hits float64
	for ; reads < enough || !got.Enough || got.Reads < enough && got.Seconds < 25; got = front.Curve() {
		must.Succeed(t, c.SetDeadline(time.Now().Add(time.Minute)))
		for i := range 300 {
			key := fmt.Sprint("k", random.IntN(keys))
			read := [...]string{"get %s", "get k %s", "gat 0 %s", "mg %s v", "mg %s v N30"}[i%5]
			if reads += 1.2; len(c.ask(fmt.Sprintf(read+"\r\n", key))) > value {
				hits++
			} else {
				c.ask(fmt.Sprintf("set %s 0 0 %d noreply\r\n%s\r\n", key, value, strings.Repeat("v", value)))
			}
		}
	}
	// A sixth of the reads are for the key that is never stored.
	most := 5.0/6 - keys/max(got.Reads, enough)/2
	for size, want := range map[float64]float64{0.5: hits / reads / 2, 1: hits / reads, 4: most} {
		// The sample has a few hundred keys, of its own choosing.
		if off := math.Abs(got.At(size).HitRate - want); off > 0.15 || size == 1 && off > 0.05 {
			t.Errorf("want %.3f at %v times the size: %+v", want, size, got)
		}
	}
	if !strings.Contains(front.Metrics(), "\nmemcached_agent_recommended_replicas 2\n") &&
		!strings.Contains(front.Metrics(), "\nmemcached_agent_recommended_replicas 3\n") {
		t.Errorf("the metric does not advise a second shard: %+v", got)
	}
	if c.expect("flush_all\r\n", "OK\r\n"); front.Curve().Enough {
		t.Error("the curve has outlived a flush")
	}
}
