//go:build e2e

package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	olmv2 "github.com/operator-framework/api/pkg/operators/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const olmPatience = 3 * time.Minute

var (
	release     = Release(os.Getenv("OLM_RELEASE"))
	nextRelease = Release(os.Getenv("OLM_NEXT_RELEASE"))
)

// shareInstall gives the specs of an Ordered container one install of the operator, on a cluster that had none.
func shareInstall(install func(Release)) {
	BeforeAll(func() {
		removeOperator()
		install(release)
		awaitInstalled(release)
	})
	JustAfterEach(func() {
		if CurrentSpecReport().Failed() {
			output, _ := exec.Command("kubectl", "-n", OperatorNamespace, "get",
				"catalogsources,subscriptions,installplans,csv,pods,events").CombinedOutput()
			GinkgoWriter.Println(string(output))
		}
	})
}

func removeOperator() {
	GinkgoHelper()
	// The CRDs go first, while an operator may still be there to run finalizers.
	for _, crd := range append(crdsOf(cachev1.GroupVersion.Group), crdsOf("monitoring.coreos.com")...) {
		kubectl("", "delete", "crd", crd, "--timeout=2m")
	}
	kubectl("", "delete", "namespace", OperatorNamespace, "--ignore-not-found", "--timeout=3m")
	kubectl("", "delete", "clusterroles,clusterrolebindings", "--selector", "app.kubernetes.io/name="+Package)
	// OLM would remember a deleted catalog, and take the next of that name for it.
	kubectl("", "delete", "pods", "--namespace", "olm", "--selector", "app=catalog-operator")
}

func crdsOf(group string) (names []string) {
	GinkgoHelper()
	var crds apiextensionsv1.CustomResourceDefinitionList
	Expect(cluster.List(ctx, &crds)).To(Succeed())
	for _, crd := range crds.Items {
		if crd.Spec.Group == group {
			names = append(names, crd.Name)
		}
	}
	return names
}

// inOperatorNamespace is kubectl there.
func inOperatorNamespace(args ...string) string {
	GinkgoHelper()
	return kubectl("", append(args, "--namespace", OperatorNamespace)...)
}

// sdk runs operator-sdk, and returns its standard output.
func sdk(args ...string) ([]byte, error) {
	var log bytes.Buffer
	command := exec.Command(Root+"/hack/olm/sdk", args...)
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w:\n%s%s", err, output, &log)
	}
	return output, err
}

func subscribe(to Release) {
	GinkgoHelper()
	inOperatorNamespace("apply", "-f", to.Path("config/catalog/install.yaml"))
}

func csvOf(r Release) func() (*olm.ClusterServiceVersion, error) {
	return FetchOLM[olm.ClusterServiceVersion](cluster, "v1alpha1", "ClusterServiceVersion", r.CSV().Name)
}

func awaitInstalled(r Release) {
	GinkgoHelper()
	Eventually(csvOf(r), olmPatience).Should(HaveField("Status.Phase", olm.CSVPhaseSucceeded))
	Eventually(operatorPods).Should(HaveEach(HaveField("Spec.Containers",
		ContainElement(HaveField("Image", r.OperatorImage())))))
	Eventually(operatorLog).Should(ContainSubstring("Starting workers"))
}

func conversion() (apiextensionsv1.ConversionStrategyType, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := cluster.Get(ctx, client.ObjectKey{Name: CRDName}, &crd); err != nil {
		return "", err
	}
	return crd.Spec.Conversion.Strategy, nil
}

// upgradeable returns a function that reads "Status Reason: message" from the condition as OLM has accepted it.
func upgradeable(r Release) func() (string, error) {
	get := FetchOLM[olmv2.OperatorCondition](cluster, "v2", "OperatorCondition", r.CSV().Name)
	return func() (string, error) {
		object, err := get()
		if err != nil {
			return "", err
		}
		if c := meta.FindStatusCondition(object.Status.Conditions, olmv2.Upgradeable); c != nil {
			return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message), nil
		}
		return "absent", nil
	}
}

// tutorialCache makes a cache through v1alpha1, and waits until it is READY with the size and port that it asked for.
func tutorialCache(name string) Cache {
	GinkgoHelper()
	Eventually(conversion).Should(Equal(apiextensionsv1.WebhookConverter))
	manifest := "{apiVersion: cache.example.com/v1alpha1, kind: Memcached, metadata: {name: " + name +
		"}, spec: {size: 2, containerPort: 11400}}"
	Eventually(func() error { return cluster.Create(ctx, ns.Object(manifest)) }).Should(Succeed())

	Eventually(Fetch[v1alpha1.Memcached](ns, name)).Should(HaveField("Status.ServiceState", cachev1.StateReady))
	cache := ns.Cache(name)
	Expect(cache.Servers()).To(ConsistOf(HaveSuffix(":11400")))
	Expect(cache.Pods()).To(HaveLen(2))
	return cache
}

// richCache has, besides replicas and port, only fields that v1alpha1 lacks.
func richCache(name string) Cache {
	GinkgoHelper()
	ns.PutSecret("pages-auth", Login("web", "secret"))
	return ns.NewCache(name, `{replicas: 2, port: 11311, memory: 32Mi, maxConnections: 200, extraArgs: [-v], `+withSASL+`,
		podTemplate: {labels: {team: shop}}, rollout: {pauseSeconds: 1}}`)
}

func runImage(image string) types.GomegaMatcher {
	return HaveEach(HaveField("Spec", WithTransform(ServerImage, Equal(image))))
}

// itServesBothVersions holds however the operator was installed.
func itServesBothVersions() {
	It("makes a v1 and a v1alpha1 cache READY, and each serves a key", Label("installed"), func() {
		current := ns.NewCache("current", "{replicas: 2}")
		expectServing(tutorialCache("tutorial"))
		Eventually(current.Get).Should(BeReady())
		expectServing(current)
		ExpectNoErrors(operatorLog())
	})
}

func examples(r Release) []*unstructured.Unstructured {
	GinkgoHelper()
	var objects []*unstructured.Unstructured
	Expect(json.NewDecoder(strings.NewReader(r.CSV().Annotations["alm-examples"])).Decode(&objects)).To(Succeed())
	return objects
}
