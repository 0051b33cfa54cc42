package resources

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

// ServerContainer is the name of the container that runs memcached.
const ServerContainer = "memcached"

// drainSeconds keeps a stopping server up until kube-proxy has stopped sending to it. Any longer only
// widens the moment in which both pods of a shard answer.
const drainSeconds = 3

// listeningServer is a memcached that clients connect to.
func listeningServer(s settings, defaults Defaults) corev1.Container {
	var security []string
	if s.Agent {
		security = slices.Concat(listenArgs(s), securityArgs(s))
	}
	server := serverContainer(s, defaults, fmt.Sprintf("--port=%d", s.Port), security...)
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
	server.Lifecycle = &corev1.Lifecycle{
		PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: drainSeconds}},
	}
	if s.TLS != nil || s.Auth != nil {
		server.VolumeMounts = []corev1.VolumeMount{{Name: sharedVolume, MountPath: contract.SharedDir, ReadOnly: true}}
	}
	if s.logsInWith(cachev1.AuthSASL) {
		server.Env = []corev1.EnvVar{{Name: "SASL_CONF_PATH", Value: contract.SharedDir}}
	}
	return server
}

// hiddenServer is a memcached that only the agent can reach.
func hiddenServer(s settings, defaults Defaults) corev1.Container {
	server := serverContainer(s, defaults, "--unix-socket="+serverSocket)
	server.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	server.VolumeMounts = []corev1.VolumeMount{{Name: sharedVolume, MountPath: contract.SharedDir}}
	return server
}

func serverContainer(s settings, defaults Defaults, address string, security ...string) corev1.Container {
	args := append([]string{
		address,
		fmt.Sprintf("--memory-limit=%d", s.MemoryMiB),
		fmt.Sprintf("--conn-limit=%d", sizing.Descriptors(s.serverConnections(), s.Threads)),
		fmt.Sprintf("--threads=%d", s.Threads),
		fmt.Sprintf("--max-item-size=%d", s.MaxItemBytes),
		fmt.Sprintf("--extended=read_buf_mem_limit=%d", sizing.BuffersMiB(min(s.MaxConnections, s.serverConnections()))),
	}, security...)
	if s.Storage != nil {
		args = append(args, s.store().arg())
	}
	for _, arg := range s.ExtraArgs {
		args = append(args, strings.ReplaceAll(arg, "$", "$$")) // the kubelet would expand $(NAME)
	}
	return corev1.Container{
		Name:            ServerContainer,
		Image:           cmp.Or(s.Image, defaults.Image, DefaultImage),
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{"memcached"},
		Args:            args,
		Resources:       serverResources(s),
		// This puts memcached's last words in the pod's status, from where Stalled quotes them.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          containerSecurity(),
	}
}

// listenArgs add the agent's listener to the clients'. It is on loopback.
func listenArgs(s settings) []string {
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

func securityArgs(s settings) (args []string) {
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

// serverResources requests all the memory that a shard will use: a cache fills up by design.
func serverResources(s settings) corev1.ResourceRequirements {
	needed := *s.neededMemory()
	resources := corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceMemory: needed},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: needed},
	}
	if s.Storage != nil {
		maps.Copy(resources.Requests, s.store().request())
	}
	override(&resources, s.Resources)
	return resources
}
