package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"

	"github.com/example/memcached-operator/internal/agent/httpserver"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

func newDirectory(given contract.Peers, self peer.Name) (*peer.Directory, error) {
	ip, err := netip.ParseAddr(os.Getenv(contract.PodIPVariable))
	if err != nil {
		return nil, fmt.Errorf("%s must be the pod's IP: %w", contract.PodIPVariable, err)
	}
	if given.KeyFile == "" || self.Namespace == "" || given.GracePeriod <= 0 {
		return nil, errors.New("the agent needs --handover-key-file, POD_NAMESPACE and a --grace-period above 0")
	}
	resolver := &net.Resolver{PreferGo: true}
	if given.DNSServer != "" {
		resolver.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, given.DNSServer)
		}
	}
	resolvConf, _ := os.ReadFile("/etc/resolv.conf") // without it the names stay short
	return peer.NewDirectory(peer.Options{
		Self: self, IP: ip, UID: os.Getenv(contract.PodUIDVariable), KeyFile: given.KeyFile,
		ServiceDomain: given.ServiceDomain, ResolvConf: string(resolvConf), Resolver: resolver,
	})
}

// serveOperator opens the operator's ports. o has the handlers, and gets its addresses and identity here.
func serveOperator(p process, directory *peer.Directory, o httpserver.Operator) error {
	p.tasks.AddEverySecond(directory.ReadKey)
	o.Forwarded = p.options.Peers.ListenOperator
	o.Direct = netip.AddrPortFrom(directory.IP(), contract.OperatorPort).String()
	o.TLS, o.UID = directory.ForOperator(), directory.UID()
	return o.Serve(p.tasks)
}

func timing(given contract.Peers) role.Timing {
	return role.Timing{Scale: given.GracePeriod, Timeout: given.Timeout, DNSTTL: given.DNSTTL, Linger: given.Linger}
}

// followLayout reads the mounted layout now, and as the kubelet changes it.
func followLayout(p process, learn func(contract.Layout)) {
	var lastFault string
	read := func() {
		var layout contract.Layout
		text, err := os.ReadFile(p.options.Peers.LayoutFile)
		if err == nil {
			err = json.Unmarshal(text, &layout)
		}
		if err == nil {
			learn(layout)
		} else if err.Error() != lastFault {
			lastFault = err.Error()
			slog.Warn("Cannot read the layout, and going by the last that is known", "error", err)
		}
	}
	read()
	p.tasks.AddEverySecond(read)
}
