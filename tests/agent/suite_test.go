//go:build agent

// Package agent_test runs the agent beside a real memcached, both with the command lines that the operator
// builds, and with no cluster.
package agent_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/server"
)

func TestAgent(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "agent")
}

var agentBinary string

var _ = BeforeSuite(func() {
	agentBinary = Must(gexec.Build(Root+"/cmd/agent", "-ldflags=-s -w"))
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

// pod is what the kubelet would make of a spec, in a folder and on ports of its own.
type pod struct {
	spec             corev1.PodSpec
	root             string
	local            *strings.Replacer
	server, http     string
	private          string
	agent, memcached *gexec.Session
}

func newPod(spec string) *pod {
	GinkgoHelper()
	cache := &cachev1.Memcached{}
	Expect(yaml.UnmarshalStrict([]byte(spec), &cache.Spec)).To(Succeed())
	port := FreePort()
	cache.Spec.Port, cache.Spec.Rollout.Strategy = int32(port), cachev1.RolloutReplace
	if cache.Spec.TLS != nil {
		cache.Spec.TLS.Port = int32(port)
	}
	p := &pod{
		spec: resources.NewRevision(cache, resources.Defaults{}).Template.Spec, root: GinkgoT().TempDir(),
		server: fmt.Sprint("localhost:", port), http: FreeAddress(), private: FreeAddress(),
	}
	p.local = strings.NewReplacer(contract.SharedDir, p.root, "/etc/agent", p.root,
		"*:", "127.0.0.1:", contract.Defaults(contract.Sidecar).Memcached, p.private)
	return p
}

// mount replaces a Secret's contents in one step, as the kubelet does.
func (p *pod) mount(volume string, data SecretData) {
	GinkgoHelper()
	version, link := GinkgoT().TempDir(), filepath.Join(p.root, volume)
	for key, value := range data {
		Expect(os.WriteFile(filepath.Join(version, key), []byte(value), 0o600)).To(Succeed())
	}
	Expect(os.Symlink(version, link+".next")).To(Succeed())
	Expect(os.Rename(link+".next", link)).To(Succeed())
}

func (p *pod) run(container corev1.Container, program string, args ...string) *gexec.Session {
	GinkgoHelper()
	command := exec.Command(program)
	for _, arg := range container.Args {
		command.Args = append(command.Args, p.local.Replace(arg))
	}
	command.Args = append(command.Args, args...)
	for _, variable := range container.Env {
		command.Env = append(command.Env, variable.Name+"="+p.local.Replace(variable.Value))
	}
	session := Must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

func (p *pod) runAgent() {
	GinkgoHelper()
	p.agent = p.run(p.spec.InitContainers[0], agentBinary,
		"--shared-dir="+p.root, "--http="+p.http, "--memcached="+p.private)
}

func (p *pod) startAgent() {
	GinkgoHelper()
	p.runAgent()
	Eventually(http.Get).WithArguments("http://" + p.http + contract.StartedPath).Should(HaveHTTPBody("ok\n"))
}

func (p *pod) startMemcached() {
	GinkgoHelper()
	p.memcached = p.run(p.spec.Containers[0], server.Binary(), "--user=root")
	Eventually(p.metrics).Should(HaveSample("memcached_up 1"))
}

func (p *pod) start() {
	GinkgoHelper()
	p.startAgent()
	p.startMemcached()
}

func (p *pod) metrics() (string, error) { return Scrape(p.http) }

// client logs in, over plaintext.
func (p *pod) client(protocol string, login SecretData) Binding {
	return Binding{Data: login}.With("servers", p.server).With("auth-protocol", protocol)
}
