//go:build e2e

// Package e2e_test runs against real pods. `make test-e2e` starts it inside the cluster's network.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var (
	ctx      = context.Background()
	audit    = AuditLog(os.Getenv("AUDIT_LOG"))
	image    = os.Getenv("MEMCACHED_IMAGE")
	oldImage = os.Getenv("OLD_MEMCACHED_IMAGE")
	cluster  *Cluster
	ns       Namespace
)

// eachKind gives a table the part of a spec that makes each kind of cache.
var eachKind = []TableEntry{Entry("by default", ""), Entry("if it is bare", Bare)}

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "e2e")
}

var _ = BeforeSuite(func() {
	// These specs restart the operator, so they must never fall back on the user's own cluster.
	Expect(audit).NotTo(BeEmpty(), "run this suite with `make test-e2e`")
	cluster = Connect(Must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))), 2*time.Minute)
})

var _ = BeforeEach(func() { ns = cluster.NewNamespace() })

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		output, _ := exec.Command("kubectl", "-n", ns.Name, "get", "-o", "wide", "mc,deploy,pods,pdb,events").CombinedOutput()
		GinkgoWriter.Println(string(output))
		output, _ = exec.Command("kubectl", "-n", ns.Name, "logs", "--all-containers", "--prefix", "--tail=20",
			"--ignore-errors", "--pod-running-timeout=1s", "--request-timeout=5s",
			"--selector=app.kubernetes.io/managed-by=memcached-operator").CombinedOutput()
		GinkgoWriter.Println(string(output))
	}
})

// Ginkgo's summary names the failures but not their causes, which are then far up a long log.
var _ = ReportAfterSuite("causes", func(report Report) {
	for _, spec := range report.SpecReports.WithState(types.SpecStateFailureStates) {
		fmt.Printf("%s: %.600s\n", spec.Failure.Location, strings.Join(strings.Fields(spec.Failure.Message), " "))
	}
})

// kubectl runs a command in the spec's namespace, and returns all that it printed.
func kubectl(stdin string, args ...string) string {
	GinkgoHelper()
	command := exec.Command("kubectl", append([]string{"--namespace", ns.Name}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}
