//go:build e2e

package e2e_test

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/releases"
)

var (
	// published is the working tree after `make release`.
	published   = Release(filepath.Join(os.Getenv("PUBLISHED"), "next"))
	lastRelease = Release(filepath.Join(os.Getenv("PUBLISHED"), "last"))
)

func repositoryOf(r Release) string {
	GinkgoHelper()
	image := r.OperatorImage()
	return image[:strings.LastIndex(image, ":")]
}

var _ = Describe("From a release's files", Label("olm", "published", "local", "slow"), Serial, func() {
	var downloads string
	BeforeEach(func() {
		downloads = GinkgoT().TempDir()
		Expect(os.CopyFS(downloads, os.DirFS(published.Path("dist")))).To(Succeed())
	})
	install := func(way Section) {
		GinkgoHelper()
		follow(downloads, way.Commands(), repositoryOf(Release(Root)), repositoryOf(published))
		Eventually(operatorPods).Should(And(HaveLen(operators),
			HaveEach(HaveField("Spec.Containers", ContainElement(HaveField("Image", published.OperatorImage()))))))
	}
	var (
		helm, plain     = manual("installing", "With Helm"), manual("installing", "With plain YAML")
		catalog, bundle = manual("installing", "From the OLM catalog"), manual("installing", "From the OLM bundle")
		demos, caches   = manual("uninstalling", "Uninstalling"), manual("uninstalling", "The caches too")
		withOLM         = manual("uninstalling", "With OLM")
	)

	DescribeTable("an install ends in a default cache that serves, also after an uninstall", func(way, back Section) {
		removeOperator()
		DeferCleanup(removeOperator)
		install(way)
		s := newStocked("replicas: 2", history.Stock{Keys: 1000})
		Expect(s.Servers()).To(ConsistOf("pages." + ns.Name + ".svc:11211"))
		Expect(s.pod.Spec.Containers).To(ContainElement(HaveField("Image", published.OperatorImage())))
		s.scaleTo(3)

		follow(downloads, demos.Commands()+back.Commands())
		Eventually(operatorPods).Should(BeEmpty())
		Expect(s.survived()).To(BeEquivalentTo(1))
		follow(downloads, caches.Commands())
		Eventually(s.Pods).Should(BeEmpty())
	},
		Entry("with Helm", helm, manual("uninstalling", "With Helm")),
		Entry("with plain YAML", plain, manual("uninstalling", "With plain YAML")),
		Entry("from the catalog", catalog, withOLM),
		Entry("from the bundle", bundle, withOLM),
	)

	expectUnnoticed := func(from releases.Release, upgrade func()) {
		GinkgoHelper()
		DeferCleanup(removeOperator)
		specs := map[string]string{"bare": "{replicas: 2}", "kept": "{rollout: {strategy: Handover}}"}
		if !isFirst(from) {
			specs["routed"] = "{rollout: {strategy: Handover}, replicas: 2, router: {}}"
		}
		var addresses []*stocked
		for name, spec := range specs {
			addresses = append(addresses, stockReleased(from, ns.NewCache(name, spec), history.Stock{Keys: 5000})...)
		}
		before := running()
		upgrade()
		for _, s := range addresses {
			Eventually(s.Get).Should(And(BeReady(), HaveCondition(cachev1.ConditionUpToDate, "False")))
			Expect(s.survived()).To(BeEquivalentTo(1))
		}
		Consistently(running, 5*time.Second).Should(ConsistOf(before))
		ExpectNoErrors(operatorLog())
	}

	for _, from := range releases.All() {
		It("an upgrade by YAML from "+from.Version+" keeps every pod and key", func() {
			installRelease(from)
			expectUnnoticed(from, func() { install(plain) })
		})
	}

	It("an upgrade through OLM from the last release's bundle keeps every pod and key", func() {
		removeOperator()
		subscribe(lastRelease)
		awaitInstalled(lastRelease)
		expectUnnoticed(releases.All()[len(releases.All())-1], func() {
			inOperatorNamespace("apply", "-f", filepath.Join(downloads, "catalog.yaml"))
			awaitInstalled(published)
			Eventually(Gone(csvOf(lastRelease))).Should(BeTrue())
		})
	})

	It("each image is there for every platform that the bundle claims, with that platform's programs", func() {
		machines := map[string]elf.Machine{
			"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "ppc64le": elf.EM_PPC64, "s390x": elf.EM_S390,
		}
		var claimed []string
		for label := range published.CSV().Labels {
			if architecture, found := strings.CutPrefix(label, "operatorframework.io/arch."); found {
				claimed = append(claimed, architecture)
			}
		}
		host, repository, _ := strings.Cut(repositoryOf(published), "/")
		for _, suffix := range []string{"", "-bundle", "-catalog", "-scorecard"} {
			get := `curl -sSf --cacert "$SSL_CERT_FILE" ` +
				`-H 'Accept: application/vnd.oci.image.index.v1+json,application/vnd.oci.image.manifest.v1+json' ` +
				"https://" + host + "/v2/" + repository + suffix
			var index struct {
				Manifests []struct {
					Digest   string
					Platform struct{ Architecture string }
				}
			}
			Expect(json.Unmarshal([]byte(follow(downloads, get+"/manifests/v"+published.CSV().Spec.Version.String())), &index)).
				To(Succeed())
			var found []string
			for _, image := range index.Manifests {
				if found = append(found, image.Platform.Architecture); suffix == "" {
					follow(downloads, fmt.Sprintf(`%s/blobs/$(%[1]s/manifests/%s | jq -r '.layers[-1].digest') | tar -xz agent`,
						get, image.Digest))
					agent := Must(elf.Open(filepath.Join(downloads, "agent")))
					Expect(agent.Machine).To(Equal(machines[image.Platform.Architecture]))
					Expect(agent.Close()).To(Succeed())
				}
			}
			Expect(found).To(And(Not(BeEmpty()), ConsistOf(claimed)), suffix)
		}
	})

	unpack := manual("plugin", "The kubectl plugin")
	It("the krew manifest names each archive with its checksum, and this machine's plugin runs", func() {
		var krew struct {
			Spec struct {
				Version   string
				Platforms []struct{ URI, SHA256 string }
			}
		}
		Expect(yaml.Unmarshal([]byte(published.Read("dist/krew.yaml")), &krew)).To(Succeed())
		Expect(krew.Spec.Version).To(Equal("v" + published.CSV().Spec.Version.String()))
		Expect(krew.Spec.Platforms).To(HaveLen(len(Must(filepath.Glob(downloads + "/kubectl-memcached_*")))))
		for _, platform := range krew.Spec.Platforms {
			Expect(follow(downloads, "sha256sum "+path.Base(platform.URI))).To(HavePrefix(platform.SHA256 + " "))
		}
		bin := GinkgoT().TempDir()
		Expect(follow(downloads, "PATH="+bin+":$PATH\n"+unpack.Blocks()[0].Commands(),
			"linux_amd64", "linux_"+runtime.GOARCH, "/usr/local/bin", bin, "sudo ", "")).To(ContainSubstring("flush"))
	})
})
