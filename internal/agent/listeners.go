package agent

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"sync/atomic"
	"syscall"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// serveClients has serve accept them, until stop is called or the agent ends.
func (a *agent) serveClients(serve func(net.Listener) error) (stop func(), err error) {
	listeners, err := a.listenForClients()
	listening, stop := context.WithCancel(context.Background())
	for _, listener := range listeners {
		a.tasks = append(a.tasks, func(ctx context.Context) error {
			context.AfterFunc(ctx, stop)
			context.AfterFunc(listening, func() { _ = listener.Close() })
			return serve(listener)
		})
	}
	return stop, err
}

func (a *agent) limits() relay.Limits {
	given := a.options.Clients
	return relay.Limits{
		MaxConnections: given.MaxConnections, QueueConnections: given.QueueConnections, IdleTimeout: given.IdleTimeout,
	}
}

// listenForClients opens the ports that memcached would have without Handover.
func (a *agent) listenForClients() (listeners []net.Listener, err error) {
	given := a.options.Clients
	if given.Listen == "" && given.ListenTLS == "" {
		return nil, errors.New("--handover-key-file needs --listen or --listen-tls")
	}
	if given.ListenTLS != "" {
		config, err := a.addRelayCertificate()
		if err != nil {
			return nil, err
		}
		secure, err := listen(given.ListenTLS, given.Backlog)
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, tls.NewListener(secure, config))
	}
	if given.Listen != "" {
		plain, err := listen(given.Listen, given.Backlog)
		return append(listeners, plain), err
	}
	return listeners, nil
}

// listen sets the backlog by listening again, since Go always asks for the system's largest.
func listen(address string, backlog int) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil || backlog == 0 {
		return listener, err
	}
	socket, err := listener.(*net.TCPListener).SyscallConn()
	if err != nil {
		return nil, err
	}
	var refused error
	err = socket.Control(func(fd uintptr) { refused = syscall.Listen(int(fd), backlog) })
	return listener, errors.Join(err, refused)
}

// relayCertificate ends TLS in the agent. Each certificate gets a configuration of its own, so that nothing of
// the last one, its authorities or its sessions, is trusted after it.
type relayCertificate struct {
	requireClientCert bool
	config            atomic.Pointer[tls.Config]
}

func (a *agent) addRelayCertificate() (*tls.Config, error) {
	if a.options.TLSDir == "" {
		return nil, errors.New("--listen-tls needs --tls-dir")
	}
	c := &relayCertificate{requireClientCert: a.options.RequireClientCert}
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.config.Load(), nil },
	}
	return config, a.addCertificate(c)
}

func (c *relayCertificate) take(next *credentials.Certificate) error {
	config := &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{next.Pair}, SessionTicketsDisabled: true,
	}
	if c.requireClientCert {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		for _, authority := range next.Authorities {
			config.ClientCAs.AddCert(authority)
		}
	}
	c.config.Store(config)
	return nil
}

func (*relayCertificate) activate() error { return nil }

// addRelayLogin has the relay ask for the login in memcached's place.
func (a *agent) addRelayLogin() (relay.Login, error) {
	if a.options.AuthDir == "" {
		return relay.Login{}, nil
	}
	l, err := newLogin(a.options.AuthProtocol)
	if err != nil {
		return relay.Login{}, err
	}
	asked := relay.Login{Protocol: relay.SASL, Check: l.admits}
	if l.text {
		asked.Protocol = relay.Text
	}
	return asked, a.addAuthSecret(l)
}
