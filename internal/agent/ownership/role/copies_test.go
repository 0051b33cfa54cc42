package role

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/failover"
)

var seeds = flag.Uint64("seeds", 1000, "How many histories of a shard with two copies to simulate.")

// A shard with two copies is rolled out and drained, while clients read, write and flush, and scaling takes a key away
// and back. Messages are late or lost, and a second operator acts on what it knew long ago. In even seeds, faults come
// one at a time, and nothing may be lost. In odd ones they pile up, and nothing may be stale.
func TestTwoCopies(t *testing.T) {
	seen := map[string]int{}
	for seed := range *seeds {
		s := newShard(seed, seen)
		if err := s.run(); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, strings.Join(s.trace[max(len(s.trace)-40, 0):], "\n"))
		}
	}
	for _, event := range []string{
		"succeeds, planned true", "succeeds, planned false", "carries a backup on", "claims", "surrenders a key",
		"takes a key", "is the survivor", "has refused", "is dropped", "is too late to be the survivor",
	} {
		if seen[event] == 0 {
			t.Errorf("in no history, a pod %s: %v", event, seen)
		}
	}
}

func TestTwoCopiesNeedEachRule(t *testing.T) {
	for _, rule := range []string{"the lease", "the held reply", "the held read"} {
		var err error
		for seed := uint64(0); seed < 1000 && err == nil; seed++ {
			s := newShard(seed, map[string]int{})
			s.without = rule
			err = s.run()
		}
		if err == nil || !strings.Contains(err.Error(), "after write") {
			t.Errorf("without %s, want a stale read, and got %v", rule, err)
		}
	}
}

const (
	simStep = 50 * time.Millisecond
	// A node that is cut off for longer is given up.
	nodePatience = 8 * time.Second
)

type shard struct {
	*rand.Rand
	now time.Time
	// without names a rule to leave out.
	without string
	// single means that faults come one at a time.
	single, faulty bool

	pods              []*member
	created, revision int
	messages          []message
	// cuts have when messages pass again from one pod to another, where the empty UID is the operators.
	cuts map[[2]string]time.Time

	operators [2]operator
	record    contract.Failover
	version   int
	fenced    []string

	// shown is each key's last write that a client knows of. isAway means that the other shard has the moving key.
	shown    [keyCount]int
	writes   int
	isAway   bool
	servedAt time.Time
	failure  error

	trace []string
	seen  map[string]int
}

type message struct {
	at      time.Time
	to      *member
	agent   *agent
	deliver func()
}

type operator struct {
	// It stands still until frozenUntil, and then acts once on what it had.
	frozenUntil time.Time
	pods        failover.Pods
	heardAt     map[string]time.Time
	version     int
	notice
}

type notice struct {
	contract.Roster
	fenced []string
}

func newShard(seed uint64, seen map[string]int) *shard {
	s := &shard{
		Rand: rand.New(rand.NewPCG(seed, 2)), now: epoch, single: seed%2 == 0, seen: seen, cuts: map[[2]string]time.Time{},
	}
	for i := range s.operators {
		s.operators[i] = operator{pods: failover.Pods{}, heardAt: map[string]time.Time{}}
	}
	return s
}

func (s *shard) run() error {
	if err := s.settle(); err != nil {
		return err
	}
	for range 2 {
		s.faulty = true
		s.change()
		s.pass(time.Duration(s.IntN(80)) * simStep)
		if s.single {
			s.disturbOnce()
		}
		for faults := 2 + s.IntN(5); !s.single && faults > 0; faults-- {
			s.disturb(s.pods[s.IntN(len(s.pods))], s.IntN(10))
			s.pass(time.Duration(s.IntN(4<<s.IntN(6))) * simStep)
		}
		if err := s.settle(); err != nil {
			return err
		}
	}
	return nil
}

// change begins a rollout, or an eviction, or neither.
func (s *shard) change() {
	switch s.IntN(3) {
	case 0:
		s.revision++
	case 1:
		s.delete(s.pods[s.IntN(len(s.pods))])
	}
}

func (s *shard) disturbOnce() {
	p, fault, began := s.pods[s.IntN(len(s.pods))], s.IntN(8), s.now
	// The kubelet restarts nothing in a pod that is stopping.
	if needsNoOperator := fault <= 1 && p.deletedAt.IsZero() && p.revision == s.revision; needsNoOperator {
		s.freezeOperators(12 * time.Second)
	}
	s.disturb(p, fault)
	s.faulty = false
	for s.pass(Lease + time.Second); s.now.Sub(s.servedAt) > simStep && s.failure == nil; s.pass(simStep) {
		if s.now.Sub(began) > 10*time.Second {
			s.failure = fmt.Errorf("nothing has been served since %v", s.servedAt.Sub(epoch))
		}
	}
}

func (s *shard) disturb(p *member, fault int) {
	other, lasts := s.pods[s.IntN(len(s.pods))], time.Second/2<<s.IntN(6)
	cut := func(from, to string) { s.cuts[[2]string{from, to}] = s.now.Add(lasts) }
	switch fault {
	case 0:
		s.note(p, "crashes")
		if s.crash(p); s.single {
			p.upAt = s.now.Add(time.Second)
		}
	case 1:
		s.note(p, "loses its memcached")
		p.items, p.instance = [keyCount]int{}, p.instance+1
	case 2, 3:
		s.note(p, fmt.Sprint("stalls for ", lasts))
		p.stalledUntil = s.now.Add(lasts)
	case 4:
		s.note(p, "is deleted by force")
		s.delete(p)
		p.vanished, p.endAt = true, s.now.Add(lasts/4)
	case 5:
		s.note(p, fmt.Sprint("is not heard by ", other.UID, " for ", lasts))
		cut(p.UID, other.UID)
	case 6, 7:
		s.note(p, fmt.Sprint("is cut off for ", lasts))
		for _, other := range append(slices.Clone(s.pods), &member{}) {
			cut(p.UID, other.UID)
			cut(other.UID, p.UID)
		}
	case 8:
		s.operators[s.IntN(2)].frozenUntil = s.now.Add(lasts)
	default:
		s.change()
	}
}

func (s *shard) freezeOperators(lasts time.Duration) {
	for i := range s.operators {
		s.operators[i].frozenUntil = s.now.Add(lasts)
	}
}

// settle ends the faults, and waits for two copies.
func (s *shard) settle() error {
	s.faulty = false
	for end := s.now.Add(4 * time.Minute); s.failure == nil && !s.isAtRest(); s.pass(4 * simStep) {
		if s.now.After(end) {
			for _, p := range s.pods {
				if p.agent != nil {
					s.note(p, fmt.Sprintf("ends as %+v", p.Status()))
				}
			}
			return fmt.Errorf("the shard has not come to rest, with the record %+v", s.record)
		}
	}
	return s.failure
}

func (s *shard) isAtRest() bool {
	isSound := func(p *member) bool {
		return p.agent != nil && p.revision == s.revision && p.deletedAt.IsZero() && s.now.After(p.stalledUntil) &&
			(p.phase == Owner && p.newest() != nil || p.phase == Backup && p.followedWith == p.instance) &&
			(s.record.Epoch != p.epoch || s.record.Survivor.UID == "") &&
			(!p.epoch.After(s.record.Epoch) || !slices.Contains(s.record.Dropped, p.UID))
	}
	for _, until := range s.cuts {
		if s.now.Before(until) {
			return false
		}
	}
	return len(s.pods) == 2 && isSound(s.pods[0]) && isSound(s.pods[1]) && s.now.Sub(s.servedAt) <= simStep &&
		!slices.ContainsFunc(s.operators[:], func(o operator) bool { return s.now.Before(o.frozenUntil) })
}

func (s *shard) pass(d time.Duration) {
	for end := s.now.Add(d); s.now.Before(end) && s.failure == nil; {
		s.now = s.now.Add(simStep)
		s.kubernetes()
		for i := range s.operators {
			if o := &s.operators[i]; !s.now.Before(o.frozenUntil) && s.IntN(4) == 0 {
				s.operate(o)
			}
		}
		for _, i := range s.Perm(len(s.pods)) {
			if p := s.pods[i]; p.agent != nil && !s.now.Before(p.stalledUntil) {
				s.step(p)
			}
			s.deliver()
		}
	}
}

func (s *shard) check(p *member, key, value, floor int) {
	if value < floor && (value > 0 || s.single) && s.failure == nil {
		s.failure = fmt.Errorf("%s shows write %d of key %d after write %d", p.UID, value, key, floor)
	}
	s.shown[key] = max(s.shown[key], value)
}

func (s *shard) note(p *member, event string) {
	s.seen[event]++
	s.trace = append(s.trace, fmt.Sprint(s.now.Sub(epoch), " ", p.UID, " ", event))
}

func (s *shard) at(ip netip.Addr) *member {
	if i := slices.IndexFunc(s.pods, func(p *member) bool { return p.IP == ip }); i >= 0 {
		return s.pods[i]
	}
	return nil
}

// exchange has a pod answer another, which then takes that answer. Both ways may be slow or lost.
func (s *shard) exchange(from, to *member, answer func(*member) (take func())) {
	asker := from.agent
	if to != nil {
		s.send(from, to, to.agent, func() { s.send(to, from, asker, answer(to)) })
	}
}

func (s *shard) send(from, to *member, receiver *agent, deliver func()) {
	at := s.now
	switch luck := s.IntN(200); {
	case receiver == nil, s.now.Before(s.cuts[[2]string{from.UID, to.UID}]), luck == 0 && s.faulty && !s.single:
		return
	case luck < 4 && s.faulty && !s.single:
		at = at.Add(time.Duration(s.IntN(120)) * simStep)
	case luck < 40:
		at = at.Add(simStep)
	}
	s.messages = append(s.messages, message{at, to, receiver, deliver})
}

func (s *shard) deliver() {
	for i := 0; i < len(s.messages); {
		m := s.messages[i]
		if m.to.agent == m.agent && (s.now.Before(m.at) || s.now.Before(m.to.stalledUntil)) {
			i++
			continue
		}
		if s.messages = slices.Delete(s.messages, i, i+1); m.to.agent == m.agent {
			m.deliver()
		}
	}
}

func (s *shard) crash(p *member) {
	if p.agent != nil {
		p.saved, p.agent, p.upAt = p.Role(), nil, s.now.Add(time.Second/2<<s.IntN(5))
	}
}

func (s *shard) delete(p *member) {
	if p.deletedAt.IsZero() {
		s.note(p, "is deleted")
		if p.deletedAt, p.endAt = s.now, s.now.Add(s.timing().Grace()); p.agent != nil {
			p.Leave(s.now)
		}
	}
}

func (*shard) timing() Timing {
	return Timing{Scale: 24 * time.Second, Timeout: time.Minute, DNSTTL: time.Second, Linger: 3 * time.Second}
}

// kubernetes is the kubelets, and two Deployments that the operator rolls out one after the other.
func (s *shard) kubernetes() {
	s.pods = slices.DeleteFunc(s.pods, func(p *member) bool {
		isCutOff := s.now.Before(s.cuts[[2]string{"", p.UID}])
		if !p.lost && s.cuts[[2]string{"", p.UID}].Sub(s.now) > nodePatience && s.IntN(80) == 0 {
			s.note(p, "is lost with its node")
			p.lost, p.deletedAt, p.endAt, s.fenced = true, s.now, s.now, append(s.fenced, p.UID)
		}
		if !p.deletedAt.IsZero() && !s.now.Before(p.endAt) && !isCutOff {
			s.crash(p)
		}
		return !p.deletedAt.IsZero() && p.agent == nil
	})
	for slot := range 2 {
		staying := slices.DeleteFunc(slices.Clone(s.pods), func(p *member) bool {
			return p.slot != slot || !p.deletedAt.IsZero()
		})
		switch {
		case len(staying) == 0, len(s.pods) == 2 && len(staying) == 1 && staying[0].revision != s.revision:
			s.created++
			s.pods = append(s.pods, &member{
				Pod:  Pod{IP: netip.AddrFrom4([4]byte{10, byte(s.IntN(256)), 0, byte(s.created)}), Copies: 2},
				slot: slot, revision: s.revision, upAt: s.now.Add(time.Duration(s.IntN(20)) * simStep),
			})
			s.pods[len(s.pods)-1].UID = fmt.Sprint("pod-", s.created)
		case len(staying) == 2 && staying[1].agent != nil && staying[1].Probe():
			s.delete(staying[0])
		}
	}
	for _, p := range s.pods {
		if p.agent == nil && !s.now.Before(p.upAt) {
			p.agent = &agent{Machine: Start(p.Pod, s.timing(), p.saved, 0, s.Uint64(), s.now), mark: 1}
		} else if p.agent != nil {
			p.Probe()
		}
	}
}

// operate decides on what the operator last knew, and then looks again.
func (s *shard) operate(o *operator) {
	next, drop := failover.Decide(o.Failover, o.pods)
	switch survivor := (&member{Pod: Pod{UID: next.Survivor.UID}}); {
	case next.Equal(o.Failover):
	case o.version != s.version:
		s.note(survivor, "is too late to be the survivor")
	case survivor.UID == "":
		s.note(&member{Pod: Pod{UID: o.Failover.Survivor.UID}}, "has refused")
		s.record, s.version = next, s.version+1
	default:
		s.note(survivor, "is the survivor")
		s.record, s.version = next, s.version+1
	}
	last, pods := o.notice, failover.Pods{}
	for _, p := range s.pods {
		if slices.Contains(drop, p.UID) && !slices.Contains(s.fenced, p.UID) {
			s.note(p, "is dropped")
			s.delete(p)
			p.endAt, s.fenced = s.now.Add(5*time.Second), append(s.fenced, p.UID)
		}
		s.send(&member{}, p, p.agent, func() { s.tell(o, p, last) })
		if !p.vanished && !slices.Contains(s.fenced, p.UID) {
			if pods[p.UID] = nil; s.now.Sub(o.heardAt[p.UID]) < 4*time.Second {
				pods[p.UID] = o.pods[p.UID]
			}
		}
	}
	o.Roster = contract.Roster{Pods: slices.Collect(maps.Keys(pods)), Failover: s.record}
	o.pods, o.version, o.fenced = pods, s.version, s.fenced
}

func (s *shard) tell(o *operator, p *member, n notice) {
	if len(n.fenced) >= len(p.notice.fenced) {
		p.notice = n
	}
	if slices.Contains(n.fenced, p.UID) {
		p.Fence()
	}
	p.FailOver(n.Failover, s.now)
	_, isAsked := o.pods[p.UID]
	if isAsked && !s.now.Before(s.cuts[[2]string{p.UID, ""}]) && !s.now.Before(o.frozenUntil) {
		o.pods[p.UID], o.heardAt[p.UID] = new(p.Membership(n.Roster)), s.now
	}
}
