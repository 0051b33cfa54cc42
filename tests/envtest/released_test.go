package envtest_test

import (
	"encoding/json"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/released"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const routedSpec = "{replicas: 2, rollout: {strategy: Handover}, router: {}}"

// backup is the objects of the routed cache pages, as a backup tool keeps them.
type backup struct {
	key      *corev1.Secret
	layout   *corev1.ConfigMap
	revision *appsv1.ControllerRevision
	// deployments are the shards', and then the routers'.
	deployments []*appsv1.Deployment
}

func backUp(from Namespace) (b backup) {
	GinkgoHelper()
	for _, name := range []string{"pages-0", "pages-1", "pages-router"} {
		b.deployments = append(b.deployments, Must(Fetch[appsv1.Deployment](from, name)()))
	}
	b.key = Must(Fetch[corev1.Secret](from, "pages-handover")())
	b.layout = Must(Fetch[corev1.ConfigMap](from, "pages-layout")())
	b.revision = Must(Fetch[appsv1.ControllerRevision](from, b.deployments[0].Annotations["cache.example.com/revision"])())
	return b
}

// asReleased gives the objects what tells those of v0.2.0 from today's.
func (b backup) asReleased() backup {
	GinkgoHelper()
	age := func(template *corev1.PodTemplateSpec) {
		template.Spec.Containers[0].Args[0] = "--handover-domain=" + b.key.Namespace + ".svc"
		template.Annotations["cache.example.com/template"] += "-released"
		template.Annotations[released.ReportsAnnotation] = "true"
	}
	var record struct {
		Template corev1.PodTemplateSpec `json:"template"`
		Router   corev1.PodTemplateSpec `json:"router"`
		Entry    json.RawMessage        `json:"entry"`
	}
	Expect(json.Unmarshal(b.revision.Data.Raw, &record)).To(Succeed())
	age(&record.Template)
	age(&record.Router)
	var sorted map[string]any // as an apply stores it
	Expect(json.Unmarshal(Must(json.Marshal(record)), &sorted)).To(Succeed())
	b.revision.Data.Raw = Must(json.Marshal(sorted))
	for _, deployment := range b.deployments {
		age(&deployment.Spec.Template)
	}
	delete(b.key.Data, "cache")
	return b
}

func (b backup) restore(into Namespace) {
	GinkgoHelper()
	for _, object := range []client.Object{b.key, b.layout, b.revision} {
		restore(into, object)
	}
	for _, deployment := range b.deployments {
		restore(into, deployment)
	}
}

// restore leaves an object that exists as it is.
func restore(into Namespace, object client.Object) {
	GinkgoHelper()
	object = object.DeepCopyObject().(client.Object)
	object.SetNamespace(into.Name)
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetOwnerReferences(nil)
	object.SetManagedFields(nil)
	Expect(client.IgnoreAlreadyExists(cluster.Create(ctx, object))).To(Succeed())
}

// agentsIn has the first argument of each pod in a namespace.
func agentsIn(namespace Namespace) func() ([]string, error) {
	return func() (agents []string, _ error) {
		var pods corev1.PodList
		err := cluster.List(ctx, &pods, client.InNamespace(namespace.Name))
		for _, pod := range pods.Items {
			agents = append(agents, pod.Spec.Containers[0].Args[0])
		}
		return agents, err
	}
}

// protect has an admission policy refuse the deletion of a Deployment.
func protect(in Namespace, deployment string) (allow func()) {
	GinkgoHelper()
	const header = "{apiVersion: admissionregistration.k8s.io/v1, metadata: {name: %[1]s}, kind: ValidatingAdmissionPolicy"
	in.Add(fmt.Sprintf(header+`, spec: {
		matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments],
			operations: [DELETE]}]},
		validations: [{expression: "request.namespace != '%[1]s' || request.name != '%[2]s'"}]}}`, in.Name, deployment))
	binding := in.Object(fmt.Sprintf(header+"Binding, spec: {policyName: %[1]s, validationActions: [Deny]}}", in.Name))
	Expect(cluster.Create(ctx, binding)).To(Succeed())
	protected := Must(Fetch[appsv1.Deployment](in, deployment)())
	Eventually(func() error { return cluster.Delete(ctx, protected, client.DryRunAll) }).ShouldNot(Succeed())
	return func() { cluster.Remove(binding) }
}

var todaysAgents = ConsistOf("shard", "shard", "router")

var _ = Describe("A cache that is restored into another namespace", func() {
	var (
		running *operator
		saved   backup
		staging Namespace
	)
	BeforeEach(func() {
		running, staging = startOperator(), newNamespace()
		ns.ReadyCache("pages", routedSpec)
		saved = backUp(ns)
		moving := `{"epoch":7,"step":"Begun","from":3,"to":2,"since":1}`
		saved.layout.Data["layout"], saved.revision.Annotations["cache.example.com/layout"] = moving, moving
		saved.key.Data["fenced"] = []byte(`[{"uid":"lost"}]`)
	})
	startsAfresh := func() {
		GinkgoHelper()
		Eventually(staging.Cache("pages").Get).Should(BeReady())
		Eventually(agentsIn(staging)).Should(todaysAgents)
		now := backUp(staging)
		Expect(now.key.Data).To(And(HaveLen(2), HaveKeyWithValue("cache", BeEquivalentTo(staging.Name+"/pages")),
			HaveKeyWithValue("key", Not(Equal(saved.key.Data["key"])))))
		Expect(now.layout.Data["layout"]).To(ContainSubstring(`"step":"Done","from":2,"to":2`))
		Expect(backUp(ns).key.Data["key"]).To(Equal(saved.key.Data["key"]))
	}

	It("gets a key of its own, and keeps no pod that has had the original's", func() {
		saved.restore(staging)
		Eventually(agentsIn(staging)).Should(todaysAgents)
		first := Must(staging.Cache("pages").PodUIDs())
		cache := staging.NewCache("pages", routedSpec)
		startsAfresh()
		Expect(cache.PodUIDs()).NotTo(ContainElement(BeElementOf(first)))
		Eventually(cache.Events).Should(ContainElement(ContainSubstring("restored from another cache")))
	})

	It("has a release's pods refused while no operator runs, and nowhere else", Label("schema"), func() {
		running.stop()
		guardWithPolicies()
		create := func(in Namespace, template corev1.PodTemplateSpec) error {
			pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
			pod.Namespace, pod.Name = in.Name, "restored"
			return cluster.Create(ctx, pod, client.DryRunAll)
		}
		today := *saved.deployments[0].Spec.Template.DeepCopy()
		old := saved.asReleased().deployments
		for _, deployment := range old {
			Eventually(create).WithArguments(staging, deployment.Spec.Template).
				Should(MatchError(ContainSubstring("belongs to a cache in another namespace")))
			Expect(create(ns, deployment.Spec.Template)).To(Succeed())
		}
		Expect(create(staging, today)).To(Succeed())
	})

	It("gets today's pods in place of a release's", func() {
		running.stop()
		saved.asReleased().restore(staging)
		staging.NewCache("pages", routedSpec)
		startOperator()
		startsAfresh()
	})

	It("has a release's pods ended before its Memcached has come", func() {
		saved.asReleased().restore(staging)
		for _, deployment := range saved.deployments {
			Eventually(Gone(Fetch[appsv1.Deployment](staging, deployment.Name))).Should(BeTrue())
		}
		Eventually(agentsIn(staging)).Should(BeEmpty())
		staging.NewCache("pages", routedSpec)
		startsAfresh()
	})

	It("has a release's pods ended, and says so, when a policy protects one of its Deployments", func() {
		running.stop()
		saved.asReleased().restore(staging)
		allow := protect(staging, "pages-0")
		cache := staging.NewCache("pages", routedSpec)
		startOperator()
		Eventually(cache.Get).Should(BeStalled("ObjectRejected", "Deployment pages-0"))
		Expect(Gone(Fetch[appsv1.Deployment](staging, "pages-1"))()).To(BeTrue())
		allow()
		startsAfresh()
	})

	It("has a release's pods ended that come after its Memcached, and keeps its own", func() {
		cache := staging.ReadyCache("pages", routedSpec)
		own, template := Must(cache.PodUIDs()), saved.asReleased().deployments[0].Spec.Template
		template.Name = "restored"
		restore(staging, &appsv1.ReplicaSet{ObjectMeta: template.ObjectMeta, Spec: appsv1.ReplicaSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
		}})
		restore(staging, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
		Eventually(Gone(Fetch[appsv1.ReplicaSet](staging, "restored"))).Should(BeTrue())
		startsAfresh()
		Expect(cache.PodUIDs()).To(Equal(own))
	})
})

var _ = Describe("A cache with the pods of an earlier release", func() {
	var (
		cache     Cache
		old       string
		oldAgents OmegaMatcher
	)
	BeforeEach(func() {
		running := startOperator()
		cache, old = ns.ReadyCache("pages", routedSpec), "--handover-domain="+ns.Name+".svc"
		running.stop()
		saved := backUp(ns).asReleased()
		for _, object := range []client.Object{saved.key, saved.deployments[0], saved.deployments[1], saved.deployments[2]} {
			Expect(cluster.Update(ctx, object)).To(Succeed())
		}
		cluster.Remove(saved.revision)
		restore(ns, saved.revision)
		oldAgents = ConsistOf(old, old, old)
		Eventually(agentsIn(ns)).Should(oldAgents)
		pods := Must(cache.PodUIDs())

		By("keeping its key and its pods through the upgrade")
		startOperator()
		Eventually(Fetch[corev1.Secret](ns, "pages-handover")).Should(HaveField("Data",
			And(HaveKey("cache"), HaveKeyWithValue("key", saved.key.Data["key"]))))
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("keeps them through a revert, if no new pod has started", func() {
		pods := Must(cache.PodUIDs())
		cache.Change("{image: '" + MissingImage + "'}")
		Eventually(agentsIn(ns)).Should(ContainElement("shard"))
		cache.Change("{image: null}")
		Eventually(cache.Get).Should(BeReady())
		Expect(agentsIn(ns)()).To(oldAgents)
		Expect(cache.PodUIDs()).To(Equal(pods))
	})

	It("grows before its shards shrink", func() {
		cache.Change("{memory: 32Mi, replicas: 3, rollout: {pauseSeconds: 3600}}")
		Eventually(agentsIn(ns)).Should(ConsistOf("shard", old, old, old))
		Consistently(agentsIn(ns), time.Second).Should(ConsistOf("shard", old, old, old))
	})

	It("says that its routers are failing, while they wait for the shards", func() {
		cache.Change("{threads: 2, rollout: {pauseSeconds: 3600}}")
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 1 of 2"))
		var routers corev1.PodList
		Expect(cluster.List(ctx, &routers, client.InNamespace(ns.Name), client.HasLabels{cachev1.RouterLabel})).To(Succeed())
		router := &routers.Items[0]
		router.Status = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			Name: "router", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}},
		}}}
		Expect(cluster.Status().Update(ctx, router)).To(Succeed())
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", "The routers, which stay as they are until"))
	})

	It("stays ready if it was paused before the upgrade", func() {
		cache.Annotate(cachev1.PausedAnnotation, "true")
		Eventually(cache.Get).Should(HaveState("READY Paused"))
		key := Must(Fetch[corev1.Secret](ns, "pages-handover")())
		delete(key.Data, "cache")
		Expect(cluster.Update(ctx, key)).To(Succeed())
		Consistently(cache.Get, time.Second).Should(HaveState("READY Paused"))
	})

	It("gives no shard an older agent, and does not change its routers before the last shard", func() {
		cache.Change("{threads: 2, rollout: {pauseSeconds: 3600}}")
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 1 of 2"))
		Expect(agentsIn(ns)()).To(ConsistOf("shard", old, old))

		cache.Change("{threads: 4}")
		Eventually(cache.Get).Should(HaveState("PENDING RollingOut: 0 of 2"))
		Consistently(agentsIn(ns), time.Second).Should(ConsistOf("shard", old, old))

		cache.Change("{rollout: {pauseSeconds: 0}}")
		Eventually(agentsIn(ns)).Should(todaysAgents)
		Eventually(cache.Get).Should(BeReady())
		Expect(cache.Pods()).To(HaveEach(
			HaveField("Spec.InitContainers", ConsistOf(HaveField("Args", ContainElement("--threads=4"))))))
	})
})
