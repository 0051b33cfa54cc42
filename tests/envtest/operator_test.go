package envtest_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/admission"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

const defaultImage = "memcached:default"

var managerBinary, operatorKubeconfig string

// operator is a running manager.
type operator struct {
	*gexec.Session
	metrics string
}

// startOperator runs a manager until the spec ends, and fails the spec if it logs an error.
// A setting is a flag or an environment variable.
func startOperator(settings ...string) *operator {
	GinkgoHelper()
	o := &operator{metrics: FreeAddress()}
	probes := FreeAddress()
	command := exec.Command(managerBinary,
		"--health-probe-bind-address="+probes, "--metrics-bind-address="+o.metrics, "--metrics-secure=false")
	command.Env = append(os.Environ(), "KUBECONFIG="+operatorKubeconfig, "RELATED_IMAGE_MEMCACHED="+defaultImage)
	for _, setting := range settings {
		if setting[0] == '-' {
			command.Args = append(command.Args, setting)
		} else {
			command.Env = append(command.Env, setting)
		}
	}
	o.Session = Must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() {
		o.stop()
		ExpectNoErrors(o.log())
	})
	Eventually(http.Get).WithArguments("http://" + probes + "/readyz").Should(HaveHTTPStatus(http.StatusOK))
	if !slices.Contains(settings, "--metrics-secure=true") {
		Eventually(o.scrape).ShouldNot(BeEmpty())
	}
	return o
}

// guardWithPolicies leaves the API server with the operator's, and no operator, until the spec ends.
func guardWithPolicies() {
	GinkgoHelper()
	startOperator("--admission-policies").stop()
	intruder := ns.Object(`{apiVersion: v1, kind: Pod,
		metadata: {name: intruder, labels: {app.kubernetes.io/managed-by: memcached-operator}},
		spec: {containers: [{name: agent, image: agent, args: [--handover-domain=elsewhere.svc]}]}}`)
	DeferCleanup(func() {
		for _, name := range []string{admission.Unconverted, admission.RestoredPods} {
			cluster.Remove(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
		intruder.SetNamespace(metav1.NamespaceDefault) // where Pod Security lets it through
		Eventually(cluster.Create).WithArguments(ctx, intruder, client.DryRunAll).Should(Succeed())
	})
}

func startOperatorWithWebhook() {
	GinkgoHelper()
	local := env.WebhookInstallOptions
	startOperator("--conversion-webhook=mounted",
		"--webhook-cert-path="+local.LocalServingCertDir, fmt.Sprintf("--webhook-port=%d", local.LocalServingPort))
}

func (o *operator) stop() {
	GinkgoHelper()
	Eventually(o.Terminate()).Should(gexec.Exit(0))
}

func (o *operator) log() string { return string(o.Err.Contents()) }

func (o *operator) scrape() (string, error) { return Scrape(o.metrics) }

// Only a cache that exists is requeued. What earlier specs have left behind causes passes for caches that are gone.
var passesMetric = regexp.MustCompile(`reconcile_total\{controller="memcached",result="requeue_after"\} (\d+)`)

// reconciles counts the finished passes over Memcacheds that exist.
func (o *operator) reconciles() (int, error) {
	body, err := o.scrape()
	match := passesMetric.FindStringSubmatch(body)
	if match == nil {
		return 0, err
	}
	return strconv.Atoi(match[1])
}

// awaitReconciles waits for so many more passes.
func (o *operator) awaitReconciles(n int) {
	GinkgoHelper()
	Eventually(o.reconciles).Should(BeNumerically(">=", Must(o.reconciles())+n))
}
