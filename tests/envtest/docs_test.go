package envtest_test

import (
	"path"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("The manual", func() {
	It("has no manifest, and no sample, that fails when applied", func() {
		startOperatorWithWebhook()
		applied := 0
		for _, file := range Files("README.md", "docs/*.md", "config/samples/cache_*.yaml") {
			var streams []string
			for _, block := range CodeBlocks(file) {
				if block.Language == "yaml" {
					streams = append(streams, block.Code)
				}
			}
			if strings.HasSuffix(file, ".yaml") {
				streams = []string{ReadFile(file)}
			}
			for _, stream := range streams {
				By("applying a manifest from " + file)
				applyAndAwait(newNamespace(), stream)
				applied++
			}
		}
		Expect(applied).To(BeNumerically(">", 3))
	})

	It("has no link that leads nowhere", func() {
		relativeLink := regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]+))?\)`)
		for _, page := range Files("*.md", "docs/*.md", "docs/*/*.md") {
			for _, link := range relativeLink.FindAllStringSubmatch(ReadFile(page), -1) {
				target := page
				if link[1] != "" {
					target = path.Join(path.Dir(page), link[1])
				}
				Expect(path.Join(Root, target)).To(BeAnExistingFile(), "%s has %s", page, link[0])
				if link[2] != "" {
					Expect(anchorsOf(target)).To(ContainElement(link[2]), "%s has %s", page, link[0])
				}
			}
		}
	})

	It("says what to do about every alert", func() {
		alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(ReadFile("config/prometheus/alerts.yaml"), -1)
		Expect(alerts).NotTo(BeEmpty())
		for _, alert := range alerts {
			Expect(ReadFile("docs/troubleshooting.md")).To(ContainSubstring("`" + alert[1] + "`"))
		}
	})

	It("explains every reason for ERROR", func() {
		_, constants, _ := strings.Cut(ReadFile("api/v1/conditions.go"), "Reasons for the state ERROR")
		reasons := regexp.MustCompile(`= "(\w+)"`).FindAllStringSubmatch(constants, -1)
		Expect(reasons).NotTo(BeEmpty())
		for _, reason := range reasons {
			Expect(ReadFile("docs/troubleshooting.md")).To(ContainSubstring("`" + reason[1] + "`"))
		}
	})
})

// anchorsOf are those that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)`).FindAllStringSubmatch(ReadFile(page), -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func applyAndAwait(scratch Namespace, stream string) {
	GinkgoHelper()
	// The manual leaves the making of certificates to cert-manager.
	scratch.PutSecret("pages-tls", NewAuthority().Issue(scratch, ECDSAKey(), time.Hour).Data())
	for _, document := range Documents(stream) {
		object := scratch.Object(document)
		Eventually(func() error { return cluster.Create(ctx, object) }).Should(Succeed())
		DeferCleanup(func() error { return client.IgnoreNotFound(cluster.Delete(ctx, object)) })
		if object.GetKind() == "Memcached" {
			Eventually(scratch.Cache(object.GetName()).Get).Should(BeReady())
		} else if object.GetKind() == "Demo" {
			Eventually(Demo{Namespace: scratch, Name: object.GetName()}.Get).Should(BeReady())
		}
	}
}
