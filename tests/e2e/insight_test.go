//go:build e2e && linux

package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// reply is what the plugin prints as JSON.
func reply[T any](args ...string) (result T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(says(plugin(append(args, "-o", "json")...))), &result)).To(Succeed())
	return result
}

func keysOfPages(prefix string) []string {
	GinkgoHelper()
	return strings.Fields(says(plugin("keys", "pages", "--prefix", prefix)))
}

// hammer reads any of a million keys from here, and one key for each 99 of those from a pod, until the spec ends.
func hammer(cache Cache, hot string, sender corev1.Pod) {
	GinkgoHelper()
	crowd := dial(cache.Servers()[0])
	address := net.JoinHostPort(Must(Fetch[corev1.Service](ns, cache.Name)()).Spec.ClusterIP, "11211")
	fromPod := Must(dialFrom(strconv.Itoa(Process(sender, "memcached").Pid), address))
	DeferCleanup(fromPod.Close)
	go func() {
		for replies, err := bufio.NewReader(fromPod), error(nil); err == nil; time.Sleep(2 * time.Millisecond) {
			get := []byte("get")
			for range 99 {
				get = fmt.Append(get, " user:", rand.N(1_000_000))
			}
			if _, err = crowd.Ask(string(get)); err == nil {
				_, _ = fmt.Fprintf(fromPod, "get %s\r\n", hot)
				_, err = replies.ReadString('\n')
			}
		}
	}()
}

var _ = Describe("The kubectl plugin", Label("plugin", "insight", "local"), func() {
	BeforeEach(func() {
		allowEditing()
		allow("create", "pods/portforward")
	})

	showTop, showSize := manual("plugin", "Top"), manual("sizing", "Sizing and scaling")
	It("finds a hot key and its pod, and tells a cache's size", func() {
		const hot, shown = "cart\x1b[2J:7", `cart\x1b[2J:7`
		cache, shop := ns.NewCache("pages", "{replicas: 2}"), ns.ReadyCache("shop", "{"+Bare+"}")
		reach(cache)
		Expect(says(plugin("size", "pages"))).To(HavePrefix("The cache has seen too little to tell"))
		Expect(refuses(plugin("top", "shop"))).To(ContainSubstring("needs spec.rollout.strategy: Handover"))
		sender := ns.Name + "/" + onlyPod(shop).Name
		hammer(cache, hot, onlyPod(shop))

		type row struct{ Name, Client string }
		type top struct{ Keys, Prefixes, Clients []row }
		Eventually(func() top { return reply[top]("top", "pages", "--limit", "2") }).MustPassRepeatedly(2).Should(And(
			HaveField("Keys", HaveExactElements(row{shown, sender}, HaveField("Name", HavePrefix("user:")))),
			HaveField("Prefixes", HaveExactElements(HaveField("Name", "user:"), HaveField("Name", `cart\x1b[2J:`))),
			HaveField("Clients", ContainElement(row{Name: sender}))))
		once := says(shell(showTop.Commands()))
		Expect(once).To(And(ContainSubstring(shown), Not(ContainSubstring("\x1b"))))
		live := Must(gexec.Start(shell("exec script -qec 'kubectl memcached top pages' /dev/null"), nil, GinkgoWriter))
		DeferCleanup(func() { live.Kill() })
		Eventually(live).Should(gbytes.Say(`(?s)\x1b\[H.*KEY.*\x1b\[H.*KEY`))

		type size struct {
			Curve               []struct{ MemoryBytes int64 }
			RecommendedReplicas int
			EnoughData          bool
		}
		Eventually(func() size { return reply[size]("size", "pages") }).Should(And(HaveField("EnoughData", true),
			HaveField("Curve", ContainElement(HaveField("MemoryBytes", int64(256<<20)))), HaveField("RecommendedReplicas", 1)))
		plot := says(shell(showSize.Commands()))
		Expect(plot).To(MatchRegexp(`(?s)\n128Mi +2 +0.0% \| +\| now\n.*scale in to replicas: 1`))
		AddReportEntry("output", once+plot, ReportEntryVisibilityFailureOrVerbose)

		told := []string{kubectl("", "get", "-o", "yaml", "mc,events"), operatorLog()}
		for _, pod := range podsOf(cache) {
			told = append(told, kubectl("", "logs", "--all-containers", pod.Name), Must(agentMetrics(pod)()))
		}
		Expect(told).NotTo(ContainElement(MatchRegexp(`2J:7|user:\d`)))
	})

	DescribeTable("lists and flushes a prefix, for one who may read the values", func(spec string) {
		putCertificate(NewAuthority())
		ns.PutSecret("pages-auth", Login("app", "secret"))
		binding := reach(ns.NewCache("pages", "{replicas: 2, "+spec+"}"))
		for i, server := range binding.Servers() {
			session := Must(binding.Open(server))
			for n := i; n < 1200; n += len(binding.Servers()) {
				Expect(session.Set(fmt.Sprint([...]string{"user:", "users", "a-user:"}[n%3], n), "v")).To(Succeed())
			}
			Expect(session.Set("user:\x1b"+server[:7], "v")).To(Succeed())
			Expect(session.Close()).To(Succeed())
		}
		for _, command := range []string{"keys", "top"} {
			Expect(refuses(plugin(command, "pages"))).To(ContainSubstring("right to get secrets/pages-binding"))
		}
		allow("get", "secrets")

		doomed := 400 + len(binding.Servers())
		Expect(keysOfPages("user:")).To(And(HaveLen(doomed), ContainElement(HavePrefix(`user:\x1bpages`))))
		Expect(refuses(plugin("flush", "pages", "--yes", "--prefix", ""))).To(ContainSubstring("--prefix has 0 bytes"))
		Expect(refuses(plugin("flush", "pages", "--prefix", "user:"))).To(ContainSubstring("nothing was flushed"))
		Expect(reply[struct{ Deleted int }]("flush", "pages", "--yes", "--prefix", "user:").Deleted).To(Equal(doomed))
		type list struct{ Keys []struct{ Key string } }
		Expect(reply[list]("keys", "pages", "--prefix", "user:").Keys).To(BeEmpty())
		Expect(reply[list]("keys", "pages", "--prefix", "user").Keys).To(HaveLen(400))
		Expect(keysOfPages("a-user:")).To(HaveLen(400))
	},
		Entry("with a router, TLS and SASL", "router: {replicas: 1}, "+withTLS+", "+withSASL),
		Entry("with a list", Label("slow"), Listed+", "+withText),
		Entry("on a bare cache", Label("slow"), Bare+", "+withText),
	)

	It("imports a cache of ours from another namespace and context", func() {
		home := ns
		cache := ns.NewCache("pages", "{}")
		ns = cluster.NewNamespace()
		kubectl("", "create", "rolebinding", "editor", "--clusterrole", "edit", "--user", "dev")
		ns.PutSecret("pages-auth", Login("app", "secret"))
		other, old := ns.Name, reach(ns.NewCache("pages", "{replicas: 2, "+withSASL+"}"))
		session := Must(old.Open(old.Servers()[0]))
		DeferCleanup(session.Close)
		var keys []string
		for i := range 500 {
			keys = append(keys, fmt.Sprint("old-", i))
			Expect(session.Set(keys[i], keys[i])).To(Succeed())
		}
		ns = home
		reach(cache)

		Expect(refuses(plugin("import", "pages", "--from", "svc/pages"))).To(ContainSubstring("leads to the new cache"))
		says(plugin("import", "pages", "--from", "mc/pages", "--from-namespace", other))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(len(keys)))
		says(plugin("flush", "pages", "--yes"))
		Expect(hits(cache.Servers(), keys)).To(BeEmpty())
		says(shell(`set -e; view() { kubectl config view --minify -o "jsonpath={.contexts[0].context.$1}"; }
			kubectl config set-context old --cluster "$(view cluster)" --user "$(view user)" --namespace "$1"
			kubectl memcached import pages --from svc/pages --from-context old`, other))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(len(keys)))
	})
})
