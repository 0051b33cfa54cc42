// Package portforward connects to a port on a pod's loopback, through the API server and the kubelet. That works from
// outside the cluster, and no NetworkPolicy applies to it.
package portforward

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// Conn is one connection.
type Conn struct {
	io.Writer
	data, failure io.Reader
	tunnel        httpstream.Connection
}

// Dial needs the right to create pods/portforward. It tries WebSocket first, as kubectl does, since some gateways pass
// nothing else. That also needs the right to get them. The context is for the dialling alone.
func Dial(ctx context.Context, config *rest.Config, pod types.NamespacedName, port int) (*Conn, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	url := server.JoinPath("api/v1/namespaces", pod.Namespace, "pods", pod.Name, "portforward")
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	tunnel, err := negotiate(ctx, portforward.NewFallbackDialerForStreaming(overWebSocket,
		spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url),
		func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) }))
	if err != nil {
		return nil, err
	}

	defer context.AfterFunc(ctx, func() { _ = tunnel.Close() })()
	open := func(kind string) (httpstream.Stream, error) {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, strconv.Itoa(port))
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(header)
	}
	failure, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, errors.Join(err, tunnel.Close())
	}
	data, err := open(corev1.StreamTypeData)
	if err != nil {
		return nil, errors.Join(err, tunnel.Close())
	}
	return &Conn{Writer: data, data: data, failure: failure, tunnel: tunnel}, nil
}

// negotiate ends with the context, as client-go's dialers do not. For a lost node, the API server can take minutes to
// answer.
func negotiate(ctx context.Context, dialer httpstream.Dialer) (httpstream.Connection, error) {
	var tunnel httpstream.Connection
	result := make(chan error)
	go func() {
		var err error
		tunnel, _, err = dialer.Dial(portforward.PortForwardProtocolV1Name)
		select {
		case result <- err:
		case <-ctx.Done():
			if err == nil {
				_ = tunnel.Close()
			}
		}
	}()
	select {
	case err := <-result:
		return tunnel, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Read ends with the kubelet's words, if it could not keep the connection.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.data.Read(p)
	if err != nil {
		if words, _ := io.ReadAll(io.LimitReader(c.failure, 1<<10)); len(words) > 0 {
			err = errors.New(string(words))
		}
	}
	return n, err
}

// Close also ends a Read.
func (c *Conn) Close() error { return c.tunnel.Close() }
