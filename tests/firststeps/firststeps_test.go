//go:build e2e && unix

// Package firststeps_test types a newcomer's commands into a fresh clone. They start the cluster themselves.
package firststeps_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func TestFirstSteps(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Hour)
	SetDefaultEventuallyPollingInterval(time.Second)
	RunSpecs(t, "first steps")
}

// start runs commands in a folder, without what our own make has exported, until they or the spec end.
func start(dir, commands string) *gexec.Session {
	GinkgoHelper()
	command := exec.Command("bash", "-e", "-c", "exec 2>&1\n"+commands)
	command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "LOCALBIN=") || strings.HasPrefix(variable, "MAKE")
	})
	session := Must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() {
		if session.ExitCode() == -1 {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // it may just have ended
		}
	})
	return session
}

func succeeds(dir, commands string) string {
	GinkgoHelper()
	session := start(dir, commands).Wait()
	Expect(session.ExitCode()).To(BeZero(), commands)
	return string(session.Out.Contents())
}

var _ = Describe("In a fresh clone", Ordered, func() {
	const tutorial = "docs/from-the-tutorial.md"
	var clone string
	BeforeAll(func() {
		clone = GinkgoT().TempDir()
		succeeds(Root, "git clone --quiet . "+clone)
		succeeds(clone, "make cluster-down")
	})
	AfterEach(func() { succeeds(clone, "make cluster-down") })

	It("the README's commands work", func() {
		succeeds(clone, Section{Page: "README.md", Heading: "memcached-operator"}.Commands())
	})

	It("the operator runs from this machine, and makes the quickstart's cache ready", func() {
		operator := start(clone, Section{Page: tutorial, Heading: "Run it from your machine"}.Commands())
		Eventually(operator).Should(gbytes.Say("Starting workers"))
		_, manifest := CodeBlockUnder("docs/quickstart.md", "Quickstart")
		succeeds(clone, "export KUBECONFIG=bin/kubeconfig\nbin/kubectl apply -f - <<'EOF'\n"+manifest+
			"EOF\nbin/kubectl wait memcached/pages --for condition=Ready --timeout 5m")
	})

	It("the operator runs under OLM, and passes the scorecard", func() {
		Expect(succeeds(clone, Section{Page: tutorial, Heading: "Run it under OLM"}.Commands())).
			To(And(ContainSubstring("State: pass"), Not(ContainSubstring("State: fail"))))
	})
})
