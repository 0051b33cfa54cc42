package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
)

const (
	// maxHandshakes bounds what callers can cost before they have proved the key.
	maxHandshakes    = 64
	handshakeTimeout = 2 * time.Second
	acceptRetryDelay = 200 * time.Millisecond
)

// Handler is the pod that is called.
type Handler interface {
	// Answer is given each call from the pod's own cache. The connection is closed when it returns.
	Answer(*Call)
	// Knows reports whether the operator, or the pod's own record, has a pod as one of the shard's.
	Knows(uid string, ip netip.Addr) bool
}

// Call is a connection that awaits its Answer.
type Call struct {
	Conn *Conn
	Hello
}

// Reply sends the answer.
func (c *Call) Reply(answer Answer) error {
	_ = c.Conn.SetDeadline(time.Now().Add(handshakeTimeout))
	return sendAnswer(c.Conn, answer)
}

// Serve accepts calls until ctx ends. Those that it has accepted live on.
func (d *Directory) Serve(ctx context.Context, listener net.Listener, pod Handler) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	config := d.identity(d.options.Self.Shard).answering()
	handshakes := make(chan struct{}, maxHandshakes)
	for {
		raw, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptRetryDelay) // out of descriptors, most likely
			continue
		}
		handshakes <- struct{}{}
		go func() {
			defer raw.Close()
			call, err := accept(ctx, tls.Server(loop.NewTransport(raw), config))
			<-handshakes
			if err == nil && d.admits(ctx, call, pod) {
				pod.Answer(call)
			}
		}()
	}
}

func accept(ctx context.Context, secured *tls.Conn) (*Call, error) {
	_ = secured.SetDeadline(time.Now().Add(handshakeTimeout))
	conn, err := handshake(ctx, secured)
	if err != nil {
		return nil, err
	}
	hello, err := Read[Hello](conn, nil)
	return &Call{Conn: conn, Hello: hello}, err
}

func (d *Directory) admits(ctx context.Context, call *Call, pod Handler) bool {
	if caller, named := nameIn(call.Conn.ConnectionState()); named {
		return call.fits(caller, d.options.Self)
	}
	return d.admitsReleased(ctx, call, pod)
}
