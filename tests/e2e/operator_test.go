//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// operators is how many every install has.
const operators = 2

func operatorPods() ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := cluster.List(ctx, &pods, client.InNamespace(OperatorNamespace),
		client.MatchingLabels{"control-plane": "controller-manager"})
	return pods.Items, err
}

func operatorLogs() (logs []string) {
	GinkgoHelper()
	for _, pod := range Must(operatorPods()) {
		if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning {
			logs = append(logs, strings.TrimSpace(kubectl("", "logs", "-n", OperatorNamespace, pod.Name)))
		}
	}
	return logs
}

func operatorLog() string {
	GinkgoHelper()
	return strings.Join(operatorLogs(), "\n")
}

func expectNoRepeats() {
	GinkgoHelper()
	for _, log := range operatorLogs() {
		ExpectNoRepeats(log)
	}
}

func scaleOperator(replicas int) {
	GinkgoHelper()
	kubectl("", "scale", "-n", OperatorNamespace, "deployment/"+OperatorName, fmt.Sprint("--replicas=", replicas))
}

// stopOperator first checks how the operator has fared, through all the specs since it started.
func stopOperator() {
	GinkgoHelper()
	ExpectNoErrors(operatorLog())
	Expect(operatorPods()).
		To(HaveEach(HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero())))))
	DeferCleanup(startOperator)
	scaleOperator(0)
	Eventually(operatorPods).Should(BeEmpty())
}

func startOperator() {
	GinkgoHelper()
	scaleOperator(operators)
	kubectl("", "rollout", "status", "-n", OperatorNamespace, "deployment/"+OperatorName, "--timeout=2m")
	Eventually(operatorLog).Should(ContainSubstring("Starting workers"))
}

func killOperator() {
	GinkgoHelper()
	for _, pod := range Must(operatorPods()) {
		cluster.Remove(&pod, client.GracePeriodSeconds(0))
	}
}

// onlyOn has new pods go to one node, for as long as a change takes.
func onlyOn(node string, change func()) {
	GinkgoHelper()
	others := "--selector=" + corev1.LabelHostname + "!=" + node
	kubectl("", "cordon", others)
	defer kubectl("", "uncordon", others)
	change()
}

// moveOperator starts it anew on this node, and does not bind it there.
func moveOperator(node string) {
	GinkgoHelper()
	onlyOn(node, func() {
		killOperator()
		Eventually(operatorPods).Should(And(HaveLen(operators), HaveEach(HaveField("Spec.NodeName", node))))
	})
	startOperator()
}

// moveLeader leaves the other on the first node.
func moveLeader(node string) {
	GinkgoHelper()
	moveOperator(node)
	leader := kubectl("", "get", "leases", "-n", OperatorNamespace, "-o", "jsonpath={..holderIdentity}")
	onlyOn("node", func() {
		for _, pod := range Must(operatorPods()) {
			if !strings.Contains(leader, pod.Name) {
				cluster.Remove(&pod, client.GracePeriodSeconds(0))
			}
		}
		Eventually(operatorPods).Should(ContainElement(HaveField("Spec.NodeName", "node")))
	})
	startOperator()
}

var _ = Describe("The operator", Label("core", "operator"), func() {
	It("writes each object once, and nothing at rest or after a restart", Serial, func() {
		stopOperator()
		startOperator()
		cache := ns.ReadyCache("pages", "{replicas: 3}")
		Eventually(cache.Events).Should(ConsistOf(HavePrefix("Normal Serving")))
		audit.ExpectFrugalCreate(cache, 3)

		atRest := time.Now()
		writes := func() []string { return audit.Writes(ns.Name, atRest) }
		Consistently(writes, 5*time.Second).Should(BeEmpty())
		expectNoRepeats()

		stopOperator()
		startOperator()
		Consistently(writes, 5*time.Second).Should(BeEmpty())
		Expect(audit.Writes(OperatorNamespace, atRest)).To(HaveEach(MatchRegexp("leases|events .*" + LeaseName)))
		ExpectNoErrors(operatorLog())
		expectNoRepeats()
	})

	It("is not needed to create, read or delete a v1 object, or to keep a cache serving", Serial, func() {
		cache := ns.ReadyCache("pages", "{replicas: 2}")
		keys := fill(cache.Servers(), 100)
		stopOperator()

		waiting := ns.Add(Manifest("waiting", "{}"))
		Expect(waiting.Object["status"]).To(HaveKeyWithValue("serviceState", "PENDING"))
		Expect(kubectl("", "get", "mc")).To(And(MatchRegexp(`pages +READY +2 +2 +64Mi`), MatchRegexp(`waiting +PENDING`)))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(100))

		kubectl("", "delete", "mc", "pages", "waiting")
		Eventually(cache.Pods).Should(BeEmpty())
	})

	It("converts v1alpha1 with its own certificate, and loses no v1 field", func() {
		cache := ns.ReadyCache("pages", "{memory: 32Mi, extraArgs: [-v], rollout: {pauseSeconds: 3}}")
		before, pods := Must(cache.Get()).Spec, Must(cache.PodUIDs())
		Eventually(Fetch[v1alpha1.Memcached](ns, "pages")).Should(HaveField("Spec.Size", HaveValue(BeEquivalentTo(1))))

		old := kubectl("", "get", "memcacheds.v1alpha1.cache.example.com", "pages", "-o", "yaml")
		kubectl(strings.Replace(old, "size: 1", "size: 2", 1), "replace", "-f", "-")

		before.Replicas = new(int32(2))
		Eventually(cache.Get).Should(And(BeReady(), HaveField("Spec", before)))
		Expect(cache.PodUIDs()).To(ContainElement(pods[0]))
	})

	It("lets the built-in view and edit roles see and change caches", func() {
		for _, role := range []string{"view", "edit"} {
			kubectl("", "create", "rolebinding", role, "--clusterrole", role, "--user", role)
		}
		as := func(user string) *Cluster {
			config := *cluster.Config
			config.Impersonate.UserName = user
			return Connect(&config, 2*time.Minute)
		}
		viewer, editor, cache := as("view"), as("edit"), ns.Cache("pages")

		Eventually(editor.Create).WithArguments(ctx, ns.Object(Manifest("pages", "{replicas: 0}"))).Should(Succeed())
		kubectl("", "--as", "edit", "scale", "mc/pages", "--replicas=0")
		Expect(viewer.Get(ctx, ns.Key("pages"), cache.Object())).To(Succeed())
		Expect(viewer.Delete(ctx, cache.Object())).To(MatchError(ContainSubstring("forbidden")))
		Expect(editor.Status().Update(ctx, Must(cache.Get()))).To(MatchError(ContainSubstring("forbidden")))
		Expect(editor.Delete(ctx, cache.Object())).To(Succeed())
	})
})
