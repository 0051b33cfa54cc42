// Package envtest_test runs the manager's binary, with the shipped CRDs and roles, against a real API
// server. Pods are simulated.
package envtest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var (
	ctx     = context.Background()
	env     *envtest.Environment
	cluster *Cluster
	audit   AuditLog
	ns      Namespace
)

func TestEnvtest(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "envtest")
}

// Each process has an API server of its own, since an operator acts on every namespace and some specs edit a CRD.
var _ = SynchronizedBeforeSuite(func() []byte { return []byte(BuildManager()) }, func(built []byte) {
	audit = AuditLog(filepath.Join(GinkgoT().TempDir(), "audit.json"))
	env = &envtest.Environment{
		WebhookInstallOptions: envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1", LocalServingPort: FreePort()},
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("audit-policy-file", Must(filepath.Abs(Root+"/hack/cluster/audit-policy.yaml"))).
		Set("audit-log-path", string(audit))
	cluster = StartAPIServer(env, 30*time.Second)
	useLocalWebhook()
	managerBinary, operatorKubeconfig = string(built), Kubeconfig(cluster.OperatorConfig())
	cluster.SimulatePods()
})

var _ = BeforeEach(func() { ns = newNamespace() })

// newNamespace is emptied after the spec. No controller does that here, and each operator that starts
// would reconcile what is left.
func newNamespace() Namespace {
	GinkgoHelper()
	namespace := cluster.NewNamespace()
	DeferCleanup(func() {
		var demos cachev1.DemoList
		Expect(cluster.List(ctx, &demos, client.InNamespace(namespace.Name))).To(Succeed())
		for _, demo := range demos.Items {
			Expect(client.IgnoreNotFound(cluster.TryEdit(&demo, "{metadata: {finalizers: null}}"))).To(Succeed())
		}
		for _, kind := range []client.Object{
			&cachev1.Demo{}, &cachev1.Memcached{}, &appsv1.Deployment{}, &appsv1.ControllerRevision{},
			&corev1.Service{}, &corev1.Secret{}, &policyv1.PodDisruptionBudget{}, &corev1.Pod{},
			&networkingv1.NetworkPolicy{},
		} {
			Expect(cluster.DeleteAllOf(ctx, kind, client.InNamespace(namespace.Name))).To(Succeed())
		}
	})
	return namespace
}

func editCRD(change func(*apiextensionsv1.CustomResourceDefinitionSpec)) {
	GinkgoHelper()
	crd := Must(Fetch[apiextensionsv1.CustomResourceDefinition](Namespace{Cluster: cluster}, CRDName)())
	patch := client.MergeFrom(crd.DeepCopy())
	change(&crd.Spec)
	Expect(cluster.Patch(ctx, crd, patch)).To(Succeed())
}

// useLocalWebhook points the CRD at the operator's process, since no Service leads there.
func useLocalWebhook() {
	GinkgoHelper()
	local := env.WebhookInstallOptions
	editCRD(func(spec *apiextensionsv1.CustomResourceDefinitionSpec) {
		spec.Versions[1].Served = true
		spec.Conversion = &apiextensionsv1.CustomResourceConversion{
			Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig: &apiextensionsv1.WebhookClientConfig{
					URL:      new(fmt.Sprintf("https://%s:%d/convert", local.LocalServingHost, local.LocalServingPort)),
					CABundle: local.LocalServingCAData,
				},
			},
		}
	})
}
