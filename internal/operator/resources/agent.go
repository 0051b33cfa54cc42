package resources

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/cmdline"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

// AgentContainer is the name of the container that runs the agent.
const AgentContainer = "agent"

// DefaultAgentImage is the operator's own, for when its environment does not name it. `make bundle` writes it.
const DefaultAgentImage = "example.com/memcached-operator:v0.3.0"

const (
	metricsPortName = "metrics"
	sharedVolume    = "agent"
)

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

// giveMemory completes an agent's resources. One that reserves all that it may use keeps its pod Guaranteed.
func giveMemory(agent *corev1.Container, needs sizing.Memory, reserves bool, given cachev1.Resources) {
	request, limit := needs.Steady, needs.Peak
	if reserves {
		request, limit = needs.Reserved, needs.Reserved
	}
	agent.Resources.Requests[corev1.ResourceMemory] = *mebibytes(request)
	agent.Resources.Limits[corev1.ResourceMemory] = *mebibytes(limit)
	override(&agent.Resources, given)
	// The binary's own pages count against the limit too.
	heap := min(needs.Heap, agent.Resources.Limits.Memory().Value()/sizing.MiB) - 16
	agent.Env = slices.Insert(agent.Env, 0, corev1.EnvVar{Name: "GOMEMLIMIT", Value: fmt.Sprintf("%dMiB", heap)})
}

func agentContainer(defaults Defaults) corev1.Container {
	return corev1.Container{
		Name:                     AgentContainer,
		Image:                    cmp.Or(defaults.AgentImage, DefaultAgentImage),
		ImagePullPolicy:          corev1.PullIfNotPresent,
		Command:                  []string{"/agent"},
		Ports:                    []corev1.ContainerPort{containerPort(metricsPortName, contract.HTTPPort)},
		VolumeMounts:             []corev1.VolumeMount{{Name: sharedVolume, MountPath: contract.SharedDir}},
		Resources:                corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}},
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
	command contract.Command, pod *corev1.PodSpec, s settings, defaults Defaults,
) (corev1.Container, contract.Options) {
	pod.Volumes = []corev1.Volume{{Name: sharedVolume, VolumeSource: corev1.VolumeSource{
		// It holds a few copies of two Secrets, of at most 1 MiB each. Common policies demand a limit.
		EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: mebibytes(16)},
	}}}
	agent, options := agentContainer(defaults), contract.Defaults(command)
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

// reachPeers is for an agent that calls others, and is ready only once it has.
func reachPeers(
	cache *cachev1.Memcached, pod *corev1.PodSpec, agent *corev1.Container, options *contract.Options, defaults Defaults,
) {
	options.Peers.Linger = cmp.Or(defaults.Linger, options.Peers.Linger)
	options.Peers.KeyFile = path.Join(mountSecret(pod, agent, "handover", HandoverSecretName(cache)), HandoverKey)
	agent.Env = append(agent.Env, fromPod(contract.PodNamespaceVariable, "metadata.namespace"),
		fromPod(contract.PodIPVariable, "status.podIP"), fromPod(contract.PodUIDVariable, "metadata.uid"))
	agent.ReadinessProbe = &corev1.Probe{
		ProbeHandler: askAgent(contract.ReadyPath), PeriodSeconds: 1, TimeoutSeconds: 4, FailureThreshold: 3,
	}
	// An agent that hangs could not use the pod's grace period, which is for a handover.
	agent.LivenessProbe = &corev1.Probe{
		ProbeHandler: askAgent(contract.LivePath), PeriodSeconds: 5, TimeoutSeconds: 5, FailureThreshold: 6,
		TerminationGracePeriodSeconds: new(int64(1)),
	}
}

// serveClients gives an agent the ports and limits that memcached would have.
func serveClients(s settings, agent *corev1.Container, options *contract.Options) {
	endpoint, tcp, o := s.endpoint(), cmdline.ListenerOf(s.ExtraArgs), &options.Clients
	o.MaxConnections = int(s.MaxConnections)
	o.IdleTimeout, o.Backlog, o.QueueConnections = tcp.IdleTimeout, tcp.Backlog, tcp.QueueConnections
	if endpoint.Port != 0 {
		o.Listen = fmt.Sprint(":", endpoint.Port)
	}
	if endpoint.TLSPort != 0 {
		o.ListenTLS = fmt.Sprint(":", endpoint.TLSPort)
	}
	agent.Ports = slices.Concat(endpoint.containerPorts(), agent.Ports)
}

func fromPod(variable, field string) corev1.EnvVar {
	return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: field},
	}}
}
