// Package peer is how a cache's agents find each other, and their one kind of connection. That is TLS 1.3, on which
// each side gives its Name and proves the cache's key. The caller then sends a Hello, and gets an Answer.
package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// connectTimeout is soon over, since a pod that is gone may never refuse.
	connectTimeout = time.Second
	// callTimeout is longer, since every link to a shard is dialled at once after a handover. On a busy node those
	// handshakes all end late, and to begin them again would only add to the load.
	callTimeout = 3 * time.Second
	maxHops     = 3
)

// errNoOwner means that a pod of the shard has answered, and none that owns it.
var errNoOwner = errors.New("no pod owns the shard")

// Options say where a pod is.
type Options struct {
	Self Name
	// IP and UID are the pod's.
	IP  netip.Addr
	UID string
	// KeyFile is the cache's key, in its mounted Secret.
	KeyFile string

	// ServiceDomain follows the namespace in a Service's name, and ResolvConf is the text of the pod's.
	ServiceDomain, ResolvConf string
	Resolver                  *net.Resolver
}

// Directory is a pod's way to the others of its cache. Its methods are safe for concurrent use.
type Directory struct {
	options Options
	key     *key

	mutex      sync.Mutex
	identities map[int]*identity
	// owners are tried before a shard's Service, which lags behind a handover, and may resolve to an old IP.
	owners map[int]netip.Addr
}

// NewDirectory fails unless the key is usable.
func NewDirectory(options Options) (*Directory, error) {
	d := &Directory{
		options: options, key: &key{file: options.KeyFile},
		identities: map[int]*identity{}, owners: map[int]netip.Addr{},
	}
	if _, err := d.key.valid(); err != nil {
		return nil, err
	}
	return d, nil
}

// Self is where the pod belongs.
func (d *Directory) Self() Name { return d.options.Self }

// IP is the pod's.
func (d *Directory) IP() netip.Addr { return d.options.IP }

// UID is the pod's.
func (d *Directory) UID() string { return d.options.UID }

// Fenced are the pods that the key no longer admits. A running pod sees a new one a minute or so late.
func (d *Directory) Fenced() contract.Fenced {
	return mounted[contract.Fenced](d.key, contract.FencedKey)
}

// ReadKey notices a new key. A replaced one counts from then, so this must not wait for a call.
func (d *Directory) ReadKey() { _, _ = d.key.valid() }

// IsFenced reports whether the pod that gave an answer has been given up as lost.
func (d *Directory) IsFenced(answer Answer) bool {
	return d.Fenced().Holds(answer.UID, answer.Status.Pod)
}

// CallPod reaches one pod of this pod's shard. As in every call, the context is only for the way to the Answer, and the
// caller closes the connection, whether it is accepted or not.
func (d *Directory) CallPod(ctx context.Context, host string, hello Hello) (*Conn, Answer, error) {
	return d.call(ctx, d.options.Self.Shard, host, contract.PeerPort, hello)
}

// CallService reaches whichever pod of this pod's shard its Service leads to.
func (d *Directory) CallService(ctx context.Context, hello Hello) (*Conn, Answer, error) {
	return d.Hosts().throughService(func(host string) (*Conn, Answer, error) { return d.CallPod(ctx, host, hello) })
}

// CallOwnerVia reaches the owner of this pod's shard, which may have moved on from the pod that it starts with.
func (d *Directory) CallOwnerVia(ctx context.Context, via netip.Addr, hello Hello) (*Conn, Answer, error) {
	if !via.IsValid() {
		return nil, Answer{}, errNoOwner
	}
	return d.follow(ctx, d.options.Self.Shard, via.String(), contract.PeerPort, hello)
}

// CallOwner reaches the owner of any shard of a cache that has a layout. The answer has a State.
func (d *Directory) CallOwner(ctx context.Context, shard int, hello Hello) (conn *Conn, answer Answer, err error) {
	d.mutex.Lock()
	last := d.owners[shard]
	d.mutex.Unlock()
	if last.IsValid() {
		conn, answer, err = d.follow(ctx, shard, last.String(), contract.LinkPort, hello)
	}
	if conn == nil {
		conn, answer, err = d.hosts(shard).throughService(func(host string) (*Conn, Answer, error) {
			return d.follow(ctx, shard, host, contract.LinkPort, hello)
		})
	}
	if err == nil && answer.State == nil {
		conn.Cut()
		return nil, Answer{}, fmt.Errorf("%s has no layout", d.name(shard).host())
	}

	d.mutex.Lock()
	defer d.mutex.Unlock()
	// While DNS is down, the last owner is the only way to the shard.
	if _, unresolved := errors.AsType[*net.DNSError](err); err == nil {
		d.owners[shard] = answer.Status.Pod
	} else if !unresolved && d.owners[shard] == last { // or another call has found the new one
		delete(d.owners, shard)
	}
	return conn, answer, err
}

// follow goes from pod to pod, as each says where the owner is.
func (d *Directory) follow(ctx context.Context, shard int, host string, port int, hello Hello) (*Conn, Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var asked []netip.Addr
	for range maxHops {
		conn, answer, err := d.call(ctx, shard, host, port, hello)
		if err != nil {
			return nil, Answer{}, fmt.Errorf("calling %s: %w", d.name(shard).host(), err)
		}
		if answer.Status.Phase.Owns() && !d.IsFenced(answer) {
			return conn, answer, nil
		}
		conn.Cut()
		// Between a surrender and its grant, two pods point at each other.
		via := answer.Status.Via
		if asked = append(asked, answer.Status.Pod); !via.IsValid() || slices.Contains(asked, via) {
			break
		}
		host = via.String()
	}
	return nil, Answer{}, errNoOwner
}

func (d *Directory) call(ctx context.Context, shard int, host string, port int, hello Hello) (*Conn, Answer, error) {
	conn, err := d.dial(ctx, shard, host, port)
	if err != nil {
		return nil, Answer{}, err
	}
	detach := context.AfterFunc(ctx, conn.Cut)
	hello.UID = d.options.UID
	var answer Answer
	if err = Send(conn, hello); err == nil {
		answer, err = receiveAnswer(conn)
	}
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Cut()
		return nil, Answer{}, err
	}
	return conn, answer, nil
}

// dial tries the key before this one too, if that still counts.
func (d *Directory) dial(ctx context.Context, shard int, host string, port int) (*Conn, error) {
	// An idle link to a node that is lost ends in five seconds.
	dialer := &net.Dialer{Timeout: connectTimeout, Resolver: d.options.Resolver, KeepAliveConfig: net.KeepAliveConfig{
		Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 3,
	}}
	proofs, err := d.identity(shard).proofs()
	for _, p := range proofs {
		var raw net.Conn
		if raw, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err != nil {
			break
		}
		var conn *Conn
		if conn, err = handshake(ctx, tls.Client(loop.NewTransport(raw), p.calling)); !errors.Is(err, ErrWrongKey) {
			return conn, err
		}
	}
	return nil, err
}

func (d *Directory) name(shard int) Name {
	return Name{Namespace: d.options.Self.Namespace, Cache: d.options.Self.Cache, Shard: shard}
}

func (d *Directory) identity(shard int) *identity {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.identities[shard] == nil {
		d.identities[shard] = &identity{key: d.key, derive: func(key []byte) (sides, error) {
			return between(d.options.Self, d.name(shard), key)
		}}
	}
	return d.identities[shard]
}
