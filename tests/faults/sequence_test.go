//go:build chaos

package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const startEmpty, replace = "rollout: {onFailure: StartEmpty}", "rollout: {strategy: Replace}"

// goodValues can be combined freely. null is the default.
var goodValues = map[string][]string{
	"replicas":    {"0", "1", "2", "3", "3", "4"},
	"image":       {"null", "'memcached:newer'"},
	"memory":      {"null", "128Mi"},
	"access":      {"null", "{from: [{podSelector: {}}]}"},
	"monitoring":  {"null", "{enabled: true}"},
	"port":        {"null", "11311"},
	"sharding":    {"Server", "Server, " + startEmpty, "Client", "Client, " + replace},
	"extraArgs":   {"null", "[-v]"},
	"resources":   {"null", "{requests: {cpu: 100m}}"},
	"podTemplate": {"null", "{labels: {team: shop}}", "{nodeSelector: {pool: a}}"},
}

// badValues pass the schema, and each ends in an ERROR of its own.
var badValues = [][2]string{
	{"replicas", "5"}, // a bystander has the name
	{"image", "'" + MissingImage + "'"},
	{"auth", "{secretName: missing}"},
	{"extraArgs", "[-m10]"},
	{"resources", "{limits: {memory: 64Mi}}"},
	{"podTemplate", "{labels: {team: no spaces allowed}}"},
}

// randomSpecs returns specs that differ little from one to the next. Only the last is sure to be good.
func randomSpecs(dice *rand.Rand, n int) (specs []string) {
	fields, good := slices.Sorted(maps.Keys(goodValues)), map[string]string{"replicas": "3"}
	good["sharding"] = goodValues["sharding"][dice.IntN(len(goodValues["sharding"]))]
	for i := range n {
		for range 2 {
			field := fields[dice.IntN(len(fields))]
			good[field] = goodValues[field][dice.IntN(len(goodValues[field]))]
		}
		values := maps.Clone(good)
		if bad := badValues[dice.IntN(len(badValues))]; i < n-1 && dice.IntN(3) == 0 {
			values[bad[0]] = bad[1]
		}
		var pairs []string
		for _, field := range slices.Sorted(maps.Keys(values)) {
			pairs = append(pairs, field+": "+values[field])
		}
		specs = append(specs, "{"+strings.Join(pairs, ", ")+"}")
	}
	return specs
}

var _ = Describe("A random sequence of good and bad specs", func() {
	nothing := fault{"is well", func(*run) {}}
	crashes := fault{"dies now and then", func(r *run) {
		period := 5 + r.dice.IntN(10)
		r.dieAfter(func(n int) bool { return n%period == 0 })
	}}
	for _, f := range []fault{nothing, crashes, staleCache, refusals, refusalsAndLag} {
		for round := range *rounds {
			It(fmt.Sprintf("ends as a fresh install of the last, if the operator %s, round %d", f.name, round+1),
				quickIf(round == 0 && f.name != refusals.name), func() { playSequence(f) })
		}
	}
})

func playSequence(f fault) {
	r := newRun()
	specs := randomSpecs(r.dice, 8)
	want := r.freshInstall(specs[len(specs)-1])
	r.wasBare = slices.ContainsFunc(specs, func(spec string) bool { return strings.Contains(spec, replace) })
	f.strike(r)
	r.cache.Namespace.NewCache(r.cache.Name, specs[0])
	for _, spec := range specs[1:] {
		// The next spec comes at once, in the middle of the work on this one, or after it.
		if wait := []string{"", "[A-Z]+ ", "(READY|ERROR) "}[r.dice.IntN(3)]; wait != "" {
			eventually(r, r.cache.Get).Should(HaveState(wait))
		}
		By("changing the spec to " + spec)
		cluster.Edit(r.cache.Object(), "[{op: replace, path: /spec, value: "+spec+"}]")
	}
	r.expectReady(want)
	r.judge()
}
