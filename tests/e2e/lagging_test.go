//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// kubeProxy is that of the node whose network the suite is on.
func kubeProxy() *os.Process {
	GinkgoHelper()
	ours := Must(os.Readlink("/proc/self/ns/net"))
	for _, dir := range Must(filepath.Glob("/proc/[0-9]*")) {
		name, _ := os.ReadFile(filepath.Join(dir, "comm"))
		if network, _ := os.Readlink(filepath.Join(dir, "ns/net")); network == ours && string(name) == "kube-proxy\n" {
			return Must(os.FindProcess(Must(strconv.Atoi(filepath.Base(dir)))))
		}
	}
	Fail("the node has no kube-proxy")
	return nil
}

// slowKubeProxy lets it run only once in each period, until the spec ends.
func slowKubeProxy(period time.Duration) {
	GinkgoHelper()
	proxy := kubeProxy()
	DeferCleanup(proxy.Signal, syscall.SIGCONT)
	Expect(proxy.Signal(syscall.SIGSTOP)).To(Succeed())
	Repeat(period, func() {
		Expect(proxy.Signal(syscall.SIGCONT)).To(Succeed())
		time.Sleep(period / 20)
		Expect(proxy.Signal(syscall.SIGSTOP)).To(Succeed())
	})
}

var _ = Describe("With a kube-proxy 10 s behind", Label("default", "lagging", "local", "slow"), Serial, func() {
	DescribeTable("no client fails to reconnect, and each pod that leaves closes it once", func(spec string) {
		s := newStocked("replicas: 2, "+spec, history.Stock{Keys: 20_000})
		slowKubeProxy(10 * time.Second)
		keptThePromise := s.amidCloses(lightScenario, 4)
		s.changeTo("{memory: 96Mi, maxConnections: 2000}")
		s.changeTo("{replicas: 3}")
		s.changeTo("{replicas: 1}")
		keptThePromise()
		Expect(s.survived()).To(BeEquivalentTo(1))
	}, Entry("by default", ""), Entry("with routers", "router: {}"))
})
