package rig

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/server"
)

const restartDelay = 300 * time.Millisecond

// forwardedPort stands for the operator's port on a pod's own loopback.
const forwardedPort = contract.OperatorPort + 10

// CoresVariable gives every agent that GOMAXPROCS, and so as many loops and links as it has on a larger machine.
const CoresVariable = "AGENT_GOMAXPROCS"

// processAttributes are those of every agent that a test starts.
var processAttributes syscall.SysProcAttr

// Spec is a pod's template.
type Spec struct {
	// Memcached are its arguments.
	Memcached []string
	// Storage gives memcached 1Gi of extstore, as the operator would.
	Storage bool
	// Agent changes the agent's options.
	Agent func(*contract.Options)
	// Program replaces the shard's agent.
	Program string
	// Release replaces it with that release's.
	Release Release
	// NeverStarts is a pod that has an address and nothing else, as when its image cannot be pulled.
	NeverStarts bool
	// NeverReady keeps the pod out of the Service, as an unmet readiness gate does.
	NeverReady bool
	// Broken pods have a memcached that does not start.
	Broken bool
	// Plain pods stand for those without Handover: they are ready, and answer no agent.
	Plain bool
	// Unhashed pods have no layout, also in a Cache.
	Unhashed bool
	// Copies is that of the spec, where 0 is 1. With 2, a shard of a Cache has a second Deployment.
	Copies int
}

// Pod is an agent and its memcached.
type Pod struct {
	IP        netip.Addr
	Memcached *server.Server

	shard    *Shard
	spec     Spec
	revision int
	// second means that it is of the second Deployment.
	second bool
	dir    string

	agent                     atomic.Pointer[os.Process]
	ready, terminating, ended atomic.Bool
	calls                     atomic.Int64
	// The rest of these are what the operator says of it, and has heard.
	retired, excused, dropped, unheard, isAsked atomic.Bool
	heardAt                                     atomic.Pointer[time.Time]
	grace                                       atomic.Int64
	report                                      atomic.Pointer[contract.Report]
	// crash guards Memcached, which the test may restart while the pod ends.
	crash sync.Mutex
}

func (s *Shard) start(spec Spec, revision int) *Pod {
	s.t.Helper()
	return s.startIn(false, spec, revision)
}

func (s *Shard) startIn(second bool, spec Spec, revision int) *Pod {
	s.t.Helper()
	if spec.Release != "" {
		program, err := spec.Release.agent()
		must.Succeed(s.t, err)
		spec.Program = program
	}
	dir, err := os.MkdirTemp("", "pod") // the path of t.TempDir can be too long for a socket
	if err != nil {
		s.t.Fatal(err)
	}
	args := spec.Memcached
	if spec.Storage {
		args = append([]string{storageArg(dir)}, args...)
	}
	p := &Pod{shard: s, spec: spec, revision: revision, second: second, dir: dir, Memcached: server.Unix(s.t, args...)}
	if spec.Broken || s.name == "" {
		p.Memcached.Kill()
	}
	s.mutex.Lock()
	ip := s.service.As4()
	ip[3] = byte(10 + len(s.pods))
	p.IP = netip.AddrFrom4(ip)
	s.pods = append(s.pods, p)
	s.mutex.Unlock()

	ctx, end := context.WithCancel(s.ctx)
	var running sync.WaitGroup
	s.t.Cleanup(func() {
		end()
		running.Wait()
		if _, measuring := s.t.(*testing.B); s.t.Failed() && !measuring {
			s.t.Logf("The agent at %s:\n%s", p.IP, p.Log())
		}
		_ = os.RemoveAll(dir)
	})
	if spec.Plain {
		p.ready.Store(true)
	}
	if spec.Plain || spec.NeverStarts {
		return p
	}
	if !s.options.DirectLink {
		for dialled, behind := range map[uint16]uint16{contract.PeerPort: s.peerPort(), contract.LinkPort: s.linkPort()} {
			listener := s.listen(p.IP, dialled)
			running.Go(func() {
				s.proxy(ctx, listener, func() (string, bool) { p.calls.Add(1); return p.address(behind), true })
			})
		}
	}
	if s.cache != nil {
		p.mountLayout()
		running.Go(func() { p.keepLayoutMounted(ctx) })
	}
	running.Go(func() { p.keepRunning(ctx); end() })
	running.Go(func() { p.probe(ctx) })
	return p
}

// keepRunning restarts the agent until the pod is terminating.
func (p *Pod) keepRunning(ctx context.Context) {
	for ; ctx.Err() == nil && !p.terminating.Load(); time.Sleep(restartDelay) {
		if err := p.runAgent(ctx); err != nil {
			p.shard.t.Error(err)
			break
		}
		if p.ready.Store(false); p.terminating.Load() {
			break
		}
	}
	p.crash.Lock()
	defer p.crash.Unlock()
	p.Memcached.Kill()
	p.ended.Store(true)
}

func (p *Pod) runAgent(ctx context.Context) error {
	log, err := os.OpenFile(p.path("log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	attributes := processAttributes
	args := p.options().Args()
	if p.spec.Release != "" {
		args = p.spec.Release.args(p.options(), p.shard.domain())
	}
	cmd := exec.CommandContext(ctx, cmp.Or(p.spec.Program, p.shard.options.Agent), args...)
	cmd.Env = append(os.Environ(), contract.PodIPVariable+"="+p.IP.String(), contract.PodUIDVariable+"="+p.dir,
		contract.PodNamespaceVariable+"="+p.shard.options.Namespace, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	if cores := os.Getenv(CoresVariable); cores != "" {
		cmd.Env = append(cmd.Env, "GOMAXPROCS="+cores)
	}
	cmd.Stderr, cmd.SysProcAttr = log, &attributes
	if err := cmd.Start(); err != nil && ctx.Err() == nil {
		return err
	} else if err == nil {
		p.agent.Store(cmd.Process)
		if p.terminating.Load() {
			_ = cmd.Process.Signal(syscall.SIGTERM)
		}
		// An agent that a signal ended has no exit code.
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
			return err
		}
	}
	return nil
}

func (p *Pod) options() contract.Options {
	s, o := p.shard, contract.Defaults(contract.Shard)
	o.Memcached, o.HTTP, o.SharedDir = p.Memcached.Address, p.address(contract.HTTPPort), p.dir
	h := &o.Peers
	h.KeyFile, h.Shard, h.GracePeriod = s.options.KeyFile, s.name, s.options.Grace
	o.Clients.Listen, h.ListenPeers = p.address(ClientPort), p.address(s.peerPort())
	h.DNSServer, h.DNSTTL, h.OutcomeFile = s.dns.address, dnsTTL, p.path("outcome")
	h.ServiceDomain, h.Timeout, h.ListenOperator = serviceDomain, s.options.Grace*3/4, p.address(forwardedPort)
	if h.Linger = min(3*time.Second, s.options.Grace/10); s.cache != nil && !p.spec.Unhashed {
		h.LayoutFile, h.ListenLinks = p.path("layout"), p.address(s.linkPort())
	}
	if h.Copies = max(p.spec.Copies, 1); p.spec.Storage {
		o.StorageDir = p.dir
	}
	if at := slices.Index(p.spec.Memcached, "-I"); at >= 0 {
		mebibytes, _ := strconv.Atoi(strings.TrimSuffix(p.spec.Memcached[at+1], "m"))
		o.Clients.MaxItemBytes = mebibytes << 20
	}
	if s.name == "" {
		o.Command, h.Cache = contract.Router, cacheName
	} else if p.spec.Release != "" && s.cache != nil && s.cache.hasRouters {
		o.Clients.Listen = ""
	}
	if p.spec.Agent != nil {
		p.spec.Agent(&o)
	}
	return o
}

func (p *Pod) probe(ctx context.Context) {
	for ; ctx.Err() == nil && !p.spec.NeverReady; time.Sleep(2 * tick) {
		_, ok := p.get(contract.ReadyPath)
		p.ready.Store(ok)
	}
}

// Delete tells the agent to stop, and fails the test if that outlives its grace period.
func (p *Pod) Delete() {
	if p.terminating.Swap(true) {
		return
	}
	if agent := p.agent.Load(); agent != nil {
		_ = agent.Signal(syscall.SIGTERM)
	} else if p.spec.NeverStarts {
		p.ended.Store(true)
	}
	p.shard.running.Go(func() {
		select {
		case <-time.After(cmp.Or(time.Duration(p.grace.Load())*time.Second, p.shard.options.Grace)):
			if !p.Ended() {
				p.shard.t.Errorf("the agent at %s outlived its grace period", p.IP)
				p.KillAgent()
			}
		case <-p.shard.ctx.Done():
		}
	})
}

// Vanish ends the pod at once, as a forced deletion does.
func (p *Pod) Vanish() {
	p.terminating.Store(true)
	p.KillAgent()
}

// KillAgent crashes the agent, which then restarts unless the pod is terminating.
func (p *Pod) KillAgent() { _ = p.agent.Load().Kill() }

// KillMemcached crashes memcached, and restarts it.
func (p *Pod) KillMemcached() {
	p.crash.Lock()
	defer p.crash.Unlock()
	if !p.Ended() {
		p.Memcached.Restart()
	}
}

// Process is the running agent.
func (p *Pod) Process() *os.Process { return p.agent.Load() }

// Calls counts the connections that other agents have made to the pod's own address, unless links are direct.
func (p *Pod) Calls() int64 { return p.calls.Load() }

// Ready is the result of the last readiness probe.
func (p *Pod) Ready() bool { return p.ready.Load() && !p.Ended() }

// Ended says whether the pod has gone.
func (p *Pod) Ended() bool { return p.ended.Load() }

func (p *Pod) serving() bool { return p.Ready() && !p.terminating.Load() }

// Dial connects to the pod's client port, whatever the Service does.
func (p *Pod) Dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", p.address(ClientPort))
}

// DialMemcached connects behind the relay.
func (p *Pod) DialMemcached(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", p.Memcached.Address)
}

// Fault switches on a fault of an agent built with the tag `faults`, until undo is called.
func (p *Pod) Fault(name string) (undo func()) {
	if err := os.WriteFile(p.path(name), nil, 0o600); err != nil {
		p.shard.t.Fatal(err)
	}
	return func() { _ = os.Remove(p.path(name)) }
}

// Log is all that the agent has logged, over its restarts.
func (p *Pod) Log() string {
	text, _ := os.ReadFile(p.path("log"))
	return string(text)
}

// AwaitLog waits for the agent to log the text.
func (p *Pod) AwaitLog(text string) {
	p.shard.t.Helper()
	p.shard.Await(p.IP.String()+" logs "+text, func() bool { return strings.Contains(p.Log(), text) })
}

// Outcome is the termination message, or zero if there is none.
func (p *Pod) Outcome() (outcome contract.Outcome) {
	if text, err := os.ReadFile(p.path("outcome")); err == nil {
		if err := json.Unmarshal(text, &outcome); err != nil {
			p.shard.t.Errorf("the termination message %q: %v", text, err)
		}
	}
	return outcome
}

// Metric is the value of a series such as `items{direction="in"}`, after memcached_agent_handover_, or 0.
func (p *Pod) Metric(series string) float64 { return p.metric("memcached_agent_handover_" + series) }

// RouterMetric is the same after memcached_router_.
func (p *Pod) RouterMetric(series string) float64 { return p.metric("memcached_router_" + series) }

// Metrics is the agent's whole page.
func (p *Pod) Metrics() string {
	page, _ := p.get("/metrics")
	return page
}

// Curve is as the operator reads it.
func (p *Pod) Curve() (shard curve.Shard) {
	p.shard.t.Helper()
	response, err := kubelet.Get("http://" + p.address(forwardedPort) + curve.Path)
	must.Succeed(p.shard.t, err)
	defer response.Body.Close()
	must.Succeed(p.shard.t, json.NewDecoder(response.Body).Decode(&shard))
	return shard
}

// Address is that of the pod's client port.
func (p *Pod) Address() string { return p.address(ClientPort) }

func (p *Pod) metric(series string) float64 {
	_, rest, _ := strings.Cut(p.Metrics(), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

var kubelet = http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func (p *Pod) get(path string) (body string, ok bool) {
	response, err := kubelet.Get("http://" + p.address(contract.HTTPPort) + path)
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err == nil && response.StatusCode == http.StatusOK
}

func (p *Pod) address(port uint16) string { return netip.AddrPortFrom(p.IP, port).String() }

func (p *Pod) path(name string) string { return filepath.Join(p.dir, name) }
