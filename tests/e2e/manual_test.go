//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// followed are the sections whose commands some spec runs.
var followed []Section

// manual is for building the spec tree, so that every run knows of every such section.
func manual(page, heading string) Section {
	section := Section{Page: "docs/" + page + ".md", Heading: heading}
	followed = append(followed, section)
	return section
}

// shellAs runs a command line in the spec's namespace, outside the checkout, with the plugin on PATH.
// With no user, it is the cluster's administrator.
func shellAs(user, line string, args ...string) *exec.Cmd {
	GinkgoHelper()
	config, home := Must(clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))), GinkgoT().TempDir()
	current := config.Contexts[config.CurrentContext]
	current.Namespace, config.AuthInfos[current.AuthInfo].Impersonate = ns.Name, user
	Expect(clientcmd.WriteToFile(*config, filepath.Join(home, "config"))).To(Succeed())
	command := exec.Command("bash", append([]string{"-c", line, "bash"}, args...)...)
	command.Dir, command.Env = home, append(os.Environ(), "KUBECONFIG="+filepath.Join(home, "config"),
		"PATH="+os.Getenv("PLUGIN_DIR")+":"+os.Getenv("PATH"))
	return command
}

// follow runs commands of the manual in a folder, after replacing each old text with a new one. All must succeed.
func follow(dir, commands string, oldNew ...string) string {
	GinkgoHelper()
	const preamble = `set -eo pipefail; trap 'jobs -p | xargs -r kill' EXIT
		sdk=$1; operator-sdk() { "$sdk" "$@"; }
		`
	command := shellAs("", preamble+strings.NewReplacer(oldNew...).Replace(commands),
		Must(filepath.Abs(Root+"/hack/olm/sdk")))
	command.Dir = dir
	return says(command)
}

var _ = Describe("The manual", Label("manual"), func() {
	It("has no command that no spec runs", func() {
		for _, page := range Files("docs/*.md") {
			if page == "docs/from-the-tutorial.md" { // which tests/firststeps follows, from outside the cluster
				continue
			}
			for _, block := range CodeBlocks(page) {
				if block.Commands() != "" {
					Expect(followed).To(ContainElement(block.Section))
				}
			}
		}
	})

	quickstart := manual("quickstart", "Quickstart")
	It("keeps its first key through a scaling", Label("local"), func() {
		const onABusyMachine = "timeout 60 sh -c 'until nc -z localhost 11211; do sleep 1; done'"
		ns.Add(quickstart.Blocks()[0].Code)
		Expect(follow(Root, quickstart.Commands(), "sleep 2", onABusyMachine)).To(And(
			ContainSubstring("pages."+ns.Name+".svc:11211"),
			ContainSubstring("STORED\r\n"), ContainSubstring("VALUE greeting 0 5\r\nhello\r\n")))
		Eventually(ns.Cache("pages").Pods).Should(BeEmpty())
	})

	connecting := manual("connecting", "Connecting")
	It("gives another namespace the binding", Label("local", "slow"), func() {
		cache, web := ns.ReadyCache("pages", "{}"), cluster.NewNamespace()
		follow(Root, connecting.Commands(), "-n shop", "-n "+ns.Name, "-n web", "-n "+web.Name)
		Expect(kubectl("", "get", "-n", web.Name, "secret/pages-binding", "-o", "go-template={{.data.host|base64decode}}")).
			To(Equal(cache.Binding().Data["host"]))
	})

	demo := manual("demo", "Throwaway caches")
	It("gets a Demo's address", Label("slow"), func() {
		ns.Add(demo.Blocks()[0].Code)
		Expect(follow(Root, demo.Commands())).To(ContainSubstring("pr-42." + ns.Name + ".svc:11211"))
	})

	troubleshooting, restarts := manual("troubleshooting", "Troubleshooting"), manual("restarts", "Restarts and drains")
	byHand := manual("status", "Working on the objects by hand")
	It("looks at a cache, pauses it and restarts it", Label("slow"), func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 100})
		Expect(follow(Root, troubleshooting.Commands())).To(MatchRegexp(`(?s)\npages +READY.*\n` + s.pod.Name))
		pause, resume, _ := strings.Cut(byHand.Commands(), "\n")
		follow(Root, pause)
		Expect(s.Get()).To(HaveField("Annotations", HaveKeyWithValue(cachev1.PausedAnnotation, "true")))
		follow(Root, resume+restarts.Commands())
		s.isReplaced()
		Expect(s.survived()).To(BeEquivalentTo(1))
	})

	installPlugin := manual("plugin", "The kubectl plugin")
	It("installs the plugin from a checkout", Label("slow"), func() {
		ns.ReadyCache("pages", "{}")
		bin := GinkgoT().TempDir()
		Expect(follow(Root, "export GOBIN="+bin+" PATH="+bin+":$PATH\n"+installPlugin.Blocks()[1].Commands())).
			To(MatchRegexp(`\npages-0 +Serving`))
	})

	argoCD := manual("installing", "Under Argo CD")
	It("gives Argo CD its health checks", Label("slow"), func() {
		kubectl("", "create", "configmap", "argocd-cm")
		follow(Root, argoCD.Commands(), "--namespace argocd", "")
		Expect(kubectl("", "get", "configmap", "argocd-cm", "-o", "yaml")).To(ContainSubstring("cache.example.com_Memcached"))
	})

	mirror := manual("installing", "From a mirror registry")
	It("lists the images for a mirror", func() {
		Expect(follow(Root, mirror.Commands())).
			To(And(ContainSubstring(Release(Root).MemcachedImage()), ContainSubstring(Release(Root).OperatorImage())))
	})
})
