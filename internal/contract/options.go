package contract

import (
	"flag"
	"fmt"
	"strconv"
	"time"
)

// Command is the agent's first argument.
type Command string

const (
	// Shard stands before a memcached that only it can reach: a router, and the relay.
	Shard Command = "shard"
	// Router has no memcached.
	Router Command = "router"
	// Sidecar stands beside a bare memcached, which clients connect to.
	Sidecar Command = "sidecar"
)

// Options are the agent's command line. A Command has only the flags that it uses.
type Options struct {
	Command Command
	// HTTP is where metrics and probes are served.
	HTTP string
	// SharedDir is where the agent keeps its files.
	SharedDir string

	// TLSDir is the mounted certificate's Secret, if any.
	TLSDir            string
	RequireClientCert bool
	// AuthDir is the mounted login's Secret, if any. Only bare memcached is limited to one AuthProtocol.
	AuthDir      string
	AuthProtocol string

	// Memcached is its private listener: a host and port, or the path of a socket. A Router has none.
	Memcached string
	// StorageDir is the volume of memcached's extstore, if any.
	StorageDir string

	// A Sidecar has neither of these.
	Clients Clients
	Peers   Peers
}

// Clients say how a router serves them.
type Clients struct {
	// Listen and ListenTLS are addresses such as :11211.
	Listen, ListenTLS string
	MaxConnections    int
	// MaxItemBytes is memcached's -I.
	MaxItemBytes int
	// These stand for memcached's idle_timeout, -b and no_maxconns_fast.
	IdleTimeout      time.Duration
	Backlog          int
	QueueConnections bool
}

// Peers say how an agent deals with the others of its cache.
type Peers struct {
	// KeyFile is the mounted key with which they know each other.
	KeyFile string
	// LayoutFile is the mounted Layout. Without one, clients do the hashing, and a shard serves any key.
	LayoutFile string
	// Cache is the cache's name, for a Router. A Shard has it in its own.
	Cache string
	// Copies is how many pods of its shard are to hold the contents.
	Copies int
	// Timeout is how long a leaving shard waits for a successor, and how long a copy may take.
	Timeout time.Duration
	// Linger is how long a leaving pod routes on after its endpoint is withdrawn.
	Linger time.Duration

	// The rest have the right defaults in a pod.
	Shard, ServiceDomain, DNSServer, OutcomeFile string
	ListenPeers, ListenLinks, ListenOperator     string
	GracePeriod, DNSTTL                          time.Duration
}

// Defaults returns the options of a command with no flag.
func Defaults(command Command) Options {
	o := Options{Command: command}
	o.flags()
	return o
}

// ParseOptions reads the arguments that follow the program's name.
func ParseOptions(args []string) (o Options, err error) {
	if len(args) > 0 {
		o.Command = Command(args[0])
	}
	if o.Command != Shard && o.Command != Router && o.Command != Sidecar {
		return o, fmt.Errorf("the first argument is %q; use %s, %s or %s", o.Command, Shard, Router, Sidecar)
	}
	flags := o.flags()
	if err = flags.Parse(args[1:]); err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is not a flag", flags.Arg(0))
	}
	return o, err
}

// Args is the command line that gives these options.
func (o Options) Args() []string {
	bound := Options{Command: o.Command}
	flags := bound.flags()
	bound = o

	args := []string{string(o.Command)}
	flags.VisitAll(func(f *flag.Flag) {
		if value := f.Value.String(); value != f.DefValue {
			args = append(args, "--"+f.Name+"="+value)
		}
	})
	return args
}

// flags declares those of the command, and sets o to their defaults.
func (o *Options) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("agent "+string(o.Command), flag.ContinueOnError)
	flags.StringVar(&o.HTTP, "http", ":"+strconv.Itoa(HTTPPort), "Where to serve metrics and probes.")
	flags.StringVar(&o.SharedDir, "shared-dir", SharedDir, "The folder shared with memcached.")
	flags.StringVar(&o.TLSDir, "tls-dir", "", "The folder with tls.crt, tls.key and ca.crt.")
	flags.BoolVar(&o.RequireClientCert, "require-client-cert", false, "Check clients against ca.crt.")
	flags.StringVar(&o.AuthDir, "auth-dir", "", "The folder with username and password.")
	if o.Command == Sidecar {
		flags.StringVar(&o.AuthProtocol, "auth-protocol", SASL, "SASL or Text.")
	}
	if o.Command != Router {
		flags.StringVar(&o.Memcached, "memcached", "127.0.0.1:"+strconv.Itoa(PrivatePort), "memcached's private listener.")
		flags.StringVar(&o.StorageDir, "storage-dir", "", "The volume of memcached's extstore, to watch for its failure.")
	}
	if o.Command != Sidecar {
		o.Clients.bind(flags)
		o.Peers.bind(flags, o.Command)
	}
	return flags
}

func (c *Clients) bind(flags *flag.FlagSet) {
	flags.StringVar(&c.Listen, "listen", "", "Where to serve clients in plaintext.")
	flags.StringVar(&c.ListenTLS, "listen-tls", "", "Where to serve clients over TLS.")
	flags.IntVar(&c.MaxConnections, "max-connections", 0, "How many clients to admit; 0 is any number.")
	flags.IntVar(&c.MaxItemBytes, "max-item-bytes", 1<<20, "The largest value that memcached takes.")
	flags.DurationVar(&c.IdleTimeout, "idle-timeout", 0, "When to close an idle client; 0 is never.")
	flags.IntVar(&c.Backlog, "listen-backlog", 0, "The client ports' backlog; 0 is the system's largest.")
	flags.BoolVar(&c.QueueConnections, "queue-connections", false, "Let clients past --max-connections wait for room.")
}

func (p *Peers) bind(flags *flag.FlagSet, command Command) {
	flags.StringVar(&p.KeyFile, "handover-key-file", "", "The agents' shared key.")
	flags.StringVar(&p.LayoutFile, "layout-file", "", "The cache's layout, unless its clients do the hashing.")
	flags.StringVar(&p.ServiceDomain, "service-domain", "svc", "What follows the namespace in a Service's name.")
	flags.StringVar(&p.DNSServer, "dns-server", "", "A host and port to ask, in place of those in resolv.conf.")
	flags.DurationVar(&p.GracePeriod, "grace-period", GracePeriod, "What the agents' short waits are fractions of.")
	flags.DurationVar(&p.Linger, "linger", DefaultLinger, "How long to route on while kube-proxy moves on.")
	flags.StringVar(&p.ListenOperator, "listen-operator", "127.0.0.1:"+strconv.Itoa(OperatorPort),
		"Where to answer the operator through a forwarded port.")
	if command == Router {
		flags.StringVar(&p.Cache, "cache", "", "The cache's name.")
		return
	}
	flags.StringVar(&p.Shard, "shard", "", "The shard's name, if not the host's.")
	flags.IntVar(&p.Copies, "copies", 1, "How many pods of the shard hold its contents.")
	flags.DurationVar(&p.Timeout, "handover-timeout", DefaultTimeout, "How long to wait for a successor, and to copy.")
	flags.StringVar(&p.ListenPeers, "listen-peers", ":"+strconv.Itoa(PeerPort), "Where to answer the shard's other pods.")
	flags.StringVar(&p.ListenLinks, "listen-links", ":"+strconv.Itoa(LinkPort), "Where to answer routers and shards.")
	flags.DurationVar(&p.DNSTTL, "dns-ttl", 30*time.Second, "How long the cluster's DNS may cache an answer.")
	flags.StringVar(&p.OutcomeFile, "outcome-file", "/dev/termination-log", "Where to say how the handover ended.")
}
