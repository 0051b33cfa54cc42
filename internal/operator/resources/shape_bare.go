package resources

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

// bare is a memcached that clients connect to. It has the agent beside it only for TLS, a login, metrics or storage. It
// stops as soon as it is told to, since its successor must not answer beside it.
type bare struct{ settings }

func (s bare) addContainers(template *corev1.PodTemplateSpec, _ *cachev1.Memcached, defaults Defaults) {
	template.Spec.Containers = []corev1.Container{s.server(defaults)}
	if s.Agent {
		s.addSidecar(&template.Spec, defaults)
	}
}

func (s bare) serverConnections() int32 {
	if s.Agent {
		return s.MaxConnections + sizing.AgentConnections
	}
	return s.MaxConnections
}

func (s bare) serverTLSMiB() int64 {
	if s.TLS == nil {
		return 0
	}
	return sizing.TLSMiB(s.MaxConnections)
}

func (bare) agentMemory() sizing.Memory { return sizing.Sidecar }

func (bare) checkExtraArgs() []error { return nil }

// addSidecar makes the agent a native sidecar. memcached then starts only once the agent has written its
// certificate and passwords, and can check logins for as long as it runs.
func (s bare) addSidecar(pod *corev1.PodSpec, defaults Defaults) {
	agent, options := newAgent(contract.Sidecar, pod, s.settings, defaults)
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
	giveMemory(&agent, s.agentMemory(), true, s.AgentResources)
	pod.InitContainers = []corev1.Container{agent}
	if s.logsInWith(cachev1.AuthText) {
		pod.ShareProcessNamespace = new(true) // only a signal makes memcached reload its passwords
	}
}

func (s bare) server(defaults Defaults) corev1.Container {
	var security []string
	if s.Agent {
		security = slices.Concat(s.listenArgs(), s.securityArgs())
	}
	server := serverContainer(s.settings, defaults, fmt.Sprintf("--port=%d", s.Port), security...)
	server.Ports = s.endpoint().containerPorts()
	// The kernel answers a TCP probe, so a busy or full server stays listed. There is no liveness
	// probe: a memcached that fails exits, and one that is slow must not be emptied for it.
	connect := &corev1.TCPSocketAction{Port: intstr.FromString(server.Ports[0].Name)}
	server.ReadinessProbe = &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{TCPSocket: connect},
		PeriodSeconds:    2,
		TimeoutSeconds:   5,
		FailureThreshold: 5,
	}
	if s.TLS != nil || s.Auth != nil {
		server.VolumeMounts = []corev1.VolumeMount{{Name: sharedVolume, MountPath: contract.SharedDir, ReadOnly: true}}
	}
	if s.logsInWith(cachev1.AuthSASL) {
		server.Env = []corev1.EnvVar{{Name: "SASL_CONF_PATH", Value: contract.SharedDir}}
	}
	return server
}

// listenArgs add the agent's listener to the clients'. It is on loopback.
func (s bare) listenArgs() []string {
	endpoint, plain := s.endpoint(), ""
	var listeners []string
	if endpoint.TLSPort != 0 {
		listeners, plain = []string{fmt.Sprintf("*:%d", endpoint.TLSPort)}, "notls:"
	}
	if endpoint.Port != 0 {
		listeners = append(listeners, fmt.Sprintf("%s*:%d", plain, endpoint.Port))
	}
	if s.logsInWith(cachev1.AuthSASL) {
		plain += "proto[ascii]:" // for which SASL asks no login
	}
	listeners = append(listeners, plain+contract.Defaults(contract.Sidecar).Memcached)
	return []string{"--listen=" + strings.Join(listeners, ",")}
}

func (s bare) securityArgs() (args []string) {
	shared := func(file string) string { return path.Join(contract.SharedDir, file) }
	if s.TLS != nil {
		pair := shared(contract.PairFile)
		// TLS 1.2 is memcached's own minimum, and extraArgs cannot lower it.
		args = append(args, "--enable-ssl", "--extended=ssl_chain_cert="+pair+",ssl_key="+pair)
		if s.TLS.RequireClientCert {
			args = append(args, "--extended=ssl_verify_mode=2,ssl_ca_cert="+shared(contract.AuthorityFile))
		}
	}
	switch {
	case s.logsInWith(cachev1.AuthSASL):
		args = append(args, "--enable-sasl")
	case s.logsInWith(cachev1.AuthText):
		args = append(args, "--auth-file="+shared(contract.PasswordFile))
	}
	return args
}
