package agents

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/proof"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

const (
	// directTimeout leaves most of a request's time for a forwarded port.
	directTimeout = 2 * time.Second
	// An agent that has just started refuses so many calls before that is worth a forwarded port.
	refusalsToForward = 2
)

// Ways are those to a pod.
type Ways struct {
	// Direct dials its address. It is nil for an operator outside the cluster, where that may be anyone's.
	Direct func(ctx context.Context, network, address string) (net.Conn, error)
	// Forward connects to a port on its loopback.
	Forward func(ctx context.Context, pod types.NamespacedName, port int) (io.ReadWriteCloser, error)
}

// dial takes the direct way, where there is one and it works.
func (c *client) dial(ctx context.Context, q rollout.Question, port int) (io.ReadWriteCloser, error) {
	if c.ways.Direct == nil || !q.Agent.TakesCalls() || !q.IP.IsValid() {
		return c.ways.Forward(ctx, q.Pod, port)
	}
	conn, direct := c.dialDirect(ctx, q.IP)
	if direct == nil {
		c.wasDirect = true
		return conn, nil
	}
	if c.wasDirect && q.Notice.GraceSeconds > 0 { // it was leaving, and has ended
		return nil, direct
	}
	if errors.Is(direct, syscall.ECONNREFUSED) && c.refusals < refusalsToForward {
		c.refusals++
		return nil, direct
	}
	forwarded, err := c.ways.Forward(ctx, q.Pod, port)
	if err != nil {
		return nil, fmt.Errorf("dialling the pod: %w; forwarding a port: %w", direct, err)
	}
	return forwarded, nil
}

// dialDirect tries the cache's last keys too, which a pod has until its kubelet has caught up.
func (c *client) dialDirect(ctx context.Context, ip netip.Addr) (_ net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, directTimeout)
	defer cancel()
	err = errors.New("the cache has no handover key")
	for _, key := range c.keys() {
		var config *tls.Config
		if config, err = proof.ForOperator(key, c.cache.Namespace, c.cache.Name); err != nil {
			return nil, err
		}
		var raw net.Conn
		if raw, err = c.ways.Direct(ctx, "tcp", netip.AddrPortFrom(ip, contract.OperatorPort).String()); err != nil {
			return nil, err
		}
		conn := tls.Client(raw, config)
		if err = conn.HandshakeContext(ctx); err == nil {
			return conn, nil
		}
		_ = raw.Close()
	}
	return nil, err
}
