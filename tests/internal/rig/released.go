package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/releases"
)

// Release is a version whose pods today's agent meets. The zero value is today's agent.
type Release string

// The releases.
const (
	// V1 has no router, and does not answer the operator.
	V1 Release = "v0.1.0"
	V2 Release = "v0.2.0"
)

// Releases are all of them, the oldest first.
var Releases = func() (all []Release) {
	for _, r := range releases.All() {
		all = append(all, Release(r.Version))
	}
	return all
}()

// args spells the flags out, since a release's do not change with today's.
func (r Release) args(o contract.Options, domain string) (args []string) {
	c, p := o.Clients, o.Peers
	flags := map[string]any{
		"memcached": o.Memcached, "http": o.HTTP, "shared-dir": o.SharedDir,
		"tls-dir": o.TLSDir, "require-client-cert": o.RequireClientCert,
		"auth-dir": o.AuthDir, "auth-protocol": o.AuthProtocol,
		"listen": c.Listen, "listen-tls": c.ListenTLS, "max-connections": c.MaxConnections,
		"handover-key-file": p.KeyFile, "handover-domain": domain, "shard": p.Shard, "listen-peers": p.ListenPeers,
		"grace-period": p.GracePeriod, "dns-server": p.DNSServer, "dns-ttl": p.DNSTTL, "outcome-file": p.OutcomeFile,
	}
	if r != V1 {
		flags["storage-dir"], flags["handover-timeout"], flags["listen-operator"] = o.StorageDir, p.Timeout, p.ListenOperator
		flags["layout-file"], flags["listen-links"], flags["router-for"] = p.LayoutFile, p.ListenLinks, p.Cache
	}
	for name, value := range flags {
		if value != "" {
			args = append(args, fmt.Sprint("--", name, "=", value))
		}
	}
	return args
}

// building keeps parallel tests from building one release twice.
var building sync.Mutex

// agent returns the path of the release's agent. It builds that from git once, into LOCALBIN.
func (r Release) agent() (string, error) {
	building.Lock()
	defer building.Unlock()
	_, here, _, _ := runtime.Caller(0)
	build := exec.Command(filepath.Join(filepath.Dir(here), "../../../hack/build-release"), string(r), "agent")
	build.Stderr = os.Stderr
	path, err := build.Output()
	if err != nil {
		return "", fmt.Errorf("building the agent of %s: %w", r, err)
	}
	return strings.TrimSpace(string(path)), nil
}
