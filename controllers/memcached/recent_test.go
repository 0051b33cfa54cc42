package memcached

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var handoverPodLabels = map[string]string{"cache.example.com/handover": "true"}

func TestAnAgentThatEndsWithoutAnOutcome(t *testing.T) {
	pod := func(stopping bool, agent corev1.ContainerStatus) *corev1.Pod {
		agent.Name = resources.AgentContainer
		p := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{agent}}}
		if p.Labels = handoverPodLabels; stopping {
			p.DeletionTimestamp = new(metav1.Now())
		}
		return p
	}
	for name, c := range map[string]struct {
		wasReady, stopping bool
		code               int32
		want               OmegaMatcher
	}{
		"killed while its pod stops":  {true, true, 137, HaveField("Reason", contract.Interrupted)},
		"killed, and to be restarted": {true, false, 137, BeNil()},
		"that never served":           {false, true, 1, BeNil()},
		"of a shard that is removed":  {true, true, 0, BeNil()},
	} {
		end := &corev1.ContainerStateTerminated{ExitCode: c.code, Message: `{"level":"INFO","msg":"Started"}`}
		before := pod(c.stopping, corev1.ContainerStatus{Ready: c.wasReady})
		after := pod(c.stopping, corev1.ContainerStatus{State: corev1.ContainerState{Terminated: end}})
		NewWithT(t).Expect(newOutcome(before, after)).To(c.want, name)
	}
}
