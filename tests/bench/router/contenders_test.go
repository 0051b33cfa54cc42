//go:build agent

package router_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/port"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

// contender is one way to a cache's keys.
type contender struct {
	name string
	// servers are those that a client is given.
	servers func(client int) []string
	// pids are the processes between the clients and memcached.
	pids []int
}

func (c contender) cpuSeconds(b *testing.B) (sum float64) {
	for _, pid := range c.pids {
		process, err := procfs.NewProc(pid)
		must.Succeed(b, err)
		stat, err := process.Stat()
		must.Succeed(b, err)
		sum += stat.CPUTime()
	}
	return sum
}

func bareShards(b *testing.B, count int) (addresses []string) {
	for range count {
		addresses = append(addresses, server.TCP(b, spec.Memcached...).Address)
	}
	return addresses
}

func direct(b *testing.B, shards int) contender {
	addresses := bareShards(b, shards)
	return contender{name: "direct", servers: func(int) []string { return addresses }}
}

func twemproxy(b *testing.B, shards int, delay time.Duration) contender {
	servers := bareShards(b, shards)
	for i := 0; i < shards && delay > 0; i++ {
		servers[i] = rig.Delayed(b, servers[i], delay)
	}
	address, file := port.ReserveAddress(b), filepath.Join(b.TempDir(), "config")
	config := fmt.Sprintf("pages:\n  listen: %s\n  servers:\n   - %s:1\n", address, strings.Join(servers, ":1\n   - "))
	must.Succeed(b, os.WriteFile(file, []byte(config), 0o600))
	cmd := exec.Command("/usr/sbin/nutcracker", "--conf-file", file,
		"--stats-addr", "127.0.0.1", "--stats-port", fmt.Sprint(port.Reserve(b)))
	must.Succeed(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for range 100 {
		if conn, err := net.Dial("tcp", address); err == nil {
			must.Succeed(b, conn.Close())
			return contender{"twemproxy", func(int) []string { return []string{address} }, []int{cmd.Process.Pid}}
		}
		time.Sleep(50 * time.Millisecond)
	}
	b.Fatalf("%v does not listen", cmd.Args)
	return contender{}
}

// ours spreads the clients over the pods that have a router, as a Service does.
func ours(b *testing.B, shape rig.Shape, shards int, delay time.Duration) (c contender, front *rig.Pod) {
	o := options()
	o.DirectLink, o.Delay = delay == 0, delay
	front, cache := shape.Start(b, o, spec, shards)
	fronts, pods := []*rig.Pod{front}, []*rig.Pod{front}
	if cache != nil {
		fronts = cache.Fronts()
		for shard := range shards {
			if pod := cache.Pod(shard); !slices.Contains(pods, pod) {
				pods = append(pods, pod)
			}
		}
	}
	c = contender{name: "ours", servers: func(client int) []string {
		return []string{fronts[client%len(fronts)].Address()}
	}}
	for _, pod := range pods {
		c.pids = append(c.pids, pod.Process().Pid)
	}
	return c, front
}

// profile has perf sample the contender until the benchmark ends, if AGENT_PROFILE names a file for that.
func (c contender) profile(b *testing.B) {
	file := os.Getenv("AGENT_PROFILE")
	if file == "" {
		return
	}
	pids := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.pids), "[]"), " ", ",")
	cmd := exec.Command("perf", "record", "--quiet", "-g", "-e", "cpu-clock", "--output", file, "--pid", pids)
	cmd.Stderr = os.Stderr
	must.Succeed(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
}
