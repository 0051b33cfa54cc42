package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"syscall"

	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/agent/secret"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// clientPort is one that memcached would have if it were bare.
type clientPort struct {
	net.Listener
	// tls is nil for plaintext.
	tls *tls.Config
}

// serveClients has serve accept them on each port, until stop is called or the agent ends.
func serveClients(p process, serve func(net.Listener, *tls.Config) error) (stop func(), err error) {
	ports, err := listenForClients(p)
	if err != nil {
		return nil, err
	}
	listening, stop := context.WithCancel(context.Background())
	for _, port := range ports {
		p.tasks.Add(func(ctx context.Context) error {
			context.AfterFunc(ctx, stop)
			context.AfterFunc(listening, func() { _ = port.Close() })
			return serve(port.Listener, port.tls)
		})
	}
	return stop, nil
}

func listenForClients(p process) (ports []clientPort, err error) {
	given := p.options.Clients
	if given.Listen == "" && given.ListenTLS == "" {
		return nil, errors.New("the agent needs --listen or --listen-tls")
	}
	if given.ListenTLS != "" {
		if p.options.TLSDir == "" {
			return nil, errors.New("--listen-tls needs --tls-dir")
		}
		config, err := p.secrets.TLSConfig(p.options.TLSDir, p.options.RequireClientCert)
		if err != nil {
			return nil, err
		}
		secure, err := router.Listen(given.ListenTLS, given.Backlog)
		if err != nil {
			return nil, err
		}
		ports = append(ports, clientPort{secure, config})
	}
	if given.Listen != "" {
		plain, err := router.Listen(given.Listen, given.Backlog)
		return append(ports, clientPort{Listener: plain}), err
	}
	return ports, nil
}

// clientLogins are those that clients must present one of, or nil if they need not.
func clientLogins(p process) (*secret.Logins, error) {
	if p.options.AuthDir == "" {
		return nil, nil
	}
	logins := &secret.Logins{}
	read := func() { logins.Read(filepath.Join(filepath.Dir(p.options.Peers.KeyFile), credentials.RecordKey)) }
	read()
	p.tasks.AddEverySecond(read)
	return logins, p.secrets.KeepLogin(p.options.AuthDir, logins)
}

// checkDescriptors refuses to start, as memcached does. Out of descriptors, the agent could not hand the shard over.
func checkDescriptors(connections int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	if needed := contract.Descriptors(int32(connections)); uint64(needed) > limit.Cur {
		return fmt.Errorf("spec.maxConnections is %d, which needs %d open files, but the node allows %d: lower it",
			connections, needed, limit.Cur)
	}
	return nil
}
