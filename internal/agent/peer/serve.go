package peer

import (
	"context"
	"errors"
	"net"
	"time"
)

const (
	// maxHandshakes bounds what callers can cost before they have proved the key.
	maxHandshakes    = 64
	handshakeTimeout = 2 * time.Second
	acceptRetryDelay = 200 * time.Millisecond
)

// Serve gives answer each connection and its first message, until ctx ends. It closes the connection afterwards.
func Serve[Request any](ctx context.Context, listener net.Listener, id *Identity, answer func(*Conn, Request)) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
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
			_ = raw.SetDeadline(time.Now().Add(handshakeTimeout))
			var request Request
			conn, err := id.accept(ctx, raw)
			if err == nil {
				request, err = Receive[Request](conn, nil)
			}
			if <-handshakes; err == nil {
				answer(conn, request)
			}
		}()
	}
}

// Call opens a connection with a request, and returns the reply. The context is for that alone.
func Call[Reply, Request any](
	ctx context.Context, dialer *net.Dialer, address string, id *Identity, request Request,
) (_ *Conn, reply Reply, err error) {
	conn, err := id.dial(ctx, dialer, address)
	if err != nil {
		return nil, reply, err
	}
	detach := context.AfterFunc(ctx, conn.Cut)
	if err = Send(conn, request); err == nil {
		reply, err = Receive[Reply](conn, nil)
	}
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Cut()
		return nil, *new(Reply), err
	}
	return conn, reply, nil
}
