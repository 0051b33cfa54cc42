package resources

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
)

// AgentContainer is the name of the container that runs the agent.
const AgentContainer = "agent"

// DefaultAgentImage is the operator's own image, for when its environment does not name it.
const DefaultAgentImage = "example.com/memcached-operator:v0.2.0"

const (
	metricsPortName = "metrics"
	sharedVolume    = "agent"
)

// addSidecar makes the agent a native sidecar. memcached then starts only once the agent has written its
// certificate and passwords, and can check logins for as long as it runs.
func addSidecar(pod *corev1.PodSpec, s settings, defaults Defaults) {
	agent, options := newAgent(contract.Sidecar, pod, s, defaults, s.agentMiB())
	agent.Args = options.Args()
	agent.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	agent.StartupProbe = &corev1.Probe{
		ProbeHandler: askAgent(contract.StartedPath), PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: 120,
	}
	// A quota may demand these of every container, and the pod is Guaranteed only if each container is.
	if _, given := s.Resources.Requests[corev1.ResourceCPU]; given {
		agent.Resources.Requests[corev1.ResourceCPU] = resource.MustParse("10m")
	}
	if _, given := s.Resources.Limits[corev1.ResourceCPU]; given {
		share := resource.MustParse("250m")
		agent.Resources.Limits[corev1.ResourceCPU] = share
		if s.reservesItsCPU() {
			agent.Resources.Requests[corev1.ResourceCPU] = share
		}
	}
	override(&agent.Resources, s.AgentResources)
	pod.InitContainers, pod.Containers = []corev1.Container{agent}, []corev1.Container{listeningServer(s, defaults)}
	if s.logsInWith(cachev1.AuthText) {
		pod.ShareProcessNamespace = new(true) // only a signal makes memcached reload its passwords
	}
}

// ResourceFields name the field of the spec that sets each container's resources.
var ResourceFields = map[string]string{
	ServerContainer: "spec.resources", AgentContainer: "spec.agent.resources", RouterContainer: "spec.router.resources",
}

// override moves a derived request or limit only as far as it must, to stay on its side of a given one.
func override(derived *corev1.ResourceRequirements, given cachev1.Resources) {
	for name, request := range given.Requests {
		if limit, has := derived.Limits[name]; has && limit.Cmp(request) < 0 {
			derived.Limits[name] = request
		}
	}
	for name, limit := range given.Limits {
		if request, has := derived.Requests[name]; has && limit.Cmp(request) < 0 {
			derived.Requests[name] = limit
		}
	}
	maps.Copy(derived.Requests, given.Requests)
	maps.Copy(derived.Limits, given.Limits)
}

func agentContainer(defaults Defaults, memoryMiB int64) corev1.Container {
	memory := *mebibytes(memoryMiB)
	return corev1.Container{
		Name:            AgentContainer,
		Image:           cmp.Or(defaults.AgentImage, DefaultAgentImage),
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{"/agent"},
		// The binary's own pages count against the limit too.
		Env:          []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: fmt.Sprintf("%dMiB", memoryMiB-16)}},
		Ports:        []corev1.ContainerPort{containerPort(metricsPortName, contract.HTTPPort)},
		VolumeMounts: []corev1.VolumeMount{{Name: sharedVolume, MountPath: contract.SharedDir}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceMemory: memory},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: memory},
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          containerSecurity(),
	}
}

func askAgent(path string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(contract.HTTPPort)}}
}

// newAgent also gives the pod the agent's volumes. Users' Secrets are shown to the agent alone, and with no list
// of keys, so that it sees one go missing.
func newAgent(
	command contract.Command, pod *corev1.PodSpec, s settings, defaults Defaults, memoryMiB int64,
) (corev1.Container, contract.Options) {
	pod.Volumes = []corev1.Volume{{Name: sharedVolume, VolumeSource: corev1.VolumeSource{
		// It holds a few copies of two Secrets, of at most 1 MiB each. Common policies demand a limit.
		EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: mebibytes(16)},
	}}}
	agent, options := agentContainer(defaults, memoryMiB), contract.Defaults(command)
	if s.TLS != nil {
		options.TLSDir = mountSecret(pod, &agent, "tls", s.TLS.SecretName)
		options.RequireClientCert = s.TLS.RequireClientCert
	}
	if s.Auth != nil {
		options.AuthDir = mountSecret(pod, &agent, "auth", s.Auth.SecretName)
		options.AuthProtocol = string(s.Auth.Protocol)
	}
	return agent, options
}

// mountSecret returns the folder in which the agent finds it.
func mountSecret(pod *corev1.PodSpec, agent *corev1.Container, volume, secret string) string {
	return mount(pod, agent, volume, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}})
}

func mount(pod *corev1.PodSpec, agent *corev1.Container, volume string, source corev1.VolumeSource) string {
	dir := "/etc/agent/" + volume
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: source})
	agent.VolumeMounts = append(agent.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: dir, ReadOnly: true})
	return dir
}
