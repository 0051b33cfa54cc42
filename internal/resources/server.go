package resources

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/example/memcached-operator/internal/sizing"
)

// ServerContainer is the name of the container that runs memcached.
const ServerContainer = "memcached"

// portName lets a Service reach old and new pods while a change of port rolls out.
const portName = "memcache"

// drainSeconds keeps a stopping server up until kube-proxy has stopped sending to it. Any longer only
// widens the moment in which both pods of a shard answer.
const drainSeconds = 3

func serverContainer(s settings, defaults Defaults) corev1.Container {
	return corev1.Container{
		Name:            ServerContainer,
		Image:           cmp.Or(s.Image, defaults.Image, DefaultImage),
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{"memcached"},
		Args:            serverArgs(s),
		Ports:           []corev1.ContainerPort{{Name: portName, ContainerPort: s.Port, Protocol: corev1.ProtocolTCP}},
		Resources:       serverResources(s),
		// The kernel answers a TCP probe, so a busy or full server stays listed. There is no liveness
		// probe: a memcached that fails exits, and one that is slow must not be emptied for it.
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:     corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString(portName)}},
			PeriodSeconds:    2,
			TimeoutSeconds:   5,
			FailureThreshold: 5,
		},
		Lifecycle: &corev1.Lifecycle{
			PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: drainSeconds}},
		},
		// This puts memcached's last words in the pod's status, from where Stalled quotes them.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func serverArgs(s settings) []string {
	args := []string{
		fmt.Sprintf("--port=%d", s.Port),
		fmt.Sprintf("--memory-limit=%d", s.MemoryMiB),
		fmt.Sprintf("--conn-limit=%d", sizing.Descriptors(s.MaxConnections, s.Threads)),
		fmt.Sprintf("--threads=%d", s.Threads),
		fmt.Sprintf("--max-item-size=%d", s.MaxItemBytes),
		fmt.Sprintf("--extended=read_buf_mem_limit=%d", sizing.BuffersMiB(s.MaxConnections)),
	}
	for _, arg := range s.ExtraArgs {
		args = append(args, strings.ReplaceAll(arg, "$", "$$")) // the kubelet would expand $(NAME)
	}
	return args
}

// serverResources requests all the memory that a shard will use: a cache fills up by design.
func serverResources(s settings) corev1.ResourceRequirements {
	needed := *s.neededMemory()
	requests := corev1.ResourceList{corev1.ResourceMemory: needed}
	limits := corev1.ResourceList{corev1.ResourceMemory: needed}
	maps.Copy(requests, s.Resources.Requests)
	if request := requests.Memory(); request.Cmp(needed) > 0 {
		limits[corev1.ResourceMemory] = *request
	}
	maps.Copy(limits, s.Resources.Limits)
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}
