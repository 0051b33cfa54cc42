//go:build agent

package handover_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// The pod that claimed the shard has gone, and with it all memory of the claim but the Secret.
func TestAFencedPodThatComesBackHandsNothingOn(t *testing.T) {
	for _, release := range append([]rig.Release{""}, rig.Releases...) {
		t.Run(cmp.Or(string(release), "today"), func(t *testing.T) {
			tr := beginIdle(t, of(release, usual()))
			tr.stockUp(&history.Stock{Keys: 100})
			tr.StopOperator()
			tr.old.Fence()

			unlisted := usual()
			unlisted.NeverReady = true // so that nothing deletes the old pod
			successor := tr.Roll(unlisted)
			tr.started(successor, contract.Empty, contract.NoPredecessor)
			tr.dial = successor.Dial
			tr.holds(empty)
			tr.old.AwaitLog("Overruled")
		})
	}
}

func TestAFencedPodIsNotGivenTheShard(t *testing.T) {
	tr := begin(t)
	mend := tr.old.Fault("stall-at-Noting")
	successor := tr.Roll(usual())
	tr.old.AwaitLog("Stalled on purpose")
	successor.Fence()
	successor.KillAgent()
	mend()
	tr.old.AwaitLog("Abandoned")
	time.Sleep(3 * time.Second) // in which it asks a dozen times
	if successor.Ready() || !tr.old.Report().Owner {
		t.Errorf("the old pod reports %+v", tr.old.Report())
	}
	tr.serves(whole)
}

// Its node has lost only the kubelet, so it runs on, and nothing lists it.
func TestAPodThatWasRemovedByForceIsStoodDown(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.StopOperator()
	tr.old.Fence()
	tr.old.Unlist()
	tr.started(tr.Roll(usual()), contract.Empty, contract.NoPredecessor)
	tr.old.AwaitLog("Overruled")
}
