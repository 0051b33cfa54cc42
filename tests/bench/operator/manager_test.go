//go:build bench

package operator_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// manager is a running operator, ours or the scaffold.
type manager struct {
	*Program
	metrics string
}

// startOperator runs ours with the role and the environment that are shipped.
func startOperator(cluster *Cluster, flags ...string) manager {
	GinkgoHelper()
	var shipped appsv1.Deployment
	Expect(yaml.Unmarshal([]byte(ReadFile("config/manager/manager.yaml")), &shipped)).To(Succeed())
	command := exec.Command(managerBinary, flags...)
	container := shipped.Spec.Template.Spec.Containers[0]
	command.Env = []string{
		"KUBECONFIG=" + Kubeconfig(cluster.OperatorConfig()),
		"KUBERNETES_SERVICE_HOST=127.0.0.1", // so that it dials its agents, as in a cluster
		fmt.Sprint("GOMEMLIMIT=", container.Resources.Limits.Memory().Value()),
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			command.Env = append(command.Env, variable.Name+"="+variable.Value)
		}
	}
	mountKeys(cluster)
	return startManager(command)
}

func startScaffold(cluster *Cluster) manager {
	GinkgoHelper()
	command := exec.Command(inBin("bench/scaffold/manager"))
	command.Env = []string{"KUBECONFIG=" + Kubeconfig(cluster.Config), "MEMCACHED_IMAGE=memcached:1.6.45"}
	return startManager(command)
}

func startManager(command *exec.Cmd) manager {
	GinkgoHelper()
	address := FreeAddress()
	command.Args = append(command.Args,
		"--health-probe-bind-address=0", "--metrics-bind-address="+address, "--metrics-secure=false")
	m := manager{Program: Start(command), metrics: address}
	Eventually(m.Log).Should(MatchRegexp(`Starting workers.*"controller": ?"memcached"`))
	return m
}

// count sums the series of a counter that have a label with one of some values.
func (m manager) count(name, label string, values ...string) (sum int) {
	GinkgoHelper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families := Must(parser.TextToMetricFamilies(strings.NewReader(Must(Scrape(m.metrics)))))
	Expect(families).To(HaveKey(name))
	for _, series := range families[name].GetMetric() {
		if slices.ContainsFunc(series.GetLabel(), func(pair *dto.LabelPair) bool {
			return pair.GetName() == label && slices.Contains(values, pair.GetValue())
		}) {
			sum += int(series.GetCounter().GetValue())
		}
	}
	return sum
}

func (m manager) reconciles() int {
	return m.count("controller_runtime_reconcile_total", "controller", "memcached")
}

func (m manager) reads() int { return m.count("rest_client_requests_total", "method", "GET") }

func (m manager) writes() int {
	return m.count("rest_client_requests_total", "method", "POST", "PUT", "PATCH", "DELETE")
}

func (m manager) proc() procfs.Proc { return Must(procfs.NewProc(m.Command.Process.Pid)) }

// cpu is in seconds, since the start.
func (m manager) cpu() float64 { return Must(m.proc().Stat()).CPUTime() }

const mebibyte = 1 << 20

// memory is the resident set, in MiB.
func (m manager) memory() float64 { return float64(Must(m.proc().NewStatus()).VmRSS) / mebibyte }

func (m manager) peakMemory() float64 { return float64(Must(m.proc().NewStatus()).VmHWM) / mebibyte }
