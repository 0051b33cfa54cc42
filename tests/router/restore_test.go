//go:build agent

package router_test

import (
	"fmt"
	"io"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestACopyInAnotherNamespaceLeavesTheOriginalAlone(t *testing.T) {
	const nothing, dns, fence = "nothing", "DNS", "a fence record"
	for _, shape := range rig.Routed {
		for _, misleader := range []string{nothing, dns, fence} {
			if testing.Short() && misleader != dns {
				continue
			}
			t.Run(fmt.Sprint(shape, "/misled by ", misleader), func(t *testing.T) {
				tr := begin(t, 1, shape.Routers())
				wasUnnoticed, original := tr.underLoad(light), tr.Pod(0)
				var astray atomic.Bool
				astray.Store(misleader == dns)
				options := tr.Routers.Restored("staging")
				options.Mislead = func(string) []netip.Addr {
					if astray.Load() {
						return []netip.Addr{original.IP}
					}
					return nil
				}
				if misleader == fence {
					original.FenceBeside(options.KeyFile)
				}
				calls := original.Calls()
				restored := &trial{T: t, Cache: rig.StartCache(t, options, rig.Spec{}, 1, shape.Routers()), stock: tr.stock}
				if misleader != nothing {
					resume := restored.StopOperator() // whose list would stand in for DNS
					tr.Await("the copy calls the original", func() bool { return original.Calls() > calls })
					restored.tryToFlush()
					astray.Store(false)
					resume()
				}
				restored.AwaitRest()
				restored.expectKept(0, 0)
				connect(t, restored.Dial).expect("flush_all\r\n", "OK\r\n")

				wasUnnoticed()
				tr.expectKept(1, 1)
			})
		}
	}
}

// tryToFlush goes on for as long as a handover or a link would take, whether or not the cache serves.
func (tr *trial) tryToFlush() {
	for end := time.Now().Add(3 * time.Second); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		conn, err := tr.Fronts()[0].Dial(tr.Context())
		if err != nil {
			continue
		}
		_ = conn.SetDeadline(end)
		_, _ = io.WriteString(conn, "get stock:0\r\nflush_all\r\nquit\r\n")
		replies, _ := io.ReadAll(conn)
		if _ = conn.Close(); strings.Contains(string(replies), "VALUE") {
			tr.Errorf("the copy has the original's keys: %q", replies)
		}
	}
}
