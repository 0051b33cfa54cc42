//go:build agent

package copies_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/plugin/purge"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

const prefix, doomedKeys = "stock", 1200

// doom stores keys with the prefix. Those of the trial's stock only nearly have it.
func (tr *trial) doom() (keys []string) {
	tr.Helper()
	var commands []string
	for i := range doomedKeys {
		keys = append(keys, fmt.Sprint(prefix, "ing:", i))
		commands = append(commands, "set "+keys[i]+" 0 0 1\r\nv")
	}
	tr.expect(strings.Repeat("STORED\r\n", doomedKeys)+"HD",
		append(commands, "ms c3RvY2tpbmc6IA0K 1 b\r\nv")...) // stocking:, a space and a line break
	return keys
}

// evict takes keys from a pod's memcached, with no word to its agent.
func (tr *trial) evict(pod *rig.Pod, keys []string) {
	tr.Helper()
	conn, err := transfer.Server{Connect: pod.DialMemcached, Stall: time.Minute}.Open(tr.Context())
	must.Succeed(tr, err)
	defer conn.Close()
	if evicted, _, err := conn.Remove(keys, nil); evicted == 0 || err != nil {
		tr.Fatalf("%d keys were evicted: %v", evicted, err)
	}
}

// flushPrefix does as the plugin, while the operator goes on.
func (tr *trial) flushPrefix(meanwhile func()) {
	tr.Helper()
	front := transfer.Server{Connect: tr.Dial, Login: memcache.Login{Binary: true}, Stall: time.Minute}
	look := func(ctx context.Context) (purge.Placement, error) {
		p := purge.Placement{Version: fmt.Sprint(tr.Layout())}
		for _, shard := range tr.Shards() {
			for _, pod := range shard.Pods() {
				list := func(ctx context.Context, visit func(memcache.Entry) bool) error {
					return transfer.Server{Connect: pod.Dial, Stall: time.Minute}.ListPod(ctx, []byte(prefix+"ing:"), visit)
				}
				p.Version, p.Pods = p.Version+pod.IP.String(), append(p.Pods, purge.Pod{List: list, Connect: front.Open})
			}
		}
		return p, ctx.Err()
	}
	done := make(chan error, 1)
	go func() {
		_, err := purge.Run(tr.Context(), look)
		done <- err
	}()
	meanwhile()
	tr.Await("the prefix has been flushed", func() bool { return len(done) > 0 })
	must.Succeed(tr, <-done)
}

func (tr *trial) lostOnly(keys []string) {
	tr.Helper()
	tr.expect("END\r\nEN", "get "+strings.Join(keys, " "), "mg c3RvY2tpbmc6IA0K b")
	tr.keptTheStock()
}

func TestAFlushOfAPrefixTakesWhatOnlyTheBackupHas(t *testing.T) {
	tr := begin(t, twoCopies, 1, 1)
	keys := tr.doom()
	owner, _ := tr.members(0)
	tr.pass(100 * time.Millisecond) // no item is evicted while it is still in the backup's backlog
	tr.evict(owner, keys[:100])
	tr.flushPrefix(func() {})
	tr.lostOnly(keys)
	tr.failOver(0)
	tr.lostOnly(keys)
}

func TestAFlushOfAPrefixOutlastsACrash(t *testing.T) {
	tr := begin(t, twoCopies, 1, 1)
	keys := tr.doom()
	owner, _ := tr.members(0)
	tr.flushPrefix(owner.KillMemcached)
	tr.AwaitRest()
	tr.lostOnly(keys)
}

func TestAFlushOfAPrefixTakesEveryKeyInMidMove(t *testing.T) {
	for i, step := range steps.All[:len(steps.All)-1] {
		if testing.Short() && step != steps.Copied && step != steps.Surrendered {
			continue
		}
		t.Run(string(step), func(t *testing.T) {
			from, to := 1+i%2, 2-i%2
			tr := begin(t, twoCopies, from, 1)
			keys := tr.doom()
			giver, _ := tr.members(from - 1)
			goOn := giver.Fault("stall-at-Move" + string(step))
			tr.Scale(to)
			tr.awaitStall(giver)
			if step == steps.Copied {
				var copied []string
				for _, key := range keys {
					if holdings.HashOf([]byte(key)).Shard(2) == 1 {
						copied = append(copied, key)
					}
				}
				tr.evict(giver, copied)
			}
			tr.flushPrefix(func() {
				tr.pass(time.Second)
				goOn()
			})
			tr.AwaitRest()
			tr.lostOnly(keys)
			tr.failOver(to - 1)
			tr.lostOnly(keys)
		})
	}
}
