package handover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// surveyTimeout is for each of a survey's two halves: DNS, and the pods.
const surveyTimeout = time.Second

// Names are what DNS knows of a shard. None of them needs the operator to be up.
type Names struct {
	// Service leads to a ready pod or, with none, to a terminating one.
	Service string
	// Listed and Serving are as in role.Survey.
	Listed, Serving string
}

// ShardNames takes a shard such as pages-0, a domain such as shop.svc, and the pod's resolv.conf.
func ShardNames(shard, domain, resolvConf string) Names {
	cache := shard[:max(strings.LastIndex(shard, "-"), 0)]
	// The kubelet puts the full form of this name in the pod's hosts file, so only the short form reaches DNS.
	serving := shard + "." + cache + "-headless." + domain
	domain = FullDomain(domain, resolvConf)
	return Names{Service: shard + "." + domain, Listed: shard + "-peer." + domain, Serving: serving}
}

// BehindRouters are the names of a shard whose usual ones lead to routers. All its pods use Handover.
func (n Names) BehindRouters() Names {
	return Names{Service: strings.Replace(n.Service, ".", contract.LinkSuffix+".", 1), Listed: n.Listed}
}

// FullDomain completes a domain such as shop.svc from the pod's resolv.conf, if it can. A full name is never tried
// outside the cluster, whose servers may hide that it does not exist.
func FullDomain(domain, resolvConf string) string {
	for line := range strings.Lines(resolvConf) {
		words := strings.Fields(line)
		i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, domain+".") })
		if i > 0 && words[0] == "search" {
			return strings.TrimSuffix(words[i], ".") + "."
		}
	}
	return domain
}

// survey looks at the shard. The failure is that of a pod that should have answered.
func (p *Pod) survey(ctx context.Context) (role.Survey, *steps.Failure) {
	s := role.Survey{Began: time.Now(), Answers: map[netip.Addr]role.Status{}}
	trouble := p.lookUp(ctx, &s)

	own, inDNS := p.status(), s.Listed
	if notice, fresh := p.operatorsList(); fresh {
		s.Listed, s.Excused, s.Unstarted, s.FromOperator = notice.Pods, notice.Excused, notice.Unstarted, true
	}
	pods := slices.Concat(s.Listed, inDNS, s.Serving, own.Heirs, own.Overruled, []netip.Addr{own.Via, s.BehindService})
	if !own.Phase.Owns() {
		pods = append(pods, p.options.Identity.Key.Fenced().Sought(s.Began)...)
	}
	pods = slices.DeleteFunc(pods, func(pod netip.Addr) bool { return !pod.IsValid() || pod == own.Pod })
	slices.SortFunc(pods, netip.Addr.Compare)

	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var (
		asking sync.WaitGroup
		mutex  sync.Mutex
	)
	for _, pod := range slices.Compact(pods) {
		asking.Go(func() {
			answer, err := p.ask(ctx, pod.String())
			isFenced := err == nil && p.isFenced(answer.UID, pod)
			if isFenced && answer.Status.Phase.Owns() {
				p.standDown(ctx, pod)
			}
			mutex.Lock()
			defer mutex.Unlock()
			switch {
			case isFenced: // as good as silent, so a claim overrules it
				s.Listed, s.Excused = append(slices.Clip(s.Listed), pod), append(slices.Clip(s.Excused), pod)
			case err == nil && answer.Status.Pod == pod:
				s.Answers[pod] = answer.Status
			case err != nil && trouble == nil && slices.Contains(s.Listed, pod) &&
				!slices.Contains(s.Excused, pod) && !slices.Contains(s.Unstarted, pod):
				trouble = steps.Explain(fmt.Errorf("asking the pod at %s: %w", pod, err), contract.Unreachable)
			}
		})
	}
	asking.Wait()
	if trouble == nil && !slices.Contains(s.Listed, own.Pod) {
		trouble = steps.Fail(contract.Unreachable, "DNS does not list this pod under "+p.options.Names.Listed)
	}
	return s, trouble
}

// lookUp fills in what the three names say, and returns why an agent behind the Service refused, if one did.
func (p *Pod) lookUp(ctx context.Context, s *role.Survey) (refusal *steps.Failure) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var lookups sync.WaitGroup
	lookups.Go(func() {
		var err error
		s.Listed, err = p.resolve(ctx, p.options.Names.Listed)
		dns, ok := errors.AsType[*net.DNSError](err)
		s.Unnamed = ok && dns.IsNotFound
	})
	if p.options.Names.Serving != "" {
		lookups.Go(func() { s.Serving, _ = p.resolve(ctx, p.options.Names.Serving) })
	}

	answer, err := p.ask(ctx, p.options.Names.Service)
	lookups.Wait()
	if s.BehindService = answer.Status.Pod; err != nil {
		if f := steps.Explain(err, contract.Unreachable); f.Reason != contract.Unreachable {
			s.Refused, refusal = true, f
		}
	}
	return refusal
}

func (p *Pod) resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	family := "ip6"
	if p.options.Self.Is4() {
		family = "ip4"
	}
	pods, err := p.options.Resolver.LookupNetIP(ctx, family, name)
	for i := range pods {
		pods[i] = pods[i].Unmap()
	}
	return pods, err
}
