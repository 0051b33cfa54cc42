//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	scorecardv1 "github.com/operator-framework/api/pkg/apis/scorecard/v1alpha3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const scorecardNamespace = "memcached-scorecard"

// scorecard runs the tests that a selector matches, and returns their results and the command's own.
func scorecard(selector string) ([]scorecardv1.TestResult, error) {
	GinkgoHelper()
	kubectl("", "apply", "--namespace", scorecardNamespace, "-f", Root+"/config/scorecard/access.yaml")
	Eventually(Fetch[corev1.ServiceAccount](Namespace{Cluster: cluster, Name: scorecardNamespace}, "default")).
		ShouldNot(BeNil())

	output, err := sdk("scorecard", release.Path("bundle"), "--namespace", scorecardNamespace, "--selector", selector,
		"--pod-security", "restricted", "--wait-time", olmPatience.String(), "--output", "json")
	var tests scorecardv1.TestList
	Expect(json.Unmarshal(output, &tests)).To(Succeed(), "%v", err)
	var results []scorecardv1.TestResult
	for _, test := range tests.Items {
		for _, result := range test.Status.Results {
			GinkgoWriter.Println(result.Name, result.State, result.Errors)
			results = append(results, result)
		}
	}
	Expect(kubectl("", "get", "--namespace", scorecardNamespace, "mc,deployments,services", "-o", "name")).To(BeEmpty())
	return results, err
}

// scaleCSV scales the operator in the way that OLM leaves alone.
func scaleCSV(replicas int) {
	GinkgoHelper()
	inOperatorNamespace("patch", "csv", release.CSV().Name, "--type=json", "--patch", fmt.Sprintf(
		`[{"op": "replace", "path": "/spec/install/spec/deployments/0/spec/replicas", "value": %d}]`, replicas))
	Eventually(operatorPods).Should(HaveLen(replicas))
}

var _ = Describe("The operator, installed from its catalog,", Ordered, Serial, Label("olm", "catalog"), func() {
	shareInstall(subscribe)

	It("needs neither cert-manager nor Prometheus, and no right to change a CRD", func() {
		Expect(crdsOf("cert-manager.io")).To(BeEmpty())
		Expect(crdsOf("monitoring.coreos.com")).To(BeEmpty())
		Expect(conversion()).To(Equal(apiextensionsv1.WebhookConverter))

		config := *cluster.Config
		config.Impersonate.UserName = "system:serviceaccount:" + OperatorNamespace + ":" + OperatorName
		crd := &apiextensionsv1.CustomResourceDefinition{}
		crd.Name = CRDName
		operator := Cluster{WithWatch: Must(client.NewWithWatch(&config, client.Options{Scheme: cluster.Scheme()}))}
		Expect(operator.TryEdit(crd, "{}")).To(MatchError(ContainSubstring("forbidden")))
	})

	itServesBothVersions()

	It("runs each of the examples that a console offers", func() {
		objects := examples(release)
		Expect(objects).NotTo(BeEmpty())
		for _, object := range objects {
			object.SetNamespace(ns.Name)
			Expect(cluster.Create(ctx, object)).To(Succeed())
		}
		for _, object := range objects {
			state := func() (string, error) {
				if err := cluster.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
					return "", err
				}
				value, _, err := unstructured.NestedString(object.Object, "status", "serviceState")
				return value, err
			}
			Eventually(state).Should(Equal("READY"), object.GetName())
			cluster.Remove(object)
			Eventually(Gone(state)).Should(BeTrue())
		}
	})

	It("is not upgradeable during a rollout, and is again once that stalls", Label("upgradeable"), func() {
		cache := ns.ReadyCache("pages", "{replicas: 2, rollout: {pauseSeconds: 600}}")
		Eventually(upgradeable(release)).Should(HavePrefix("True"))

		cache.Annotate(cachev1.RestartedAtAnnotation, "now")
		rolling := MatchRegexp("^False RollingOut: .*%s/pages", ns.Name)
		Eventually(upgradeable(release)).Should(rolling)
		Consistently(upgradeable(release)).Should(rolling)

		cache.Change("{image: '" + MissingImage + "', rollout: null}")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", MissingImage))
		Eventually(upgradeable(release)).Should(HavePrefix("True"))
	})

	It("passes the scorecard's six tests, and ours", Label("scorecard"), func() {
		Expect(scorecard("")).To(And(
			HaveLen(7),
			HaveEach(HaveField("State", scorecardv1.PassState)),
			ContainElement(HaveField("Log",
				MatchRegexp(`(?s)Scaled to 3.*All outlived.*Deleted.*got a key on scorecard-\w+-2\.`)))))
	})

	It("fails our scorecard test while it is scaled to zero", Label("scorecard", "slow"), func() {
		DeferCleanup(func() {
			scaleCSV(1)
			awaitInstalled(release)
		})
		scaleCSV(0)

		results, err := scorecard("suite=memcached")
		Expect(err).To(HaveOccurred())
		Expect(results).To(ConsistOf(And(
			HaveField("State", scorecardv1.FailState),
			HaveField("Errors", ConsistOf(ContainSubstring("no operator has looked at the cache"))))))
	})

	It("gives new caches the mirror's image that its Subscription names", Label("mirror", "slow"), func() {
		mirrored := "localhost:5000/library/" + image
		inOperatorNamespace("patch", "subscription", Package, "--type=merge", "--patch",
			`{"spec": {"config": {"env": [{"name": "RELATED_IMAGE_MEMCACHED", "value": "`+mirrored+`"}]}}}`)
		Eventually(operatorPods).Should(HaveEach(HaveField("Spec.Containers",
			ContainElement(HaveField("Env", ContainElement(HaveField("Value", mirrored)))))))
		awaitInstalled(release)

		cache := ns.ReadyCache("pages", "{}")
		Expect(cache.Pods()).To(runImage(mirrored))
		expectServing(cache)
	})

	It("leaves its caches whole when it is uninstalled, and takes them up again", Label("uninstall", "slow"), func() {
		cache, doomed := richCache("pages"), tutorialCache("doomed")
		Eventually(cache.Get).Should(BeReady())
		before := remember(cache)

		inOperatorNamespace("delete", "subscription/"+Package, "csv/"+release.CSV().Name)
		Eventually(operatorPods).Should(BeEmpty())
		Eventually(conversion).Should(Equal(apiextensionsv1.NoneConverter))
		before.expectUnchanged()

		By("writing through v1alpha1 with conversion off")
		getOld := Fetch[v1alpha1.Memcached](ns, "pages")
		Eventually(getOld).Should(HaveField("Spec.Size", BeNil()))
		cluster.Edit(Must(getOld()), "{metadata: {labels: {team: shop}}}")
		refused := MatchError(ContainSubstring("while the conversion webhook is off"))
		Expect(cluster.Update(ctx, Must(getOld()))).To(refused)
		Expect(cluster.TryEdit(Must(getOld()), "{spec: {size: 4}}")).To(refused)
		Expect(cluster.Create(ctx, ns.Object(
			"{apiVersion: cache.example.com/v1alpha1, kind: Memcached, metadata: {name: new}, spec: {size: 3}}"))).
			To(MatchError(ContainSubstring("cache.example.com/v1")))
		Expect(cache.Get()).To(HaveField("Labels", HaveKey("team")))
		before.expectUnchanged()
		stale := Must(getOld())

		By("deleting a cache through v1")
		cluster.Remove(doomed.Object())
		Eventually(doomed.Pods).Should(BeEmpty())

		By("installing again")
		subscribe(release)
		awaitInstalled(release)
		Eventually(getOld).Should(HaveField("Spec.Size", HaveValue(BeEquivalentTo(2))))

		By("writing back what was read with conversion off")
		writeBack := func() error {
			return retry.RetryOnConflict(retry.DefaultRetry, func() error { // with the new operator's first status
				stale.ResourceVersion = Must(cache.Get()).ResourceVersion
				return cluster.Update(ctx, stale)
			})
		}
		Expect(writeBack()).To(MatchError(ContainSubstring("read the object again")))
		stale.Spec.Size = new(int32(4))
		Expect(writeBack()).To(MatchError(ContainSubstring("read the object again")))
		Consistently(cache.PodUIDs).Should(Equal(before.pods))
		before.expectUnchanged()
	})
})
