// Package contract is what the operator, which builds a pod, and the agent, which runs in it, agree on.
// A pod's template names the agent's image, so both sides of it always come from one release.
package contract

import (
	"flag"
	"strconv"
	"time"
)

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
	// LinkPort is where a shard, which then has no client port, answers routers and other shards.
	LinkPort = 9153
)

// LinkSuffix follows a shard's name in that of the Service that leads to its own pods, when it is behind routers.
const LinkSuffix = "-link"

// The agent's probes.
const (
	// StartedPath answers once memcached has all that it needs to start.
	StartedPath = "/startupz"
	// ReadyPath answers while clients may be sent to the pod.
	ReadyPath = "/readyz"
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

// Options are the agent's command line.
type Options struct {
	// Memcached is the private listener: a host and port, or the path of a socket.
	Memcached string
	// HTTP is where metrics and probes are served.
	HTTP string
	// SharedDir is where the agent keeps its files.
	SharedDir string

	// TLSDir is the mounted certificate's Secret, if any.
	TLSDir            string
	RequireClientCert bool

	// AuthDir is the mounted login's Secret, if any.
	AuthDir      string
	AuthProtocol string

	// StorageDir is the volume of memcached's extstore, if any.
	StorageDir string

	// Handover is on when it has a KeyFile.
	Handover Handover

	// LayoutFile is the mounted Layout. With it, an agent with Handover serves routers in place of clients.
	LayoutFile string
	// ListenLinks is where it does so.
	ListenLinks string
	// RouterFor names a cache, and makes the agent its router. That takes Handover's options for clients and peers.
	RouterFor string
	// MaxItemBytes is the largest value that a router passes on.
	MaxItemBytes int
}

// Handover are the options of an agent that owns the client ports.
type Handover struct {
	// KeyFile is the mounted key with which the agents of a cache know each other.
	KeyFile string
	// ServiceDomain follows the namespace in a Service's name.
	ServiceDomain string
	// Listen and ListenTLS are where clients are served, such as :11211. Either may be empty.
	Listen, ListenTLS string
	MaxConnections    int
	// These stand for memcached's idle_timeout, -b and no_maxconns_fast.
	IdleTimeout      time.Duration
	Backlog          int
	QueueConnections bool
	// Timeout is how long a leaving pod waits for a successor, and how long a copy may take.
	Timeout time.Duration

	// The rest have the right defaults in a pod.
	Shard, ListenPeers, ListenOperator, DNSServer, OutcomeFile string
	GracePeriod, DNSTTL                                        time.Duration
}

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
	// ResumeWithin is how long an owner's agent may be down, and still be the owner when it restarts.
	ResumeWithin = GracePeriod / 2
)

// Bind declares the flags, and sets o to their defaults.
func (o *Options) Bind(flags *flag.FlagSet) {
	flags.StringVar(&o.Memcached, "memcached", "127.0.0.1:"+strconv.Itoa(PrivatePort), "memcached's private listener.")
	flags.StringVar(&o.HTTP, "http", ":"+strconv.Itoa(HTTPPort), "Where to serve metrics and probes.")
	flags.StringVar(&o.SharedDir, "shared-dir", SharedDir, "The folder shared with memcached.")
	flags.StringVar(&o.TLSDir, "tls-dir", "", "The folder with tls.crt, tls.key and ca.crt.")
	flags.BoolVar(&o.RequireClientCert, "require-client-cert", false, "Check clients against ca.crt.")
	flags.StringVar(&o.AuthDir, "auth-dir", "", "The folder with username and password.")
	flags.StringVar(&o.AuthProtocol, "auth-protocol", SASL, "SASL or Text.")
	flags.StringVar(&o.StorageDir, "storage-dir", "", "The volume of memcached's extstore, to watch for its failure.")

	flags.StringVar(&o.LayoutFile, "layout-file", "", "The cache's layout. It puts a shard behind routers.")
	flags.StringVar(&o.ListenLinks, "listen-links", ":"+strconv.Itoa(LinkPort), "Where to answer routers and shards.")
	flags.StringVar(&o.RouterFor, "router-for", "", "Be a router for the cache of this name.")
	flags.IntVar(&o.MaxItemBytes, "max-item-bytes", 1<<20, "The largest value that a router passes on.")

	h := &o.Handover
	flags.StringVar(&h.KeyFile, "handover-key-file", "", "The agents' shared key. It turns Handover on.")
	flags.StringVar(&h.ServiceDomain, "service-domain", "svc", "What follows the namespace in a Service's name.")
	flags.StringVar(&h.Listen, "listen", "", "Where to serve clients in plaintext, with Handover.")
	flags.StringVar(&h.ListenTLS, "listen-tls", "", "Where to serve clients over TLS, with Handover.")
	flags.IntVar(&h.MaxConnections, "max-connections", 0, "How many clients to admit, with Handover; 0 is any number.")
	flags.DurationVar(&h.IdleTimeout, "idle-timeout", 0, "When to close an idle client, with Handover; 0 is never.")
	flags.IntVar(&h.Backlog, "listen-backlog", 0, "The client ports' backlog, with Handover; 0 is the system's largest.")
	flags.BoolVar(&h.QueueConnections, "queue-connections", false, "Let clients past --max-connections wait for room.")
	flags.DurationVar(&h.GracePeriod, "grace-period", GracePeriod, "What the agents' short waits are fractions of.")
	flags.DurationVar(&h.Timeout, "handover-timeout", DefaultTimeout, "How long to wait for a successor, and to copy.")
	flags.StringVar(&h.ListenOperator, "listen-operator", "127.0.0.1:"+strconv.Itoa(OperatorPort),
		"Where to answer the operator.")
	flags.StringVar(&h.Shard, "shard", "", "The shard's name, if not the host's.")
	flags.StringVar(&h.ListenPeers, "listen-peers", ":"+strconv.Itoa(PeerPort), "Where to answer other agents.")
	flags.StringVar(&h.DNSServer, "dns-server", "", "A host and port to ask, in place of those in resolv.conf.")
	flags.DurationVar(&h.DNSTTL, "dns-ttl", 30*time.Second, "How long the cluster's DNS may cache an answer.")
	flags.StringVar(&h.OutcomeFile, "outcome-file", "/dev/termination-log", "Where to say how the handover ended.")
}

// Defaults returns the options of an empty command line.
func Defaults() Options {
	var o Options
	o.Bind(flag.NewFlagSet("", flag.ContinueOnError))
	return o
}

// Args is the command line that gives these options.
func (o Options) Args() []string {
	var bound Options
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	bound.Bind(flags)
	bound = o

	var args []string
	flags.VisitAll(func(f *flag.Flag) {
		if value := f.Value.String(); value != f.DefValue {
			args = append(args, "--"+f.Name+"="+value)
		}
	})
	return args
}
