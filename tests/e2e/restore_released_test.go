//go:build e2e

package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/releases"
)

// cacheWithheld leaves the operator to end the restored pods with no Memcached to go by.
func cacheWithheld(backup Backup, twin Cache) {
	GinkgoHelper()
	before := running()
	twin.Namespace.Restore(backup.Rest)
	Consistently(running, 10*time.Second).Should(ConsistOf(before))
	Eventually(podsOf).WithArguments(twin).Should(BeEmpty())
	twin.Namespace.Restore(backup.Caches)
}

// cacheLastUnattended leaves the API server alone with pods that name the original's namespace, and have its key.
func cacheLastUnattended(backup Backup, twin Cache) {
	GinkgoHelper()
	stopOperator()
	cacheLast(backup, twin)
	Consistently(podsOf, 10*time.Second).WithArguments(twin).Should(BeEmpty())
	startOperator()
}

func describeRestoreOfPodsOf(from releases.Release) {
	// Each spec has an original of its own, and all are made before the one upgrade.
	var originals []func()
	BeforeAll(func() {
		installRelease(from)
		for _, create := range originals {
			create()
		}
		upgradeFromRelease()
	})
	withOriginal := func(text, spec string, body func(original *stocked)) {
		var cache Cache
		originals = append(originals, func() { cache = cluster.NewNamespace().ReadyCache("pages", spec) })
		It(text, func() {
			ns = cache.Namespace
			DeferCleanup(func() { cluster.Remove(cache.Object()) })
			body(stockShard(cache, 0, history.Stock{Keys: 1000}))
		})
	}

	describe := func(with, spec string) {
		leavesAlone := func(order string, restore restoreOrder) {
			withOriginal(with+" leaves the original alone, with the Memcached "+order, spec, func(original *stocked) {
				expectRestoreToLeaveAlone(original, spec, restore)
			})
		}
		leavesAlone("first", cacheFirst)
		leavesAlone("last", cacheLast)
		leavesAlone("long after the rest", cacheWithheld)
		leavesAlone("last, while no operator runs", cacheLastUnattended)
	}
	describe("and Handover", handoverSpec)
	if !isFirst(from) {
		describe("and routers", routedSpec)
	}
}

var _ = Describe("A cache that is restored into another namespace", Label("restore"), func() {
	for _, from := range releases.All() {
		Context("with the pods of "+from.Version, Label("scope", "release", "slow", from.Version), Serial,
			Ordered, ContinueOnFailure, func() { describeRestoreOfPodsOf(from) })
	}
})
