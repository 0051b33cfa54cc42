//go:build e2e && linux

package e2e_test

import (
	"net"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// application starts a pod in a namespace, and returns a function that tries an address from there.
func application(in Namespace) (reach func(address string) error) {
	GinkgoHelper()
	pid := strconv.Itoa(Process(onlyPod(in.ReadyCache("app", "{rollout: {strategy: Replace}}")), "memcached").Pid)
	return func(address string) error {
		conn, err := dialFrom(pid, address)
		if err == nil {
			err = conn.Close()
		}
		return err
	}
}

func clientPortOf(cache Cache) string {
	GinkgoHelper()
	return net.JoinHostPort(Must(cache.Pods())[0].Status.PodIP, "11211")
}

func beShutOut() OmegaMatcher { return MatchError(ContainSubstring("timeout")) }

// forbidForwarding takes that right from the operator, until the spec ends.
func forbidForwarding() {
	GinkgoHelper()
	var role rbacv1.ClusterRole
	Expect(cluster.Get(ctx, client.ObjectKey{Name: "memcached-operator-manager-role"}, &role)).To(Succeed())
	rules := role.DeepCopy().Rules
	for i, rule := range role.Rules {
		if rule.Resources[0] == "pods/portforward" {
			role.Rules[i].Resources = []string{"pods/none"}
		}
	}
	Expect(role.Rules).NotTo(Equal(rules))
	Expect(cluster.Update(ctx, &role)).To(Succeed())
	DeferCleanup(func() error {
		role.Rules = rules
		return cluster.Update(ctx, &role)
	})
}

var _ = Describe("With NetworkPolicies enforced, the default cache", Label("nodes", "default"), func() {
	It("admits its own namespace and its Demo's, and no other", func() {
		elsewhere := cluster.NewNamespace()
		neighbour, stranger := application(ns), application(elsewhere)
		address := clientPortOf(ns.ReadyCache("pages", "{}"))
		Eventually(neighbour).WithArguments(address).Should(Succeed())
		Expect(stranger(address)).To(beShutOut())

		ns.AllowDemosFrom(elsewhere.Name)
		elsewhere.NewDemoIn(ns.Cache("trial"), "trial", "")
		Eventually(ns.Cache("trial").Get).Should(BeReady())
		Eventually(stranger).WithArguments(clientPortOf(ns.Cache("trial"))).Should(Succeed())
	})

	It("keeps its policy until its last pod has gone", func() {
		cache := ns.ReadyCache("pages", "{}")
		pod, policy := onlyPod(cache), Fetch[networkingv1.NetworkPolicy](ns, "pages-default")
		ns.Edit(&pod, "{metadata: {finalizers: [test.example.com/hold]}}")
		cluster.Remove(cache.Object())
		Eventually(Gone(cache.Deployment(0))).Should(BeTrue())
		Consistently(Gone(policy), 5*time.Second).Should(BeFalse())
		ns.Edit(&pod, "{metadata: {finalizers: null}}")
		Eventually(Gone(policy)).Should(BeTrue())
	})

	It("says what will not work while its agents cannot be heard in either way", Serial, func() {
		admitTheSuite()
		s := newStocked("replicas: 2", history.Stock{Keys: 1000})
		forbidForwarding()
		block := func(verb string) {
			inNetworkOf(s.pod, "iptables", verb, "INPUT", "-p", "tcp", "--dport", "9152", "-j", "DROP")
		}
		block("-I")
		s.Change("{replicas: 3}")
		Eventually(s.Get).Should(And(
			BeStalled("MoveStalled", "9152.*forward ports"), HaveCondition(cachev1.ConditionAgentsUnheard, "True")))
		Expect(s.survived()).To(BeEquivalentTo(1))

		block("-D")
		s.restsAt(3)
		Expect(s.Get()).To(HaveCondition(cachev1.ConditionAgentsUnheard, "absent"))
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("keeps a million keys as it scales, resizes and is drained, under default-deny and with no forwarded port",
		Label("slow"), Serial, func() {
			forbidForwarding()
			neighbour := application(ns)
			ns.Add(denyAll)
			ns.Add(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: out},
				spec: {podSelector: {matchLabels: {cache.example.com/name: app}}, policyTypes: [Egress], egress: [{}]}}`)
			admitTheSuite()
			s := stockShard(ns.ReadyCache("pages", "{replicas: 3}"), 0, history.Stock{Keys: 1_000_000, ValueBytes: 8})
			s.patience = 5 * time.Minute
			// A client may land on each pod that leaves: three in the scaling, three in the resize, and those of the drains.
			keptThePromise := s.amidCloses(history.Everything, 12)
			s.scaleTo(5, 2, 3)
			s.changeTo("{memory: 96Mi}")
			for _, node := range nodes {
				Eventually(drain(node), s.patience).Should(gexec.Exit(0))
				kubectl("", "uncordon", node)
				s.restsAt(3)
			}
			keptThePromise()
			Expect(s.survived()).To(beWhole())
			Expect(neighbour(clientPortOf(s.Cache))).To(beShutOut())
			Expect(s.Events()).NotTo(ContainElement(HavePrefix("Warning")))
		})
})
