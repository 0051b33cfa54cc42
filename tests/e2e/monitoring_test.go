//go:build e2e

package e2e_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"golang.org/x/sync/errgroup"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// keepBusy loads each shard through a connection that stays open, and through new ones, which try the
// binding's password and then the next. It returns a function that stops, and fails if any request did.
func keepBusy(binding Binding, nextPassword string) func() {
	GinkgoHelper()
	running, cancel := context.WithCancel(ctx)
	var clients errgroup.Group
	repeat := func(pause time.Duration, request func(i int) error) {
		clients.Go(func() (err error) {
			i := 0
			for pace := time.Tick(pause); running.Err() == nil && err == nil; <-pace {
				i++
				err = request(i)
			}
			GinkgoWriter.Println("rounds of load:", i)
			return err
		})
	}
	for _, server := range binding.Servers() {
		session := Must(binding.Open(server))
		DeferCleanup(session.Close)
		repeat(2*time.Millisecond, func(i int) error { return session.Echo("busy", fmt.Sprint(i)) })

		shard := binding.With("servers", server)
		repeat(50*time.Millisecond, func(int) error {
			if err := shard.Try(); !errors.Is(err, ErrRefused) {
				return err
			}
			return shard.With("password", nextPassword).Try()
		})
	}
	stop := sync.OnceFunc(func() {
		cancel()
		Expect(clients.Wait()).To(Succeed())
	})
	DeferCleanup(stop)
	return stop
}

type panel struct {
	Title   string
	Targets []struct{ Expr string }
}

type grafanaDashboard struct {
	Panels     []panel
	Templating struct {
		List []struct{ Type, Query string }
	}
}

// dashboardOf a cache is filled in as Grafana would.
func dashboardOf(cache string) (dashboard grafanaDashboard) {
	GinkgoHelper()
	text := strings.NewReplacer("$cache", cache, "$__rate_interval", "1m").
		Replace(ReadFile("config/grafana/memcached.json"))
	Expect(json.Unmarshal([]byte(text), &dashboard)).To(Succeed())
	return dashboard
}

// lastQuery is that of the panel's last line.
func (d grafanaDashboard) lastQuery(title string) string {
	GinkgoHelper()
	var found panel
	Expect(d.Panels).To(ContainElement(HaveField("Title", title), &found))
	return found.Targets[len(found.Targets)-1].Expr
}

// dashboardQueries returns those of the panels and of the variables.
func dashboardQueries() (queries []string) {
	GinkgoHelper()
	dashboard := dashboardOf("pages")
	for _, panel := range dashboard.Panels {
		Expect(panel.Targets).NotTo(BeEmpty())
		for _, target := range panel.Targets {
			if regexp.MustCompile("memcached_(router_|agent_(copies|handover|predicted|recommended))").MatchString(target.Expr) {
				target.Expr = strings.ReplaceAll(target.Expr, `"pages"`, `"carts"`)
			}
			queries = append(queries, target.Expr)
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((.*)}, (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, labelValues.ReplaceAllString(variable.Query, `$1, $2!=""}`))
		}
	}
	return queries
}

var _ = Describe("With TLS, a login and monitoring", Label("security", "monitoring", "local"), Ordered, func() {
	const (
		shards = 2
		pages  = `{namespace="$namespace", cache="pages"}`
	)
	var (
		home        Namespace
		cache       Cache
		authority   Authority
		server      prometheus
		credentials []string
	)
	// rotate gives the cache credentials that could turn up nowhere by chance.
	rotate := func(password string, lifetime time.Duration) Certificate {
		certificate := authority.Issue(ns, ECDSAKey(), lifetime)
		ns.PutSecret("pages-tls", certificate.Data())
		ns.PutSecret("pages-auth", Login(credentials[0], password))
		credentials = append(credentials, password, strings.Split(certificate.Data()["tls.key"], "\n")[2])
		return certificate
	}
	pending := func(alert, cache string) func() ([]float64, error) {
		return server.values(fmt.Sprintf(`ALERTS{namespace="$namespace", alertname=%q, cache=%q}`, alert, cache))
	}

	addMonitoring := manual("monitoring", "Monitoring")
	BeforeAll(func() {
		ns = cluster.NewNamespace()
		home, authority, credentials = ns, NewAuthority(), []string{rand.Text()}
		rotate(rand.Text(), 3*24*time.Hour)
		cache = ns.NewCache("pages", fmt.Sprintf(`{replicas: %d, %s, %s, %s, access: {from: [{podSelector: {}}]},
			monitoring: {enabled: true, labels: {release: prometheus}}}`, shards, Bare, withTLS, withSASL))
		ns.NewCache("plain", "{maxConnections: 50, monitoring: {enabled: true}}")
		ns.ReadyCache("carts", `{router: {replicas: 1}, storage: {size: 1Gi}, maxConnections: 50,
			monitoring: {enabled: true}}`)
		reach(cache)

		By("installing prometheus-operator's kinds only now")
		for _, kind := range []string{"PodMonitor", "ServiceMonitor", "PrometheusRule"} {
			cluster.InstallMonitoringKind(kind)
		}
		follow(Root, addMonitoring.Commands(), "--namespace monitoring", "")
		Expect(kubectl("", "get", "configmaps", "-l", "grafana_dashboard")).To(ContainSubstring("memcached-dashboard"))
		DeferCleanup(func() {
			kubectl("", "delete", "--ignore-not-found", "-n", OperatorNamespace, "-k", Root+"/config/prometheus")
		})
		Eventually(Fetch[monitoringv1.PodMonitor](ns, "pages")).
			Should(HaveField("Labels", HaveKeyWithValue("release", "prometheus")))
		jobs := []string{
			serviceJob(readStrictly[monitoringv1.ServiceMonitor](OperatorNamespace, "servicemonitor/memcached-operator")),
		}
		for _, name := range []string{"pages", "plain", "carts", "carts-router"} {
			Eventually(Fetch[monitoringv1.PodMonitor](ns, name)).ShouldNot(BeNil())
			jobs = append(jobs, podJob(readStrictly[monitoringv1.PodMonitor](ns.Name, "podmonitor/"+name)))
		}
		server = startPrometheus(
			readStrictly[monitoringv1.PrometheusRule](OperatorNamespace, "prometheusrule/memcached-operator"), jobs...)
	})
	BeforeEach(func() { ns = home })

	It("the pods pass the restricted level, with no warning", func() {
		Expect(kubectl("", "label", "namespace", ns.Name, "--overwrite", "--dry-run=server",
			"pod-security.kubernetes.io/enforce-version=v1.30")).NotTo(ContainSubstring("Warning"))
		Expect(operatorLog()).NotTo(ContainSubstring("PodSecurity"))
	})

	It("Prometheus scrapes each shard, and the operator", func() {
		for shard := range shards {
			Eventually(server.values(fmt.Sprintf(`memcached_up{namespace="$namespace", cache="pages", shard="%d"}`, shard))).
				Should(ConsistOf(1.0))
		}
		Eventually(server.values("memcached_operator_cache_unready_shards" + pages)).Should(ConsistOf(0.0))
		Eventually(server.values(`ALERTS` + pages)).Should(HaveLen(1))
		Expect(pending("MemcachedCertificateExpiring", "pages")()).To(HaveLen(1))
	})

	It("the certificate and the password are replaced under load, with no restart and no key lost", func() {
		old, pods, password := cache.Binding(), Must(cache.Pods()), rand.Text()
		Expect(old.Fill(1000)).To(Succeed())
		stop, began := keepBusy(old, password), time.Now()

		renewed := rotate(password, season)
		Eventually(servedSerials(old)).Should(HaveEach(renewed.Serial()))
		Eventually(func() error { return cache.Binding().Try() }).Should(Succeed())
		Eventually(server.values("memcached_agent_reloads_total" + pages)).Should(And(HaveLen(2*shards), HaveEach(1.0)))
		stop()

		for _, shard := range old.Servers() {
			Expect(old.With("servers", shard).Try()).To(MatchError(ErrRefused))
		}
		Expect(cache.Binding().Check(1000)).To(Succeed())
		expectUndisturbed(cache, pods...)
		Expect(server.values(fmt.Sprintf("min_over_time(memcached_up%s[%dms])", pages, time.Since(began).Milliseconds()))()).
			To(And(HaveLen(shards), HaveEach(1.0)))
		Eventually(server.values("memcached_agent_certificate_expiry_timestamp_seconds" + pages)).
			Should(HaveEach(BeEquivalentTo(renewed.Leaf.NotAfter.Unix())))
		Eventually(server.values("ALERTS" + pages)).Should(BeEmpty())
	})

	It("real faults set off their alerts", func() {
		credentials = append(credentials, rand.Text())
		ns.PutSecret("pages-auth", Login(credentials[0], credentials[len(credentials)-1]+"\n"))
		ns.NewCache("homeless", "{podTemplate: {nodeSelector: {rack: none}}}")
		Kill(onlyPod(ns.ReadyCache("crashed", "{}")), "memcached")
		Eventually(pending("MemcachedShardLostItsContents", "crashed")).Should(HaveLen(1))
		Eventually(pending("MemcachedShardsUnready", "homeless")).Should(HaveLen(1))
		Eventually(pending("MemcachedStalled", "pages")).Should(HaveLen(1))
		Eventually(pending("MemcachedSecretRefused", "pages")).Should(HaveLen(1))
	})

	It("each query of the dashboard has data", func() {
		keepBusy(ns.Cache("carts").Binding(), "")
		Eventually(server.values(`memcached_agent_predicted_hit_ratio{namespace="$namespace", cache!="plain"}`)).
			Should(HaveLen(5))
		queries := dashboardQueries()
		Expect(len(queries)).To(BeNumerically(">", 15))
		for _, query := range queries {
			Eventually(server.values(query)).WithTimeout(10*time.Second).
				Should(And(Not(BeEmpty()), HaveEach(BeNumerically(">=", 0))), query)
		}
		kubectl("", "apply", "-k", Root+"/config/grafana")
	})

	DescribeTable("80 connections where 50 are taken show on the dashboard, and set off an alert", func(name string) {
		binding, dashboard := reach(ns.Cache(name)), dashboardOf(name)
		refused := server.values(fmt.Sprintf(
			`sum(memcached_router_refused_connections_total{namespace="$namespace", cache=%q})`, name))
		Eventually(refused).Should(ConsistOf(0.0))
		for range 80 {
			DeferCleanup(Must(binding.Open(binding.Servers()[0])).Close)
		}
		Eventually(refused).Should(ConsistOf(30.0))
		Eventually(server.values(dashboard.lastQuery("Connections in use"))).Should(ContainElement(1.0))
		Eventually(server.values(dashboard.lastQuery("Connections opened and refused"))).
			Should(ConsistOf(BeNumerically(">", 0)))
		Eventually(pending("MemcachedRouterConnectionsNearLimit", name)).Should(HaveLen(1))
	},
		Entry("by default", "plain"),
		Entry("with a router", "carts"),
	)

	It("each metric that the alerts or the manual name exists", func() {
		text := ReadFile("config/prometheus/alerts.yaml") + ReadFile("docs/flags-and-metrics.md")
		names := regexp.MustCompile("[ (`](memcached_\\w+)").FindAllStringSubmatch(text, -1)
		Expect(names).NotTo(BeEmpty())
		for _, name := range names {
			Eventually(server.values(name[1])).WithTimeout(10*time.Second).ShouldNot(BeEmpty(), name[1])
		}
	})

	It("no credential is in an object, an Event, a log or a metric", func() {
		places := map[string]string{
			"objects":            kubectl("", "get", "-o", "yaml", "mc,pods,deployments,controllerrevisions,podmonitors,events"),
			"the operator's log": operatorLog(),
			"Prometheus":         fmt.Sprint(server.Series(ctx, []string{`{job!=""}`}, time.Time{}, time.Time{})),
		}
		Expect(places).To(HaveKeyWithValue("Prometheus", ContainSubstring("memcached_operator_cache_stalled")))
		for _, pod := range Must(cache.Pods()) {
			places["the log of "+pod.Name] = kubectl("", "logs", "--all-containers", pod.Name)
			places["the metrics of "+pod.Name] = Must(agentMetrics(pod)())
		}
		for place, text := range places {
			for _, credential := range credentials {
				// A group of three bytes has the same base64 whatever follows it.
				for _, form := range []string{credential, base64.StdEncoding.EncodeToString([]byte(credential[:24]))} {
					Expect(strings.Contains(text, form)).To(BeFalse(), "%s is in %s", form, place)
				}
			}
		}
	})

	It("a shard whose agent is dead counts as down", func() {
		pod := Must(cache.Pods())[1]
		agent := ns.Container(pod.Name, "agent")
		Kill(pod, "agent")
		Eventually(agent).Should(And(HaveField("RestartCount", BeEquivalentTo(1)), HaveField("Ready", true)))

		By("restarting on the last good password, since the Secret is still broken")
		Eventually(cache.Binding().Check).WithArguments(1000).Should(Succeed())
		Kill(pod, "agent")
		Eventually(server.values(`ALERTS{namespace="$namespace", alertname="MemcachedShardDown", shard="1"}`)).
			Should(HaveLen(1))
	})
})
