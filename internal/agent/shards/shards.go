// Package shards is how a router, or a shard in a move, finds and calls the pod that owns another shard.
package shards

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

// Version names the protocol between routers and shards, as peer.Version does that of a handover.
const Version = "memcached-router/1"

const (
	// connectTimeout is soon over, since a pod that is gone may never refuse.
	connectTimeout = time.Second
	// callTimeout is longer, since every link to a shard is dialled at once after a goodbye. On a busy node those
	// handshakes all end late, and to begin them again would only add to the load.
	callTimeout = 3 * time.Second
)

// Purpose is what a connection is for.
type Purpose string

// The purposes.
const (
	ToAsk   Purpose = "ask"   // the answer is all
	ToRoute Purpose = "route" // clients' commands follow, unframed, each with a no-op behind it
	ToGive  Purpose = "give"  // the caller goes on with the orders of a copy
)

// Call opens every connection.
type Call struct {
	Purpose Purpose `json:"purpose"`
	// Layout is the newest that the caller knows.
	Layout contract.Layout `json:"layout"`
	// Link names a router's link, which replaces any other of that name. Binary is its protocol.
	Link   string `json:"link,omitempty"`
	Binary bool   `json:"binary,omitempty"`
	// Giver and UID are a calling shard's number, and its pod's.
	Giver int    `json:"giver,omitempty"`
	UID   string `json:"uid,omitempty"`
}

// Answer is the reply to a Call.
type Answer struct {
	Pod netip.Addr `json:"pod"`
	UID string     `json:"uid"`
	// State is nil unless the pod owns the shard. Via is then the pod that does, if it knows one.
	State *holdings.State `json:"state,omitempty"`
	Via   netip.Addr      `json:"via,omitzero"`
	// Accepted means that the connection goes on.
	Accepted bool `json:"accepted"`
	// Unix is its memcached's clock, and MaxItemBytes its -I.
	Unix         int64 `json:"unix,omitempty"`
	MaxItemBytes int   `json:"maxItemBytes,omitempty"`
	// Swallows tells what its memcached does after a protocol.Disputed request.
	Swallows bool `json:"swallows,omitempty"`
}

// ErrNoOwner means that a pod of the shard has answered, and none that owns it.
var ErrNoOwner = errors.New("no pod owns the shard")

// Directory knows where a cache's shards are.
type Directory struct {
	// Cache is its name, and Domain holds its Services.
	Cache, Domain string
	Key           *peer.Key
	Resolver      *net.Resolver

	mutex sync.Mutex
	known map[int]*entry
}

type entry struct {
	identity *peer.Identity
	// owner is tried before the Service, which lags behind a handover, and whose name may resolve to an old IP.
	owner netip.Addr
}

func (d *Directory) update(shard int, change func(*entry)) entry {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.known == nil {
		d.known = map[int]*entry{}
	}
	if d.known[shard] == nil {
		d.known[shard] = &entry{identity: &peer.Identity{Key: d.Key, Shard: d.name(shard), Version: Version}}
	}
	change(d.known[shard])
	return *d.known[shard]
}

func (d *Directory) name(shard int) string { return d.Cache + "-" + strconv.Itoa(shard) }

// Identity is that of a shard.
func (d *Directory) Identity(shard int) *peer.Identity {
	return d.update(shard, func(*entry) {}).identity
}

// IsFenced reports whether the pod that gave an answer has been given up as lost.
func (d *Directory) IsFenced(answer Answer) bool {
	return d.Key.Fenced().Holds(answer.UID, answer.Pod)
}

// Call reaches the shard's owner. The context is for that alone.
func (d *Directory) Call(ctx context.Context, shard int, call Call) (*peer.Conn, Answer, error) {
	last := d.update(shard, func(*entry) {}).owner
	if last.IsValid() {
		if conn, answer, err := d.follow(ctx, shard, last.String(), call); err == nil {
			return conn, answer, nil
		}
	}
	conn, answer, err := d.follow(ctx, shard, d.name(shard)+contract.LinkSuffix+"."+d.Domain, call)
	// While DNS is down, the last owner is the only way to the shard.
	if _, unresolved := errors.AsType[*net.DNSError](err); err != nil && !unresolved {
		d.update(shard, func(e *entry) {
			if e.owner == last { // or another call has found the new one
				e.owner = netip.Addr{}
			}
		})
	}
	return conn, answer, err
}

func (d *Directory) follow(ctx context.Context, shard int, host string, call Call) (*peer.Conn, Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// An idle link to a node that is lost ends in five seconds.
	dialer := &net.Dialer{Timeout: connectTimeout, Resolver: d.Resolver, KeepAliveConfig: net.KeepAliveConfig{
		Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 3,
	}}
	const maxHops = 3
	for range maxHops {
		address := net.JoinHostPort(host, strconv.Itoa(contract.LinkPort))
		conn, answer, err := peer.Call[Answer](ctx, dialer, address, d.Identity(shard), call)
		if err != nil {
			return nil, answer, fmt.Errorf("calling %s: %w", d.name(shard), err)
		}
		if answer.State != nil && !d.IsFenced(answer) {
			d.update(shard, func(e *entry) { e.owner = answer.Pod })
			return conn, answer, nil
		}
		if conn.Cut(); !answer.Via.IsValid() {
			break
		}
		host = answer.Via.String()
	}
	return nil, Answer{}, ErrNoOwner
}
