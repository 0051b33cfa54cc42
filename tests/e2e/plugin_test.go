//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

func shell(line string, args ...string) *exec.Cmd { return shellAs("dev", line, args...) }

func plugin(args ...string) *exec.Cmd { return shell(`exec kubectl memcached "$@"`, args...) }

func says(command *exec.Cmd) string {
	GinkgoHelper()
	command.Stderr = GinkgoWriter
	return string(Must(command.Output()))
}

func refuses(command *exec.Cmd) string {
	GinkgoHelper()
	output, err := command.CombinedOutput()
	Expect(err).To(HaveOccurred(), string(output))
	return string(output)
}

func allow(verbs, resource string) {
	GinkgoHelper()
	name := strings.ReplaceAll(resource, "/", "-")
	kubectl("", "create", "role", name, "--verb", verbs, "--resource", resource)
	kubectl("", "create", "rolebinding", name, "--role", name, "--user", "dev")
}

func allowEditing() {
	GinkgoHelper()
	kubectl("", "create", "rolebinding", "editor", "--clusterrole", Package+"-editor-role", "--user", "dev")
}

// chartCache is what a chart would make: the StatefulSet and the Service old. It returns each pod's address.
func chartCache(image string) (pods []string) {
	GinkgoHelper()
	ns.Add(`{apiVersion: v1, kind: Service, metadata: {name: old},
		spec: {selector: {app: old}, ports: [{name: client, port: 11211, targetPort: client}]}}`)
	ns.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: old}, spec: {replicas: 2,
		podManagementPolicy: Parallel, selector: {matchLabels: {app: old}}, template: {metadata: {labels: {app: old}}, spec: {
			securityContext: {runAsNonRoot: true, runAsUser: 11211, seccompProfile: {type: RuntimeDefault}},
			containers: [{name: memcached, image: %q, command: [memcached], ports: [{name: client, containerPort: 11211}],
				securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}}}`, image))
	kubectl("", "wait", "statefulset/old", "--for", "jsonpath={.status.readyReplicas}=2", "--timeout", "2m")
	for _, name := range []string{"old-0", "old-1"} {
		pods = append(pods, Must(Fetch[corev1.Pod](ns, name)()).Status.PodIP+":11211")
	}
	return pods
}

type shardUsage struct {
	Name  string
	Usage map[string]int
}

// shardsOfPages is what the plugin says of each.
func shardsOfPages() []shardUsage {
	GinkgoHelper()
	var status struct{ Shards []shardUsage }
	Expect(json.Unmarshal([]byte(says(plugin("status", "pages", "-o", "json"))), &status)).To(Succeed())
	Expect(status.Shards).To(HaveLen(2))
	return status.Shards
}

func sumUsage(shards []shardUsage) map[string]int {
	sums := map[string]int{}
	for _, shard := range shards {
		for name, figure := range shard.Usage {
			sums[name] += figure
		}
	}
	return sums
}

// expectUseCounted makes three hits, two misses and some evictions in an empty cache.
func expectUseCounted(binding Binding) {
	GinkgoHelper()
	before, session := shardsOfPages(), Must(binding.Open(binding.Servers()[0]))
	defer session.Close()
	Expect(session.Set("hit", "v")).To(Succeed())
	for _, key := range []string{"hit", "hit", "hit", "miss", "miss"} {
		Expect(session.Holds(key, "v") == nil).To(Equal(key == "hit"))
	}
	after := shardsOfPages()
	Expect(sumUsage(after)).To(And(HaveKeyWithValue("hits", sumUsage(before)["hits"]+3),
		HaveKeyWithValue("misses", sumUsage(before)["misses"]+2)))
	found := says(plugin("find", "pages", "hit"))
	for i, shard := range after {
		Expect(strings.Contains(found, shard.Name)).To(Equal(shard.Usage["hits"] == before[i].Usage["hits"]+3), found)
	}

	for i := range 400 {
		Expect(session.Set(fmt.Sprint("large-", i), strings.Repeat("v", 400_000))).To(Succeed())
	}
	Expect(sumUsage(shardsOfPages())).To(HaveKeyWithValue("evictions", BeNumerically(">", 0)))
}

var _ = Describe("The kubectl plugin", Label("plugin"), func() {
	BeforeEach(allowEditing)

	DescribeTable("imports, shows, finds and flushes", func(spec, lifetime string) {
		allow("create", "pods/portforward")
		if strings.Contains(spec, withTLS) {
			allow("get", "secrets")
		}
		putCertificate(NewAuthority())
		ns.PutSecret("pages-auth", Login("app", "secret"))
		cache, old := ns.NewCache("pages", "{replicas: 2, "+spec+"}"), chartCache(image)
		fill(old, 2000)
		Expect(dial(old[1]).Ask("set odd\x1b[2J 0 3600 4\r\n\x1b[2J")).To(Equal("STORED\r\n"))
		reach(cache)

		Expect(says(plugin("import", "pages", "--from", "svc/old", "--by-position"))).To(HavePrefix("Added 2001 items"))
		Expect(says(plugin("find", "pages", "odd\x1b[2J", "--value"))).
			To(MatchRegexp(`^SHARD.*\npages-\d +4 +%s +\\x1b\[2J\n$`, lifetime))
		Expect(sumUsage(shardsOfPages())["items"]).To(BeNumerically("~", 2002, 1)) // reach has stored a key on each server
		Expect(says(plugin("status", "pages"))).To(MatchRegexp(`\npages-1 +Serving +\S+ +\d+ +0\.\d% +\S+ +0 `))

		Expect(refuses(plugin("flush", "pages"))).To(ContainSubstring("nothing was flushed"))
		Expect(says(plugin("find", "pages", "key-7"))).To(HavePrefix("SHARD"))
		Expect(says(shell("echo y | kubectl memcached flush pages"))).To(Equal("pages-0 flushed\npages-1 flushed\n"))
		Expect(says(plugin("find", "pages", "key-7"))).To(HavePrefix("No shard"))
		expectUseCounted(cache.Binding())
	},
		Entry("by default", "threads: 1", `[0-9hms]+`),
		Entry("on a bare cache", Bare, `(5\dm\d+s|1h0m\ds)`),
		Entry("on a bare cache with TLS and SASL", Label("slow"), Bare+", "+withTLS+", "+withSASL, "unknown"),
		Entry("with a list, TLS and a text login", Label("slow"), Listed+", "+withTLS+", "+withText, `[0-9hms]+`),
		Entry("with a router, TLS and SASL", "router: {}, "+withTLS+", "+withSASL, "unknown"),
	)

	It("shows a crash as the shard's last move", Label("bad-days", "crash", "local", "slow"), func() {
		allow("create", "pods/portforward")
		cache := ns.ReadyCache("pages", "{}")
		Kill(onlyPod(cache), "memcached")
		Eventually(cache.Get).Should(And(BeReady(), haveMoved(0, cachev1.MoveEmpty, "Crashed")))
		Expect(says(plugin("status", "pages"))).To(MatchRegexp(`\npages-0 .* Empty.*Crashed`))
	})

	It("works through a gateway that passes only WebSocket", func() {
		allow("create,get", "pods/portforward")
		keys := fill(ns.ReadyCache("pages", "{}").Servers(), 1)
		Expect(says(plugin("find", "pages", keys[0], "--server", gateway()))).To(ContainSubstring("pages-0"))
	})

	It("names each right that is missing", func() {
		ns.PutSecret("pages-auth", Login("app", "secret"))
		ns.ReadyCache("pages", "{"+withText+"}")
		Expect(refuses(plugin("status", "pages"))).To(ContainSubstring("right to get secrets/pages-binding"))
		allow("get", "secrets")
		Expect(refuses(plugin("flush", "pages", "--yes"))).To(ContainSubstring("right to create pods/portforward"))
		kubectl("", "delete", "rolebinding", "editor")
		allow("get", "memcacheds")
		Expect(refuses(plugin("status", "pages"))).To(ContainSubstring("you need the right to list pods"))
	})

	It("does not guess the clients' hash, spaces a flush out, and watches", func() {
		allow("create", "pods/portforward")
		cache, old := ns.NewCache("pages", "{replicas: 2, "+Listed+"}"), chartCache(image)
		keys := fill(old, 100)
		reach(cache)
		Expect(refuses(plugin("import", "pages", "--from", "svc/old"))).To(MatchRegexp("spec.sharding.*--by-position"))
		says(plugin("import", "pages", "--from", "svc/old", "--by-position"))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(100))

		watch := Must(gexec.Start(plugin("status", "pages", "--watch"), GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { watch.Kill() })
		Eventually(watch).Should(gbytes.Say(`(?s)SHARD.*SHARD`))
		Eventually(watch.Interrupt()).Should(gexec.Exit(0))

		flush := Must(gexec.Start(plugin("flush", "pages", "--yes", "--pause", "1h"), GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { flush.Kill() })
		left := func() int { return len(hits(cache.Servers(), keys)) }
		Eventually(left).Should(BeNumerically("<", 100))
		Consistently(left, 2*time.Second).Should(BeNumerically(">", 0))
	})

	switchOver := manual("from-a-chart", "2. Stop the writers, and switch")
	DescribeTable("moves a chart's cache in behind its own Service, as the manual says", func(image string, mostLost int) {
		allow("create", "pods/portforward")
		// The switch itself is kubectl's.
		allow("patch", "services")
		allow("get,list,watch", "statefulsets")
		allow("patch", "statefulsets/scale")
		_, manifest := CodeBlockUnder("docs/from-a-chart.md", "1. Make the new cache")
		script := switchOver.Commands()
		ns.Add(manifest)
		old := chartCache(image)
		keys := fill(old, 5000)
		Eventually(ns.Cache("pages").Get).Should(BeReady())

		By("failing while a writer was missed")
		writer, stop := dial(old[0]), make(chan struct{})
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			for ; writer.Set("counter", "stale") == nil; time.Sleep(time.Millisecond) {
				select {
				case <-stop:
					return
				default:
				}
			}
		}()
		Expect(refuses(shell(script))).To(MatchRegexp(`(?s)old-0 changed during the copy.*taken back`))
		close(stop)
		<-stopped
		Expect(hits(ns.Cache("pages").Servers(), append(keys, "counter"))).To(BeEmpty())

		Expect(writer.Set("counter", "counter")).To(Succeed())
		says(shell(script))
		service := []string{"old." + ns.Name + ".svc:11211"}
		Expect(len(hits(service, append(keys, "counter")))).To(BeNumerically(">=", len(keys)+1-mostLost))
	},
		Entry("from today's memcached", image, 0),
		// Its list of keys can miss a few.
		Entry("from one that is too old for Handover", Label("local", "slow", "too-old"), "memcached:1.6.18", 100),
	)
})
