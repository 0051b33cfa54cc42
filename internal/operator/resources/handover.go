package resources

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/cmdline"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

var handoverLabel = labels.Set{"cache.example.com/handover": "true"}

// HandoverKey is the key of the Secret with which a cache's agents know each other.
const HandoverKey = "key"

// MadeForKey is where that Secret has the Identity of the cache that it was made for. As data, it is copied as it is by
// any backup tool, and by a search and replace in the manifests.
const MadeForKey = "cache"

// Identity is the same for a cache that is restored in its own place.
func Identity(cache *cachev1.Memcached) string { return cache.Namespace + "/" + cache.Name }

const (
	peerPortName = "handover"
	peerSuffix   = "-peer"
)

var serverSocket = path.Join(contract.SharedDir, "memcached.sock")

// HandoverSecretName is the name of that Secret.
func HandoverSecretName(cache *cachev1.Memcached) string { return cache.Name + "-handover" }

func peerServiceName(cache *cachev1.Memcached, shard int) string {
	return ShardName(cache, shard) + peerSuffix
}

// anyHandsOver reports whether pods of these revisions need the objects of a handover.
func anyHandsOver(revisions []*Revision) bool {
	return slices.ContainsFunc(revisions, func(r *Revision) bool { return HandsOver(r.Template.Labels) })
}

// HandsOver reports whether a pod with these labels takes part in handovers.
func HandsOver(podLabels map[string]string) bool {
	return handoverLabel.AsSelector().Matches(labels.Set(podLabels))
}

// addRelay puts the agent in front of memcached. memcached becomes the native sidecar, so that it outlives the
// agent, which gets the pod's whole grace period to hand its contents on.
func addRelay(template *corev1.PodTemplateSpec, cache *cachev1.Memcached, s settings, defaults Defaults) {
	template.Labels = labels.Merge(template.Labels, handoverLabel)
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, released.ReportsAnnotation, "true")
	pod := &template.Spec
	steadyMiB, _ := sizing.RelayMiB(s.MaxConnections, s.TLS != nil)
	agent, options := newAgent(contract.Shard, pod, s, defaults, s.agentMiB())

	options.Memcached, options.Clients.MaxItemBytes = serverSocket, int(s.MaxItemBytes)
	options.Peers.Timeout = cmp.Or(time.Duration(s.TimeoutSeconds)*time.Second, contract.DefaultTimeout)
	reachPeers(cache, pod, &agent, &options)
	agent.Ports = append(agent.Ports, containerPort(peerPortName, contract.PeerPort))
	if s.Router == nil {
		serveClients(s, &agent, &options)
	} else {
		template.Labels = labels.Merge(template.Labels, routedLabel)
		options.Peers.LayoutFile, options.Clients.MaxConnections = joinRouting(cache, pod, &agent), int(s.MaxConnections)
		agent.Ports = append(agent.Ports, containerPort(linkPortName, contract.LinkPort))
	}
	agent.Args = options.Args()
	agent.Env = append(agent.Env,
		fromPod(contract.PodIPVariable, "status.podIP"), fromPod(contract.PodUIDVariable, "metadata.uid"))

	// The relay works as hard as the server.
	if request, given := s.Resources.Requests[corev1.ResourceCPU]; given {
		agent.Resources.Requests[corev1.ResourceCPU] = request
	}
	if limit, given := s.Resources.Limits[corev1.ResourceCPU]; given {
		agent.Resources.Limits[corev1.ResourceCPU] = limit
	}
	if !s.reservesItsCPU() {
		agent.Resources.Requests[corev1.ResourceMemory] = *mebibytes(steadyMiB)
	}
	override(&agent.Resources, s.AgentResources)

	pod.InitContainers, pod.Containers = []corev1.Container{hiddenServer(s, defaults)}, []corev1.Container{agent}
	pod.TerminationGracePeriodSeconds = new(int64((options.Peers.Timeout + contract.GraceAfterTimeout).Seconds()))
}

// reachPeers is for an agent that calls others, and is ready only once it has.
func reachPeers(cache *cachev1.Memcached, pod *corev1.PodSpec, agent *corev1.Container, options *contract.Options) {
	options.Peers.KeyFile = path.Join(mountSecret(pod, agent, "handover", HandoverSecretName(cache)), HandoverKey)
	agent.Env = append(agent.Env, fromPod(contract.PodNamespaceVariable, "metadata.namespace"))
	agent.ReadinessProbe = &corev1.Probe{
		ProbeHandler: askAgent(contract.ReadyPath), PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: 5,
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

func handoverSecret(cache *cachev1.Memcached, desired Desired) *corev1.Secret {
	const remembered = 256 // one node's worth of the largest cache
	data := map[string][]byte{HandoverKey: desired.HandoverKey, MadeForKey: []byte(Identity(cache))}
	if fenced := desired.Fenced; len(fenced) > 0 {
		data[contract.FencedKey] = encode(fenced[max(len(fenced)-remembered, 0):])
	}
	return &corev1.Secret{
		ObjectMeta: objectMeta(cache, HandoverSecretName(cache)), Type: corev1.SecretTypeOpaque, Data: data,
	}
}

func fromPod(variable, field string) corev1.EnvVar {
	return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: field},
	}}
}

// peerService lists a shard's pods in DNS for as long as they run, ready or not. It is how an agent, which has
// no Kubernetes client, knows that an old pod is gone rather than unreachable.
func peerService(cache *cachev1.Memcached, shard int) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: objectMeta(cache, peerServiceName(cache, shard)),
		Spec: corev1.ServiceSpec{
			Type:                     corev1.ServiceTypeClusterIP,
			ClusterIP:                corev1.ClusterIPNone,
			PublishNotReadyAddresses: true,
			// An agent looks for its pod's first address, which may not be of the Services' first family.
			IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
			Selector:       labels.Merge(ShardSelector(cache, shard), handoverLabel),
			Ports:          []corev1.ServicePort{peerPort()},
		},
	}
}

func peerPort() corev1.ServicePort {
	return corev1.ServicePort{
		Name: peerPortName, Protocol: corev1.ProtocolTCP, Port: contract.PeerPort,
		TargetPort: intstr.FromString(peerPortName),
	}
}
