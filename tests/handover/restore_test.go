//go:build agent

package handover_test

import (
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestACopyInAnotherNamespaceLeavesTheOriginalAlone(t *testing.T) {
	const nothing, dns, fence = "nothing", "DNS", "a fence record"
	for _, misleader := range []string{nothing, dns, fence} {
		t.Run("misled by "+misleader, func(t *testing.T) {
			tr := begin(t)
			var astray atomic.Bool
			astray.Store(misleader == dns)
			options := tr.Restored("staging")
			options.Mislead = func(string) []netip.Addr {
				if astray.Load() {
					return []netip.Addr{tr.old.IP}
				}
				return nil
			}
			if misleader == fence {
				tr.old.FenceBeside(options.KeyFile)
			}
			shard, calls := rig.New(t, options), tr.old.Calls()
			if misleader != nothing {
				shard.StopOperator() // whose list would stand in for DNS
			}
			restored := &trial{T: t, Shard: shard, old: shard.Roll(usual()), dial: shard.Dial, stock: tr.stock}
			if misleader != nothing {
				tr.Await("the copy calls the original", func() bool { return tr.old.Calls() > calls })
				time.Sleep(2 * time.Second) // in which a handover would have ended
				astray.Store(false)
			}
			restored.AwaitOnly(restored.old)
			restored.holds(empty)
			restored.expect("STORED\r\nOK", set("staged", "v"), "flush_all")

			tr.wasSmooth(tr.endsOn(tr.old, whole), 0)
		})
	}
}
