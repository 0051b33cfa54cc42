package envtest_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const secured = "{" + Bare + ", " + "replicas: 2, tls: {secretName: tls}, auth: {secretName: login}}"

func bindingOf(cache Cache) func() SecretData {
	return func() SecretData { return cache.Binding().Data }
}

// refuseServices lets the namespace have no further one.
func refuseServices() {
	GinkgoHelper()
	ns.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {services: 0}}}")
	quota := Must(Fetch[corev1.ResourceQuota](ns, "full")())
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: quota.Spec.Hard}
	Expect(cluster.Status().Update(ctx, quota)).To(Succeed())
	probe := ns.Object("{apiVersion: v1, kind: Service, metadata: {name: probe}, spec: {clusterIP: None}}")
	Eventually(func() error { return cluster.Create(ctx, probe.DeepCopy(), client.DryRunAll) }).ShouldNot(Succeed())
}

func portsOf(service *corev1.Service) (ports []int32) {
	for _, port := range service.Spec.Ports {
		ports = append(ports, port.Port)
	}
	return ports
}

var _ = Describe("A cache with TLS and a login", func() {
	var (
		running     *operator
		certificate Certificate
	)
	BeforeEach(func() {
		running = startOperator()
		certificate = NewAuthority().Issue(ns, ECDSAKey(), time.Hour)
		ns.PutSecret("tls", certificate.Data())
		ns.PutSecret("login", Login("app", "first-secret"))
	})

	It("warns of a shard that its certificate does not name", func() {
		ns.PutSecret("tls", NewAuthority().IssueFor("pages-0", ns, ECDSAKey(), time.Hour).Data())
		cache := ns.ReadyCache("pages", "{tls: {secretName: tls}, "+Listed+"}")
		incomplete := HaveCondition("CertificateIncomplete", "True")
		Expect(cache.Get()).NotTo(incomplete)

		cache.Change("{replicas: 2}")
		Eventually(cache.Get).Should(And(BeReady(), incomplete))
		Eventually(cache.Events).Should(ContainElement(
			MatchRegexp(`^Warning HostNotNamed: .*Secret tls does not name pages-1\.` + ns.Name + `\.svc, so`)))
		ns.PutSecret("tls", certificate.Data())
		Eventually(cache.Get).ShouldNot(incomplete)
	})

	It("keeps its binding current, restarts nothing, and tells no secret", func() {
		cache := ns.ReadyCache("pages", secured)
		pods := Must(cache.PodUIDs())
		Expect(cache.Binding().Data).To(Equal(SecretData{
			"type": "memcached", "provider": "memcached-operator", "port": "11212",
			"servers": "pages-0." + ns.Name + ".svc:11212,pages-1." + ns.Name + ".svc:11212",
			"tls":     "true", "ca.crt": certificate.Authority.PEM(),
			"auth-protocol": "SASL", "username": "app", "password": "first-secret",
		}))
		Expect(cache.Servers()).To(Equal(cache.Binding().Servers()))

		renewed := NewAuthority().Issue(ns, ECDSAKey(), time.Hour)
		ns.PutSecret("tls", renewed.Data())
		Eventually(bindingOf(cache)).Should(HaveKeyWithValue("ca.crt", renewed.Authority.PEM()))
		ns.PutSecret("login", Login("app", "second-secret"))
		Eventually(bindingOf(cache)).Should(HaveKeyWithValue("password", "second-secret"))
		Expect(cache.PodUIDs()).To(Equal(pods))
		Expect(cache.Events()).NotTo(ContainElement(ContainSubstring("DriftRepaired")))

		By("repairing the binding without quoting it")
		cluster.Edit(&corev1.Secret{ObjectMeta: ns.Meta("pages-binding")}, "{stringData: {password: third-secret}}")
		Eventually(cache.Events).Should(ContainElement(ContainSubstring("data.password")))
		Expect(cache.Binding().Data).To(HaveKeyWithValue("password", "second-secret"))
		Expect(append(Must(cache.Events()), running.log(), Must(running.scrape()))).
			NotTo(ContainElement(MatchRegexp("(first|second|third)-secret")))
	})

	It("starts no pod until its Secrets exist, and then recovers unaided", func() {
		cache := ns.NewCache("pages", "{auth: {secretName: later}}")
		Eventually(cache.Get).Should(BeStalled("SecretMissing", "Secret later does not exist.*spec.auth.secretName"))
		Expect(cache.Images()).To(BeEmpty())

		ns.PutSecret("later", SecretData{"username": "app"})
		Eventually(cache.Get).Should(BeStalled("SecretInvalid", "Secret later, of spec.auth: the key password is missing"))
		ns.PutSecret("later", Login("app", "secret"))
		Eventually(cache.Get).Should(BeReady())
	})

	It("keeps its pods and the last good binding while a Secret is spoilt", func() {
		cache := ns.ReadyCache("pages", secured)
		pods, binding := Must(cache.PodUIDs()), cache.Binding().Data
		stalls := func(reason, message string) {
			GinkgoHelper()
			Eventually(cache.Get).Should(BeStalled(reason, message))
			Expect(cache.Binding().Data).To(Equal(binding))
		}

		ns.PutSecret("login", Login("app", "echoed\n"))
		stalls("SecretInvalid", "password ends with a line break")
		cluster.Remove(&corev1.Secret{ObjectMeta: ns.Meta("login")})
		stalls("SecretMissing", "Secret login")
		ns.PutSecret("tls", NewAuthority().Issue(ns, ECDSAKey(), -time.Minute).Data())
		stalls("SecretInvalid", "Secret tls, of spec.tls: tls.crt expired")

		ns.PutSecret("tls", certificate.Data())
		ns.PutSecret("login", Login("app", "first-secret"))
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("tells clients of the new way in only once every shard has it", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, rollout: {strategy: Replace, pauseSeconds: 3600}}")
		plain := cache.Binding().Data

		cache.Change(secured)
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 1 of 2"))
		Expect(cache.Binding().Data).To(Equal(plain))
		Expect(cache.Service(0)()).To(WithTransform(portsOf, HaveExactElements(int32(11211), int32(11212))))

		cache.Change("{rollout: {pauseSeconds: 0}}")
		Eventually(cache.Get).Should(BeReady())
		Eventually(bindingOf(cache)).Should(And(HaveKeyWithValue("port", "11212"), HaveKey("password")))
		Expect(cache.Service(0)()).To(WithTransform(portsOf, HaveExactElements(int32(11212))))

		cache.Change("{tls: null, auth: null}")
		Eventually(bindingOf(cache)).Should(Equal(plain))
		Eventually(cache.Pods).Should(HaveEach(HaveField("Spec.InitContainers", BeEmpty())))
	})

	It("passes on a new password while a shard's Service is refused", func() {
		cache := ns.ReadyCache("pages", secured)
		servers := cache.Binding().Servers()
		refuseServices()
		cache.Change("{replicas: 3}")
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "Service pages-2"))
		ns.PutSecret("login", Login("app", "second-secret"))
		Eventually(bindingOf(cache)).Should(HaveKeyWithValue("password", "second-secret"))
		Expect(cache.Binding().Servers()).To(Equal(servers))
	})

	It("says that it is still open when it cannot be secured, and adds no open shard", func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+Bare+"}")
		cache.Change("{auth: {secretName: logn}}")
		Eventually(cache.Get).Should(BeStalled("SecretMissing", "as open as they were"))

		cache.Change("{auth: {secretName: login}, image: '" + MissingImage + "'}")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", ""))
		cache.Change("{replicas: 3}")
		Eventually(cache.Images).Should(HaveExactElements(MissingImage, defaultImage, MissingImage))
	})

	It("costs no write at rest, after a restart either", func() {
		ns.ReadyCache("pages", "{tls: {secretName: tls}, auth: {secretName: login}, access: {from: [{podSelector: {}}]}}")
		running.stop()
		since := time.Now()
		startOperator("--resync-period=1s").awaitReconciles(2)
		Expect(audit.Writes(ns.Name, since)).To(BeEmpty())
	})
})

var _ = Describe("A cache with spec.access", func() {
	const shop = "{access: {from: [{podSelector: {matchLabels: {app: shop}}}]}}"
	var policy func() (*networkingv1.NetworkPolicy, error)
	BeforeEach(func() {
		startOperator()
		policy = Fetch[networkingv1.NetworkPolicy](ns, "pages")
	})

	It("gains, repairs and loses its NetworkPolicy with no restart", func() {
		cache := ns.ReadyCache("pages", "{}")
		pods := Must(cache.PodUIDs())
		Expect(Gone(policy)()).To(BeTrue())

		cache.Change(shop)
		Eventually(policy).Should(HaveField("Spec.Ingress",
			ContainElement(HaveField("From", ConsistOf(HaveField("PodSelector.MatchLabels", HaveKey("app")))))))
		Expect(cache.Events()).NotTo(ContainElement(ContainSubstring("DriftRepaired")))
		rules := Must(policy()).Spec.Ingress
		cluster.Edit(Must(policy()), "{spec: {ingress: [{}]}}")
		Eventually(policy).Should(HaveField("Spec.Ingress", Equal(rules)))

		cache.Change("{access: null}")
		Eventually(Gone(policy)).Should(BeTrue())
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("starts no shard while the policy is refused", func() {
		cache := ns.NewCache("pages", "{access: {from: [{ipBlock: {cidr: 10.0.0.0}}]}}")
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "NetworkPolicy pages.*cidr"))
		Expect(cache.Images()).To(BeEmpty())
		cache.Change(shop)
		Eventually(cache.Get).Should(BeReady())
	})

	It("admits its namespace only while no other policy isolates its pods", func() {
		ns.ReadyCache("pages", "{"+Bare+"}")
		byDefault := Fetch[networkingv1.NetworkPolicy](ns, "pages-default")
		Expect(byDefault()).To(HaveField("Spec.Ingress", HaveLen(1)))
		theirs := ns.Add(
			"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}}}")
		Eventually(byDefault).Should(HaveField("Spec.Ingress", BeEmpty()))
		cluster.Remove(theirs)
		Eventually(byDefault).Should(HaveField("Spec.Ingress", HaveLen(1)))
	})

	It("leaves someone else's policy of that name alone", func() {
		theirs := ns.Add(
			"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: pages}, spec: {podSelector: {}}}")
		cache := ns.ReadyCache("pages", "{}")
		cache.Change(shop)
		Eventually(cache.Get).Should(BeStalled("NameConflict", "NetworkPolicy pages"))
		Expect(policy()).To(HaveField("ResourceVersion", theirs.GetResourceVersion()))
	})
})
