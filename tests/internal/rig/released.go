package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/example/memcached-operator/internal/contract"
)

// ReleasedCommit is the oldest release that an upgrade may start from.
const ReleasedCommit = "6d44c2a"

// Release is a version whose pods today's agent meets. The zero value is today's agent.
type Release string

// The releases.
const (
	// V1 has no router, and does not answer the operator.
	V1 Release = "v0.1.0"
	V2 Release = "v0.2.0"
)

// Releases are all of them, the oldest first.
var Releases = []Release{V1, V2}

var commits = map[Release]string{V1: ReleasedCommit, V2: "9401b51"}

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
	root := filepath.Join(filepath.Dir(here), "..", "..", "..")
	bin, err := filepath.Abs(cmp.Or(os.Getenv("LOCALBIN"), filepath.Join(root, "bin")))
	if err != nil {
		return "", err
	}
	path := filepath.Join(bin, "agent-"+commits[r])
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := buildCommit(root, commits[r], path); err != nil {
		return "", fmt.Errorf("building the agent of %s: %w", r, err)
	}
	return path, nil
}

func buildCommit(repository, commit, path string) error {
	if err := runIn(repository, "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		return fmt.Errorf("this checkout lacks commit %s; in a shallow clone, run `git fetch --unshallow`: %w", commit, err)
	}
	source, err := os.MkdirTemp("", "released")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	// Another test process may be building too, and must not find half a program.
	unfinished := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(unfinished)

	archive := filepath.Join(source, "source.tar")
	if err := runIn(repository, "git", "archive", "--output", archive, commit); err != nil {
		return err
	}
	if err := runIn(source, "tar", "-xf", archive); err != nil {
		return err
	}
	if err := runIn(source, "go", "build", "-buildvcs=false", "-o", unfinished, "./cmd/agent"); err != nil {
		return err
	}
	return os.Rename(unfinished, path)
}

func runIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return nil
}
