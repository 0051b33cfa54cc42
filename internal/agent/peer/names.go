package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/example/memcached-operator/internal/contract"
)

// NoShard is the Shard of a pod that has only a router.
const NoShard = -1

// Name is where a pod belongs.
type Name struct {
	Namespace, Cache string
	Shard            int
}

// ShardName takes a shard such as pages-0.
func ShardName(namespace, shard string) (Name, error) {
	at := strings.LastIndex(shard, "-")
	number, err := strconv.Atoi(shard[at+1:])
	if err != nil || at < 1 {
		return Name{}, fmt.Errorf("the shard's name is %q; it must be one such as pages-0", shard)
	}
	return Name{Namespace: namespace, Cache: shard[:at], Shard: number}, nil
}

func (n Name) String() string { return fmt.Sprintf("%s/%s/%d", n.Namespace, n.Cache, n.Shard) }

// parseName undoes String.
func parseName(text string) (n Name, ok bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 {
		return Name{}, false
	}
	shard, err := strconv.Atoi(parts[2])
	return Name{Namespace: parts[0], Cache: parts[1], Shard: shard}, err == nil
}

// host is such as pages-0.
func (n Name) host() string { return n.Cache + "-" + strconv.Itoa(n.Shard) }

// Hosts are what DNS knows of a shard. None of them needs the operator to be up.
type Hosts struct {
	// Service leads to a ready pod or, with none, to a terminating one. Link stands in for it wherever that exists: the
	// first may lead to routers, or be open to more than the cluster.
	Service, Link string
	// Listed is as in role.Survey.
	Listed string
}

// Hosts are those of the pod's own shard.
func (d *Directory) Hosts() Hosts { return d.hosts(d.options.Self.Shard) }

func (d *Directory) hosts(shard int) Hosts {
	host, full := d.name(shard).host(), fullDomain(d.domain(), d.options.ResolvConf)
	return Hosts{Service: host + "." + full, Link: host + contract.LinkSuffix + "." + full, Listed: host + "-peer." + full}
}

func (d *Directory) domain() string { return d.options.Self.Namespace + "." + d.options.ServiceDomain }

// Serving is as in role.Survey. The kubelet puts the full name of those pods in the hosts file, so only the short form
// reaches DNS. A node's search domain may answer that with anything, so it is held against a full name.
func (d *Directory) Serving(ctx context.Context) []netip.Addr {
	headless := d.options.Self.Cache + "-headless."
	pods, _ := d.Resolve(ctx, d.options.Self.host()+"."+headless+d.domain())
	if len(pods) == 0 {
		return nil
	}
	ofCache, _ := d.Resolve(ctx, headless+fullDomain(d.domain(), d.options.ResolvConf))
	return slices.DeleteFunc(pods, func(pod netip.Addr) bool { return !slices.Contains(ofCache, pod) })
}

// throughService makes a call to the one that has the agents' ports.
func (h Hosts) throughService(call func(host string) (*Conn, Answer, error)) (*Conn, Answer, error) {
	conn, answer, err := call(h.Link)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return call(h.Service)
	}
	return conn, answer, err
}

// fullDomain completes a domain such as shop.svc from the pod's resolv.conf, if it can. A full name is never tried
// outside the cluster, whose servers may hide that it does not exist.
func fullDomain(domain, resolvConf string) string {
	for line := range strings.Lines(resolvConf) {
		words := strings.Fields(line)
		i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, domain+".") })
		if i > 0 && words[0] == "search" {
			return strings.TrimSuffix(words[i], ".") + "."
		}
	}
	return domain
}

// Resolve gives a host's addresses, in the family of the pod's own.
func (d *Directory) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	family := "ip6"
	if d.options.IP.Is4() {
		family = "ip4"
	}
	pods, err := d.options.Resolver.LookupNetIP(ctx, family, host)
	for i := range pods {
		pods[i] = pods[i].Unmap()
	}
	return pods, err
}
