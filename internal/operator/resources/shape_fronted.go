package resources

import (
	"cmp"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/cmdline"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

var serverSocket = path.Join(contract.SharedDir, "memcached.sock")

// fronted is a memcached behind the agent, which alone can reach it, and hands its contents on.
type fronted struct{ settings }

func (s fronted) serverConnections() int32 {
	if s.Backed {
		return sizing.RelayedConnections(s.MaxConnections) + sizing.BackupConnections
	}
	return sizing.RelayedConnections(s.MaxConnections)
}

// serverTLSMiB is nothing, since the agent ends TLS.
func (fronted) serverTLSMiB() int64 { return 0 }

func (s fronted) agentMemory() sizing.Memory {
	memory := sizing.Shard(s.MaxConnections, s.TLS != nil, s.MaxItemBytes)
	if s.Backed {
		return memory.WithBackups()
	}
	return memory
}

func (s fronted) checkExtraArgs() []error {
	faults := cmdline.CheckForHandover(s.ExtraArgs)
	if s.Backed {
		faults = append(faults, cmdline.CheckForCopies(s.ExtraArgs)...)
	}
	return faults
}

// addContainers makes memcached the native sidecar, so that it outlives the agent, which gets the
// pod's whole grace period to hand its contents on.
func (s fronted) addContainers(template *corev1.PodTemplateSpec, cache *cachev1.Memcached, defaults Defaults) {
	template.Labels = labels.Merge(template.Labels, handoverLabel)
	pod := &template.Spec
	agent, options := newAgent(contract.Shard, pod, s.settings, defaults)

	options.Memcached, options.Clients.MaxItemBytes = serverSocket, int(s.MaxItemBytes)
	options.Peers.Timeout = cmp.Or(time.Duration(s.TimeoutSeconds)*time.Second, contract.DefaultTimeout)
	reachPeers(cache, pod, &agent, &options, defaults)
	agent.Ports = append(agent.Ports, containerPort(peerPortName, contract.PeerPort))
	serveClients(s.settings, &agent, &options)
	if s.endpoint().HasOneAddress() {
		template.Labels = labels.Merge(template.Labels, layoutLabel)
		options.Peers.LayoutFile = joinRouting(cache, pod, &agent)
		agent.Ports = append(agent.Ports, containerPort(linkPortName, contract.LinkPort))
	}
	if s.Backed {
		template.Labels[cachev1.CopyLabel], options.Peers.Copies = firstCopy, 2
	}
	agent.Args = options.Args()

	// The relay works as hard as the server.
	if request, given := s.Resources.Requests[corev1.ResourceCPU]; given {
		agent.Resources.Requests[corev1.ResourceCPU] = request
	}
	if limit, given := s.Resources.Limits[corev1.ResourceCPU]; given {
		agent.Resources.Limits[corev1.ResourceCPU] = limit
	}
	giveMemory(&agent, s.agentMemory(), s.reservesItsCPU(), s.AgentResources)

	pod.InitContainers, pod.Containers = []corev1.Container{s.server(defaults)}, []corev1.Container{agent}
	pod.TerminationGracePeriodSeconds = new(int64((options.Peers.Timeout + contract.GraceAfterTimeout).Seconds()))
}

func (s fronted) server(defaults Defaults) corev1.Container {
	server := serverContainer(s.settings, defaults, "--unix-socket="+serverSocket)
	server.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	server.VolumeMounts = []corev1.VolumeMount{{Name: sharedVolume, MountPath: contract.SharedDir}}
	return server
}
