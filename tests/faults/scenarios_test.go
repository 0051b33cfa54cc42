//go:build chaos

package faults_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// scenario is something that a user does. It calls strike when its starting point stands, and returns when the
// result is right.
type scenario struct {
	name string
	// writes is the fewest that it takes.
	writes int
	play   func(r *run, strike func())
}

// under plays the scenario with a fault, and judges the run.
func (s scenario) under(strike func(*run)) *run {
	GinkgoHelper()
	r := newRun()
	r.writes = s.writes
	s.play(r, func() { strike(r) })
	r.judge()
	return r
}

var scenarios = []scenario{
	create, rollout, bareRollout, stoppedRollout, conversion, scaleUp, scaleDown, repair, demoCreate, demoDelete,
}

var create = scenario{"a create", 11, func(r *run, strike func()) {
	const spec = "{replicas: 3}"
	want := r.freshInstall(spec)
	strike()
	r.cache.Namespace.NewCache(r.cache.Name, spec)
	r.expectReady(want)
	r.expectRestarts(0)
}}

var (
	rollout     = restarting("a rollout", "{replicas: 3}", "{replicas: 3, image: 'memcached:newer', port: 11311}")
	bareRollout = restarting("a bare rollout", "{replicas: 2, "+Bare+"}", "{replicas: 2, "+Bare+", threads: 2}")
	conversion  = restarting("a conversion", "{replicas: 2, "+Listed+"}", "{replicas: 2, sharding: Server}")
)

// restarting is a change that replaces each shard's pod once.
func restarting(name, from, to string) scenario {
	return scenario{name, 10, func(r *run, strike func()) {
		want := r.freshInstall(to)
		r.cache.Namespace.ReadyCache(r.cache.Name, from)
		strike()
		r.cache.Change(to)
		r.expectReady(want)
		r.expectRestarts(1)
	}}
}

var stoppedRollout = scenario{"a rollout that stops, and then starts empty", 11, func(r *run, strike func()) {
	const spec = "{replicas: 2, podTemplate: {labels: {" + cannotTakeLabel + ": 'yes'}}}"
	want := r.freshInstall(spec)
	r.cache.Namespace.ReadyCache(r.cache.Name, "{replicas: 2}")
	pods := Must(r.cache.PodUIDs())
	strike()
	r.cache.Change(spec)
	eventually(r, r.cache.Get).Should(BeStalled("HandoverFailed", "pages-0.*WrongKey"))
	Expect(r.cache.PodUIDs()).To(And(HaveLen(3), ContainElements(pods)))

	r.cache.Change("{rollout: {onFailure: StartEmpty}}")
	r.expectReady(want)
	r.expectRestarts(1)
	Expect(Must(r.cache.Get()).Status.Shards).To(HaveEach(HaveField("LastMove.Result", cachev1.MoveEmpty)))
}}

var scaleUp = scenario{"a scale-up", 5, func(r *run, strike func()) {
	const spec = "{replicas: 2}"
	want := r.freshInstall(spec)
	r.cache.Namespace.ReadyCache(r.cache.Name, "{replicas: 1}")
	strike()
	r.cache.Change(spec)
	r.expectReady(want)
	r.expectRestarts(0)
}}

var scaleDown = scenario{"a scale-down", 7, func(r *run, strike func()) {
	const spec = "{replicas: 1}"
	want := r.freshInstall(spec)
	r.cache.Namespace.ReadyCache(r.cache.Name, "{replicas: 3}")
	kept := Must(r.cache.PodUIDs())[0]
	strike()
	r.cache.Change(spec)
	r.expectReady(want)
	eventually(r, r.cache.PodUIDs).Should(HaveExactElements(kept))
}}

var repair = scenario{"a repair", 3, func(r *run, strike func()) {
	const spec = "{replicas: 1}"
	ns, want := r.cache.Namespace, r.freshInstall(spec)
	ns.ReadyCache(r.cache.Name, spec)
	strike()
	ns.Remove(&corev1.Secret{ObjectMeta: ns.Meta("pages-binding")})
	ns.Edit(&policyv1.PodDisruptionBudget{ObjectMeta: ns.Meta("pages")}, "{metadata: {labels: null}}")
	ns.Edit(&corev1.Service{ObjectMeta: ns.Meta("pages-0")}, "[{op: add, path: /spec/ports/0/port, value: 9999}]")
	r.expectReady(want)
	r.expectRestarts(0)
}}

var demoCreate = scenario{"a cross-namespace create", 9, func(r *run, strike func()) {
	// Its NetworkPolicy admits the Demo's namespace too.
	const own = `{"podSelector":{}}`
	want := strings.Replace(r.freshInstall("{replicas: 1}"), own,
		own+`,{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"`+r.demo.Namespace.Name+`"}}}`, 1)
	r.cache.Namespace.AllowDemosFrom(r.demo.Namespace.Name)
	strike()
	r.demo.Namespace.NewDemoIn(r.cache, r.demo.Name, "")
	eventually(r, r.demo.Get).Should(And(BeReady(), HaveField("Finalizers", HaveLen(1))))
	r.expectReady(want)
}}

var demoDelete = scenario{"a cross-namespace delete", 2, func(r *run, strike func()) {
	r.cache.Namespace.AllowDemosFrom(r.demo.Namespace.Name)
	Eventually(r.demo.Namespace.NewDemoIn(r.cache, r.demo.Name, "").Get).Should(BeReady())
	strike()
	cluster.Remove(r.demo.Object())
	eventually(r, func() (bool, error) { return Gone(r.demo.Get)(), nil }).Should(BeTrue())
	Expect(Gone(r.cache.Get)()).To(BeTrue())
	r.expectObjects("{}")
}}

// expectRestarts checks that no shard's Deployment was changed more or less often than needed.
func (r *run) expectRestarts(each int) {
	GinkgoHelper()
	Expect(items(&appsv1.DeploymentList{},
		client.InNamespace(r.cache.Namespace.Name), client.MatchingLabels{cachev1.NameLabel: r.cache.Name},
	)).To(HaveEach(HaveField("GetGeneration()", BeEquivalentTo(1+each))))
}
