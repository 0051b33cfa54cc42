//go:build e2e

package e2e_test

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// deploy replaces the operator and its CRDs with an overlay, by the command that the manual gives.
func deploy(overlay string, variables ...string) {
	GinkgoHelper()
	removeOperator()
	command := exec.Command("make", append([]string{"-C", Root, "deploy", "OVERLAY=" + overlay}, variables...)...)
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	startOperator()
}

var _ = Describe("An operator", Label("scope"), Serial, func() {
	showEvents := manual("pod-controller", "The pod controller")
	It("with only the pod controller, and no CRD, names the limit that an OOM-killed pod needs", func() {
		deploy("config/pod-only")
		Expect(crdsOf("cache.example.com")).To(BeEmpty())
		ns.Add(PlainPod("chart", image, "24Mi", "[-m, '64']"))
		pod := Fetch[corev1.Pod](ns, "chart")
		events := func() ([]string, error) { return ns.Events("Pod", "chart") }
		Eventually(events).Should(ContainElement(MatchRegexp("^Warning LimitTooSmall: .*24Mi.*needs 188Mi")))

		for kills := range int32(2) {
			By("filling the server until it is killed")
			Eventually(pod).Should(HaveField("Status.ContainerStatuses", ConsistOf(
				And(HaveField("Ready", true), HaveField("RestartCount", kills)))))
			address := Must(pod()).Status.PodIP + ":11211"
			connect(address)
			server, value := dial(address), strings.Repeat("x", 100_000)
			Expect(func() (err error) {
				for key := 0; key < 1000 && err == nil; key++ {
					_, err = server.Ask(fmt.Sprintf("set %d 0 0 %d\r\n%s", key, len(value), value))
				}
				return err
			}()).NotTo(Succeed())
		}

		Eventually(pod).Should(HaveField("Status.ContainerStatuses", ConsistOf(And(
			HaveField("RestartCount", int32(2)), HaveField("LastTerminationState.Terminated.Reason", "OOMKilled")))))
		var kills []string
		Expect(events()).To(ContainElement(HavePrefix("Warning OutOfMemory"), &kills))
		Expect(kills).To(ConsistOf(MatchRegexp("limit of 24Mi.*With -m 64 it needs 188Mi")))
		Expect(follow(Root, showEvents.Commands(), "cache-0", "chart")).To(ContainSubstring("OutOfMemory"))
		Expect(audit.Writes(ns.Name, time.Time{})).
			To(HaveExactElements(HavePrefix("create events"), HavePrefix("create events")))
		ExpectNoErrors(operatorLog())
	})

	It("from `make install run` gives a cache that serves and scales, through forwarded ports", Label("run"), func() {
		removeOperator()
		DeferCleanup(removeOperator)
		command := exec.Command("make", "-C", Root, "install", "run", "ARGS=--health-probe-bind-address=0")
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		operator := Start(command)
		DeferCleanup(syscall.Kill, -command.Process.Pid, syscall.SIGKILL)
		Eventually(operator.Log, 10*time.Minute).Should(ContainSubstring("Starting workers"))

		s := stockShard(ns.ReadyCache("pages", "{replicas: 2}"), 0, history.Stock{Keys: 1000})
		s.scaleTo(3)
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	It("says how to supply its image where that cannot be pulled", Label("run"), func() {
		deploy("config/default", "AGENT_IMAGE="+MissingImage)
		Eventually(ns.NewCache("pages", "{}").Get).Should(BeStalled("ImagePullFailed", "docker-push.*RELATED_IMAGE_AGENT"))
	})

	smallerScopes := manual("installing", "Smaller scopes")
	It("with only Roles serves its namespaces, ignores others, and is never forbidden", func() {
		a, b, c := ns, cluster.NewNamespace(), cluster.NewNamespace()
		removeOperator()
		follow(Root, smallerScopes.Commands(), "-n a", "-n "+a.Name, "-n b", "-n "+b.Name, "a,b", a.Name+","+b.Name)
		startOperator()
		Expect(kubectl("", "get", "clusterrolebindings", "-o", "wide")).NotTo(ContainSubstring(OperatorName))

		ignored := c.NewCache("pages", "{}")
		expectServing(a.ReadyCache("pages", "{}"))
		expectServing(b.ReadyCache("pages", "{}"))
		Expect(ignored.Get()).To(HaveField("Status.ObservedGeneration", int64(-1)))

		c.AllowDemosFrom("*")
		Eventually(a.NewDemoIn(c.Cache("preview"), "outside", "").Get).
			Should(BeStalled("NamespaceNotWatched", c.Name+".*WATCH_NAMESPACE"))

		By("polling for consent")
		preview := b.Cache("preview")
		demo := a.NewDemoIn(preview, "inside", "")
		Eventually(demo.Get).Should(BeStalled("NamespaceNotAllowed", ""))
		b.AllowDemosFrom(a.Name)
		Eventually(demo.Get).Should(BeReady())
		Expect(operatorLog()).NotTo(MatchRegexp("(?i)forbidden"))
		ExpectNoErrors(operatorLog())

		By("deleting the Demo's namespace, and the Role with it")
		cluster.Remove(a.Itself())
		awaitDeleted(a)
		Eventually(Gone(preview.Get)).Should(BeTrue())
	})
})
