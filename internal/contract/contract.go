// Package contract is what the operator, which builds a pod, and the agent, which runs in it, agree on.
// A pod's template names the agent's image, so both sides of it always come from one release.
package contract

import "time"

// The agent's ports, which a spec cannot use.
const (
	// HTTPPort serves metrics and probes.
	HTTPPort = 9150
	// PeerPort is where the agents of one shard meet.
	PeerPort = 9151
	// PrivatePort is where memcached listens for the agent, on loopback.
	PrivatePort = 9152
	// OperatorPort is where an agent with Handover, whose memcached has no port, answers the operator.
	OperatorPort = PrivatePort
	// LinkPort is where a shard with a layout answers routers and other shards.
	LinkPort = 9153
)

// LinkSuffix follows a shard's name in that of the Service with the agents' ports, if its usual one cannot have them.
const LinkSuffix = "-link"

// The agent's probes.
const (
	// StartedPath answers once memcached has all that it needs to start.
	StartedPath = "/startupz"
	// ReadyPath answers while clients may be sent to the pod.
	ReadyPath = "/readyz"
	// LivePath answers unless the agent itself hangs.
	LivePath = "/livez"
)

// SharedDir is held in memory, is mounted in both containers, and outlives each.
const SharedDir = "/run/agent"

// What the agent writes there for memcached.
const (
	PairFile      = "server.pem"
	AuthorityFile = "ca.pem"
	PasswordFile  = "passwords"
)

// The ways to log in.
const (
	SASL = "SASL"
	Text = "Text"
)

// PodIPVariable is the environment variable from which an agent with Handover reads its pod's IP.
const PodIPVariable = "POD_IP"

// PodNamespaceVariable is the same for its namespace. A template that named it would, once restored into another
// namespace, lead its pod to the original's.
const PodNamespaceVariable = "POD_NAMESPACE"

const (
	// GracePeriod is that of the first release's pods, whose agents count on no pod of their shard outliving it.
	// Every agent's short waits are fractions of it.
	GracePeriod = 120 * time.Second
	// DefaultTimeout is that of Handover.
	DefaultTimeout = 10 * time.Minute
	// GraceAfterTimeout is the rest of a pod's grace period: for the hottest items, the pause, and closing connections.
	GraceAfterTimeout = GracePeriod / 4
	// DefaultLinger is how long a leaving pod routes on, since kube-proxy can lag by 10 s.
	DefaultLinger = 15 * time.Second
	// MaxLinger fits in the shortest grace period of a shard.
	MaxLinger = 45 * time.Second
	// GraceAfterLinger is the rest of a router's grace period, for closing connections.
	GraceAfterLinger = 15 * time.Second
	// ResumeWithin is how long an owner's agent may be down, and still be the owner when it restarts.
	ResumeWithin = GracePeriod / 2
)
