//go:build agent

package router_test

import (
	"testing"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// Routers go last, so today's never meet a released shard.
func TestAnUpgradeFailsNoRequestButAtTheRoutersOwnClose(t *testing.T) {
	tr := beginAlone(t, rig.Spec{Release: rig.V2}, 3, 2)
	tr.SetSpec(rig.Spec{})
	replace := func(shard int) {
		tr.Shards()[shard].Roll(rig.Spec{})
		tr.AwaitRest()
	}
	wasUnnoticed := tr.underLoad(history.Everything)
	replace(0)
	// Shards 1 and 2 are the release's, so keys pass each way between the two versions, and within each.
	tr.scaleTo(4, 2)
	replace(1)
	wasUnnoticed()

	keptThePromise := tr.amidCloses(history.RetriedIncrements, 1)
	tr.replaceRouters()
	keptThePromise()
	tr.expectKept(1, 1)
}
