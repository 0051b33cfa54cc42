package ownership

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// surveyTimeout is for each of a survey's two halves: DNS, and the pods.
const surveyTimeout = time.Second

// survey looks at the shard. The failure is that of a pod that should have answered.
func (p *Pod) survey(ctx context.Context) (role.Survey, *steps.Failure) {
	s := role.Survey{Began: time.Now(), Answers: map[netip.Addr]role.Status{}}
	trouble := p.lookUp(ctx, &s)
	s.ServerDown = p.options.Watchdog.IsDown()

	own, inDNS := p.status(), s.Listed
	if notice, fresh := p.operatorsList(); fresh {
		s.Listed, s.Excused, s.Unstarted, s.FromOperator = notice.Pods, notice.Excused, notice.Unstarted, true
	}
	known := slices.Concat(s.Listed, inDNS, s.Serving, own.Heirs, own.Overruled, []netip.Addr{own.Via, s.BehindService})
	pods := slices.Clone(known)
	if !own.Phase.Owns() {
		pods = append(pods, p.options.Directory.Fenced().Sought(s.Began)...)
	}
	pods = slices.DeleteFunc(pods, func(pod netip.Addr) bool { return !pod.IsValid() || pod == own.Pod })
	slices.SortFunc(pods, netip.Addr.Compare)

	for _, r := range p.askAll(ctx, slices.Compact(pods)) {
		switch {
		case r.fenced: // as good as silent, so a claim overrules it
			s.Listed, s.Excused = append(slices.Clip(s.Listed), r.pod), append(slices.Clip(s.Excused), r.pod)
		case errors.Is(r.err, peer.ErrStranger):
			s.Strangers = append(s.Strangers, r.pod)
		// A Secret that was restored into another namespace seeks pods among the original's.
		case r.err == nil && r.status.Pod == r.pod && slices.Contains(known, r.pod):
			s.Answers[r.pod] = r.status
		case r.err != nil && trouble == nil && slices.Contains(s.Listed, r.pod) &&
			!slices.Contains(s.Excused, r.pod) && !slices.Contains(s.Unstarted, r.pod):
			trouble = steps.Explain(fmt.Errorf("asking the pod at %s: %w", r.pod, r.err), contract.Unreachable)
		}
	}
	if trouble == nil && !slices.Contains(s.Listed, own.Pod) {
		trouble = steps.Fail(contract.Unreachable, "DNS does not list this pod under "+p.options.Directory.Hosts().Listed)
	}
	return s, trouble
}

// response is what came of asking a pod.
type response struct {
	pod    netip.Addr
	status role.Status
	fenced bool
	err    error
}

// askAll also stops a fenced owner at first contact. Should that fail, the next survey tries again.
func (p *Pod) askAll(ctx context.Context, pods []netip.Addr) []response {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	responses := make([]response, len(pods))
	var asking sync.WaitGroup
	for i, pod := range pods {
		asking.Go(func() {
			answer, err := p.ask(ctx, pod.String())
			fenced := err == nil && p.isFenced(answer.UID, pod)
			if fenced && answer.Status.Phase.Owns() {
				_, _ = p.ask(ctx, pod.String(), pod)
			}
			responses[i] = response{pod: pod, status: answer.Status, fenced: fenced, err: err}
		})
	}
	asking.Wait()
	return responses
}

// lookUp fills in what the three names say, and returns why an agent behind the Service refused, if one did.
func (p *Pod) lookUp(ctx context.Context, s *role.Survey) (refusal *steps.Failure) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	directory, hosts := p.options.Directory, p.options.Directory.Hosts()
	var lookups sync.WaitGroup
	lookups.Go(func() {
		var err error
		s.Listed, err = directory.Resolve(ctx, hosts.Listed)
		dns, ok := errors.AsType[*net.DNSError](err)
		s.Unnamed = ok && dns.IsNotFound
	})
	if p.mayGoBare() {
		lookups.Go(func() { s.Serving = directory.Serving(ctx) })
	}

	conn, answer, err := directory.CallService(ctx, peer.Hello{Purpose: peer.ToAsk, From: p.status()})
	lookups.Wait()
	if err == nil {
		conn.Cut()
	}
	s.BehindService = answer.Status.Pod
	if err != nil {
		if f := steps.Explain(err, contract.Unreachable); f.Reason != contract.Unreachable {
			s.Refused, refusal = true, f
		}
	}
	return refusal
}

// mayGoBare holds where a pod without Handover may replace this one, which is never while routers hash.
func (p *Pod) mayGoBare() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return !p.options.HasLayout || p.record.Latest.ClientsHash()
}

func (p *Pod) ask(ctx context.Context, host string, overruled ...netip.Addr) (peer.Answer, error) {
	own := p.status()
	own.Overruled = append(own.Overruled, overruled...)
	conn, answer, err := p.options.Directory.CallPod(ctx, host, peer.Hello{Purpose: peer.ToAsk, From: own})
	if err == nil {
		conn.Cut()
	}
	return answer, err
}

// isFenced goes by the operator's last notice, and by the Secret.
func (p *Pod) isFenced(uid string, ip netip.Addr) bool {
	notice, _ := p.operatorsList()
	return p.options.Directory.Fenced().Holds(uid, ip) || notice.Fenced.Holds(uid, ip)
}
