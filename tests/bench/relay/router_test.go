//go:build agent

package relay_test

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

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/port"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

func plainShards(b *testing.B, count int) (addresses []string) {
	for range count {
		addresses = append(addresses, server.TCP(b, "-c", "6000").Address)
	}
	return addresses
}

func routedCache(b *testing.B, shards int) *rig.Cache {
	agent, err := rig.BuildAgent(b.TempDir())
	must.Succeed(b, err)
	return rig.NewCache(b, rig.Options{Agent: agent, DirectLink: true, Grace: time.Minute},
		rig.Spec{Memcached: []string{"-m", "256"}}, shards, 1)
}

// startProxy runs a command with a configuration file, until that listens on the address.
func startProxy(b *testing.B, address, config string, command func(file string) *exec.Cmd) string {
	file := filepath.Join(b.TempDir(), "config")
	must.Succeed(b, os.WriteFile(file, []byte(config), 0o600))
	cmd := command(file)
	must.Succeed(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for range 100 {
		if conn, err := net.Dial("tcp", address); err == nil {
			must.Succeed(b, conn.Close())
			return address
		}
		time.Sleep(50 * time.Millisecond)
	}
	b.Fatalf("%v does not listen", cmd.Args)
	return ""
}

func twemproxy(b *testing.B, shards []string) string {
	address := port.ReserveAddress(b)
	config := fmt.Sprintf("pages:\n  listen: %s\n  servers:\n   - %s:1\n", address, strings.Join(shards, ":1\n   - "))
	return startProxy(b, address, config, func(file string) *exec.Cmd {
		return exec.Command("/usr/sbin/nutcracker", "--conf-file", file,
			"--stats-addr", "127.0.0.1", "--stats-port", fmt.Sprint(port.Reserve(b)))
	})
}

// memcachedProxy needs a build that has one, which MEMCACHED_PROXY names.
func memcachedProxy(b *testing.B, shards []string) string {
	reserved := fmt.Sprint(port.Reserve(b))
	config := fmt.Sprintf(`pools{all = {backends = {"%s"}}}`+"\nroutes{default = route_direct{child = \"all\"}}\n",
		strings.Join(shards, `", "`))
	return startProxy(b, "127.0.0.1:"+reserved, config, func(file string) *exec.Cmd {
		return exec.Command(os.Getenv("MEMCACHED_PROXY"), "-u", "root", "-l", "127.0.0.1", "-p", reserved, "-c", "6000",
			"-o", "proxy_config=routelib,proxy_arg="+file)
	})
}

func median(figures []float64) float64 {
	slices.Sort(figures)
	return figures[len(figures)/2]
}

// BenchmarkRouter gives each proxy's share of what the same clients get from plain shards, and the latencies.
func BenchmarkRouter(b *testing.B) {
	var missed []string
	for _, test := range []struct {
		name   string
		shards int
		floor  float64
		round  time.Duration
		workload
	}{
		{"1-key", 3, 0.5, roundTime, workload{32, 1, gomemcache}},
		{"50-keys", 3, 0.7, roundTime, workload{32, 50, gomemcache}},
		{"1-connection", 3, 0, roundTime, workload{1, 1, gomemcache}},
		{"5000-connections", 1, 0, time.Second, workload{5000, 1, gomemcache}},
	} {
		b.Run(test.name, func(b *testing.B) {
			router := routedCache(b, test.shards).Routers.Pods()[0]
			names, addresses := []string{"direct", "router"}, []string{
				strings.Join(plainShards(b, test.shards), ","), router.Address(),
			}
			if test.shards > 1 { // with more, the clients would run out of descriptors
				var relays []string
				for range test.shards {
					address, _ := startRelay(b)
					relays = append(relays, address)
				}
				// The last has as many hops as the router.
				names = append(names, "twemproxy", "proxy", "twemproxy+relays")
				addresses = append(addresses, twemproxy(b, plainShards(b, test.shards)),
					memcachedProxy(b, plainShards(b, test.shards)), twemproxy(b, relays))
			}
			var runs []func(time.Duration) round
			for _, address := range addresses {
				runs = append(runs, test.prepare(b, address))
				runs[len(runs)-1](test.round)
			}
			shares, slowest, rates := make([][]float64, len(runs)), make([][]float64, len(runs)), []float64{}
			for b.Loop() {
				for i, run := range runs {
					r := run(test.round)
					if i == 0 {
						rates = append(rates, r.perSecond)
					}
					shares[i] = append(shares[i], r.perSecond/rates[len(rates)-1])
					slowest[i] = append(slowest[i], float64(r.p99.Microseconds()))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(rates), "direct-req/s")
			b.ReportMetric(peakMiB(b, router), "router-MiB")
			for i, name := range names {
				if b.ReportMetric(median(slowest[i]), name+"-p99-µs"); i > 0 {
					b.ReportMetric(median(shares[i]), name+"/direct")
				}
			}
			if share := median(shares[1]); share < test.floor {
				missed = append(missed, fmt.Sprintf("%s reaches %.2f of direct, below %.1f", test.name, share, test.floor))
			}
		})
	}
	// A benchmark that fails prints no figures.
	if len(missed) > 0 {
		b.Error("the router misses its floor:", missed)
	}
}

func peakMiB(b *testing.B, pod *rig.Pod) float64 {
	process, err := procfs.NewProc(pod.Process().Pid)
	must.Succeed(b, err)
	status, err := process.NewStatus()
	must.Succeed(b, err)
	return float64(status.VmHWM) / (1 << 20)
}

// BenchmarkMove gives what going from three shards to four takes, at two sizes.
func BenchmarkMove(b *testing.B) {
	for _, keys := range []int{200_000, 2_000_000} {
		b.Run(fmt.Sprint(keys, "-keys"), func(b *testing.B) {
			for b.Loop() {
				cache := routedCache(b, 3)
				must.Succeed(b, (&history.Stock{Keys: keys}).Fill(b.Context(), cache.Dial))
				before := peakMiB(b, cache.Pod(0))
				cache.Scale(4)
				cache.AwaitRest()
				taken := cache.Pod(3).Report().Holdings.Taken
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(taken.Items), "moved")
				b.ReportMetric(taken.Seconds, "seconds")
				b.ReportMetric(taken.PauseSeconds*1000, "pause-ms")
				b.ReportMetric(peakMiB(b, cache.Pod(0))-before, "giver-MiB")
			}
		})
	}
}
