//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

var nodes = []string{"node", "worker-2", "worker-3"}

const apartByHost = `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
	{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {cache.example.com/name: pages}}}]}}`

// placeOn has only these nodes carry the label that onPlacedNodes selects.
func placeOn(names ...string) {
	GinkgoHelper()
	labelNode(false)
	DeferCleanup(labelNode, false)
	kubectl("", append(append([]string{"label", "nodes"}, names...), ns.Name+"=here")...)
}

func onPlacedNodes() string { return "podTemplate: {nodeSelector: {" + ns.Name + ": here}}" }

// drain starts what a person would run. It leaves the operator and other specs' pods alone.
func drain(node string) *gexec.Session {
	GinkgoHelper()
	DeferCleanup(func() { kubectl("", "uncordon", node) })
	session := Must(gexec.Start(exec.Command("kubectl", "drain", node, "--delete-emptydir-data",
		"--pod-selector", cachev1.NameLabel+"=pages"), GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill() })
	return session
}

// underLoad fills and loads each shard, and returns the check that none lost a key or gave a stale value.
func underLoad(cache Cache) (lostNothing func()) {
	GinkgoHelper()
	runs := map[*stocked]*history.Run{}
	for shard := range cache.Servers() {
		s := stockShard(cache, shard, history.Stock{Keys: 20_000})
		runs[s], s.moves = s.load(light), len(nodes)
	}
	return func() {
		GinkgoHelper()
		Eventually(cache.Get).Should(BeReady())
		for s, run := range runs {
			wasNeverStale(run)
			Expect(s.survived()).To(BeEquivalentTo(1))
		}
		Expect(cache.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	}
}

const denyAll = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny},
	spec: {podSelector: {}, policyTypes: [Ingress, Egress]}}`

// admitTheSuite is the policy of a namespace whose one application is this suite, which is on the nodes' network.
func admitTheSuite() {
	GinkgoHelper()
	ns.Add(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: suite}, spec: {podSelector: {},
		ingress: [{from: [{ipBlock: {cidr: 10.200.0.0/16}}], ports: [{port: 11211}, {port: 11212}, {port: 9150}]}]}}`)
}

func nodesOf(cache Cache) (names []string) {
	GinkgoHelper()
	for _, pod := range Must(cache.Pods()) {
		names = append(names, pod.Spec.NodeName)
	}
	return names
}

var _ = Describe("On several nodes, a cache", Label("nodes"), Serial, func() {
	const spec = "{replicas: 3, %s}"
	BeforeEach(admitTheSuite)

	It("loses no key while each node is drained in turn", func() {
		cache := ns.ReadyCache("pages", fmt.Sprintf(spec, "threads: 2"))
		lostNothing := underLoad(cache)
		for _, node := range nodes {
			Eventually(drain(node)).Should(gexec.Exit(0))
			Expect(nodesOf(cache)).NotTo(ContainElement(node))
			kubectl("", "uncordon", node)
		}
		lostNothing()
	})

	draining := manual("restarts", "Draining a node")
	It("keeps its keys through the manual's drain", Label("manual", "slow"), func() {
		var s *stocked
		onlyOn("worker-2", func() { s = newStocked("replicas: 1", history.Stock{Keys: 100}) })
		DeferCleanup(func() { kubectl("", "uncordon", "worker-2") })
		follow(Root, draining.Commands())
		s.isReplaced()
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("gives a drain one shard at a time, and loses no key, when the new node comes 150 s late", Label("slow"), func() {
		placeOn("worker-2")
		cache := ns.ReadyCache("pages", fmt.Sprintf(spec, onPlacedNodes()))
		lostNothing, draining := underLoad(cache), drain("worker-2")
		waiting := HaveState("PENDING Unschedulable")
		Eventually(cache.Get).Should(waiting)
		Consistently(func(g Gomega) {
			g.Expect(cache.Get()).To(And(waiting, HaveField("Status.ReadyReplicas", int32(3))))
			g.Expect(cache.Pods()).To(HaveLen(4))
		}, 150*time.Second, time.Second).Should(Succeed())

		placeOn("worker-3")
		Eventually(draining).Should(gexec.Exit(0))
		lostNothing()
	})

	It("rolls with its contents under a required anti-affinity, with as many shards as nodes", Label("slow"), func() {
		cache := ns.ReadyCache("pages", fmt.Sprintf(spec, "podTemplate: {"+apartByHost+"}"))
		lostNothing := underLoad(cache)
		cache.Change("{memory: 96Mi}")
		lostNothing()
		Expect(nodesOf(cache)).To(ConsistOf(nodes))

		cache.Change("{replicas: 4}")
		Eventually(cache.Get).Should(HaveState("PENDING Unschedulable: Shard pages-3.*anti-affinity"))
		Expect(cache.Events()).NotTo(ContainElement(HavePrefix("Warning")))
	})
})
