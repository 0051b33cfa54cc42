package role

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

var runs = flag.Int("runs", 400, "How many seeds to simulate.")

// The simulation runs up to three pods in random order, one message at a time, while agents crash, messages are
// lost, links are cut, pods are evicted or never start, DNS answers from the past, and the operator comes and goes.
// Then the faults end, but a pod that never starts may stay.
func TestOneOwnerAtATime(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(*runs) {
		w := &world{
			random: rand.New(rand.NewPCG(seed, 0)), now: epoch, seen: seen,
			timing: Timing{Scale: 12 * time.Second, DNSTTL: 3 * time.Second, Linger: time.Second},
		}
		if err := w.run(); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, strings.Join(w.trace[max(len(w.trace)-40, 0):], "\n"))
		}
	}
	for _, event := range []string{
		"Claim", "StandDown", "grant", "lost grant", "claim over a silent pod", "claim by DNS",
		"GiveUp", "retired", "rest beside a pod that never starts",
	} {
		if seen[event] == 0 {
			t.Errorf("no run had a %s: %v", event, seen)
		}
	}
}

type world struct {
	random *rand.Rand
	timing Timing
	now    time.Time
	faulty bool
	// cutUntil is when agents can reach each other again.
	cutUntil time.Time
	// unattendedUntil is when the operator is back.
	unattendedUntil time.Time

	pods    []*simulatedPod
	created int
	// records are what DNS would have said at each moment.
	records []dnsRecord
	// acknowledged is the last write. Every owner writes at every step, and may hold only this or nothing.
	acknowledged int

	trace []string
	seen  map[string]int
}

type dnsRecord struct {
	at              time.Time
	listed, serving []netip.Addr
}

type simulatedPod struct {
	ip      netip.Addr
	machine *Machine // nil while the agent is down
	saved   Role
	memory  int
	// timeout differs between pods.
	timeout time.Duration
	// unfit pods have a memcached that does not start.
	unfit bool
	// seenAt is when the operator learns that its agent has run.
	seenAt time.Time
	// notice is the operator's last, of which only the lists and Began are set.
	notice Survey

	downAt, upAt, deletedAt time.Time

	survey  *Survey
	unasked []netip.Addr
	session *session
}

// session is a handover's connection. Each side notices on its own that it has broken.
type session struct {
	owner, successor        *simulatedPod
	copied, granted, broken bool
}

func (w *world) run() error {
	calm := 10 << w.random.IntN(5) // steps between two faults
	w.kubernetes()
	if w.random.IntN(2) == 0 { // two pods start together, and at first DNS lists only one
		w.create()
	}
	for end := w.now.Add(9 * w.timing.Scale); w.now.Before(end); {
		w.faulty = end.Sub(w.now) > 6*w.timing.Scale
		// Time sometimes stands still, so that one pod can take many steps between two of another's.
		if w.random.IntN(4) == 0 {
			w.now = w.now.Add(100 * time.Millisecond)
			w.kubernetes()
		}
		if w.faulty && w.random.IntN(calm) == 0 {
			w.disturb()
		}
		if p := w.pods[w.random.IntN(len(w.pods))]; p.machine != nil {
			for steps := 1 + w.random.IntN(3); steps > 0 && p.machine != nil; steps-- {
				w.step(p)
				if err := w.serve(); err != nil {
					return err
				}
			}
		}
	}
	if good := slices.DeleteFunc(slices.Clone(w.pods), w.broken); len(good) < len(w.pods) {
		w.note(good[0], "rest beside a pod that never starts")
		w.pods = good
	}
	if p := w.pods[0]; len(w.pods) > 1 || p.machine == nil || !p.machine.phase.Owns() || !p.machine.ready {
		return fmt.Errorf("the shard has not come to rest: %d pods, the first %+v", len(w.pods), p.machine)
	}
	return nil
}

func (w *world) serve() error {
	owners := 0
	for _, p := range w.pods {
		if p.machine == nil || !p.machine.phase.Owns() {
			continue
		}
		if owners++; owners > 1 {
			return fmt.Errorf("%s is a second owner", p.ip)
		}
		if p.memory != 0 && p.memory != w.acknowledged {
			return fmt.Errorf("%s serves write %d after write %d", p.ip, p.memory, w.acknowledged)
		}
		w.acknowledged++
		p.memory = w.acknowledged
	}
	return nil
}

func (w *world) note(p *simulatedPod, event string) {
	w.seen[event]++
	w.trace = append(w.trace, fmt.Sprintf("%v %s: %s", w.now.Sub(epoch), p.ip, event))
}

func (w *world) create() {
	w.created++
	p := &simulatedPod{
		ip: netip.AddrFrom4([4]byte{10, byte(w.random.IntN(256)), 0, byte(w.created)}), upAt: w.now,
		timeout: w.timing.Scale / 4 << w.random.IntN(4),
	}
	if w.faulty {
		switch w.random.IntN(8) {
		case 0:
			p.upAt = w.now.Add(time.Hour)
		case 1:
			p.unfit = true
		case 2, 3:
			p.upAt = w.now.Add(time.Duration(w.random.Int64N(int64(w.timing.DNSTTL))))
		}
	}
	w.pods = append(w.pods, p)
	w.note(p, "created")
}

// broken pods are of a revision that does not work. Another ReplicaSet keeps a good one beside them.
func (w *world) broken(p *simulatedPod) bool { return p.unfit || p.upAt.Sub(w.now) > time.Minute }

func (w *world) timingOf(p *simulatedPod) Timing {
	timing := w.timing
	timing.Timeout = p.timeout
	return timing
}

func (w *world) disturb() {
	switch p := w.pods[w.random.IntN(len(w.pods))]; w.random.IntN(10) {
	case 0, 1:
		w.crash(p)
	case 2:
		w.delete(p)
	case 3:
		w.cutUntil = w.now.Add(time.Duration(w.random.Int64N(int64(2 * w.timing.Scale))))
		w.note(p, "link cut")
	case 4:
		w.unattendedUntil = w.now.Add(time.Duration(w.random.Int64N(int64(2 * w.timing.Scale))))
		w.note(p, "operator down")
	case 5:
		if w.delete(p); p.machine != nil {
			p.machine.Hurry(0, true)
			w.note(p, "retired")
		}
	default:
		if len(w.pods) < 3 {
			w.create()
		}
	}
}

func (w *world) crash(p *simulatedPod) {
	if p.machine == nil {
		return
	}
	w.note(p, "crash")
	if p.session != nil {
		p.session.broken = true
	}
	p.saved, p.machine, p.survey, p.session = p.machine.Role(), nil, nil, nil
	away := []time.Duration{0, 0, w.timing.Patience(), w.timing.Scale / 3, 2 * w.timing.Scale}
	p.downAt, p.upAt = w.now, w.now.Add(away[w.random.IntN(len(away))])
}

func (w *world) delete(p *simulatedPod) {
	if p.deletedAt.IsZero() {
		w.note(p, "deleted")
		if p.deletedAt = w.now; p.machine != nil {
			p.machine.Leave(w.now)
		}
	}
}

// kubernetes is the kubelet, the Deployment and DNS.
func (w *world) kubernetes() {
	w.pods = slices.DeleteFunc(w.pods, func(p *simulatedPod) bool {
		if !p.deletedAt.IsZero() && w.now.Sub(p.deletedAt) >= w.timingOf(p).Grace() {
			w.crash(p)
		}
		return !p.deletedAt.IsZero() && p.machine == nil
	})
	if !slices.ContainsFunc(w.pods, func(p *simulatedPod) bool { return p.deletedAt.IsZero() && !w.broken(p) }) {
		w.create()
	}

	record := dnsRecord{at: w.now}
	var serving []*simulatedPod
	for _, p := range w.pods {
		record.listed = append(record.listed, p.ip)
		if p.machine == nil && !w.now.Before(p.upAt) {
			p.machine = Start(Pod{IP: p.ip}, w.timingOf(p), p.saved, w.now.Sub(p.downAt), w.random.Uint64(), w.now)
			lag := time.Duration(w.random.Int64N(int64(w.timing.Scale / 6)))
			p.seenAt, p.notice = cmp.Or(p.seenAt, w.now.Add(lag)), Survey{}
		}
		// The same status tells of its readiness.
		if p.machine != nil && !w.now.Before(p.seenAt) && p.machine.Probe() && p.deletedAt.IsZero() {
			serving, record.serving = append(serving, p), append(record.serving, p.ip)
		}
	}
	if len(serving) > 1 {
		w.delete(serving[w.random.IntN(len(serving))])
	}
	w.records = append(w.records, record)
	for w.now.Sub(w.records[0].at) > w.timing.DNSTTL {
		w.records = w.records[1:]
	}
	w.operator(record.listed)
}

// operator reaches each agent only now and then.
func (w *world) operator(listed []netip.Addr) {
	notice := Survey{Began: w.now, Listed: listed}
	unseen := func(p *simulatedPod) bool { return p.seenAt.IsZero() || w.now.Before(p.seenAt) }
	for _, p := range w.pods {
		if unseen(p) {
			notice.Unstarted = append(notice.Unstarted, p.ip)
		} else if p.machine == nil && w.now.Sub(p.downAt) >= w.timing.resumeWithin() {
			notice.Excused = append(notice.Excused, p.ip)
		}
	}
	for _, p := range w.pods {
		if p.machine != nil && !unseen(p) && !w.now.Before(w.unattendedUntil) && w.random.IntN(8) == 0 {
			p.notice = notice
		}
	}
}

// lookUp favours the oldest answer that a cache may give.
func (w *world) lookUp() dnsRecord {
	if w.faulty && w.random.IntN(8) == 0 {
		return dnsRecord{}
	}
	return w.records[w.random.IntN(2)*w.random.IntN(len(w.records))]
}

func (w *world) delivers() bool {
	return !w.now.Before(w.cutUntil) && (!w.faulty || w.random.IntN(8) > 0)
}

func (w *world) reach(ip netip.Addr) *simulatedPod {
	i := slices.IndexFunc(w.pods, func(p *simulatedPod) bool { return p.ip == ip && p.machine != nil })
	if i < 0 || !w.delivers() {
		return nil
	}
	return w.pods[i]
}

func (w *world) step(p *simulatedPod) {
	switch m := p.machine; {
	case m.phase == Receiving:
		w.receive(p)
	case m.phase == Giving && w.random.IntN(2) == 0:
		w.give(p)
	case p.survey == nil && !m.Settled():
		record := w.lookUp()
		p.survey = &Survey{Began: w.now, Listed: record.listed, Serving: record.serving, Answers: map[netip.Addr]Status{}}
		if w.now.Sub(p.notice.Began) < w.timing.DNSTTL {
			p.survey.Listed, p.survey.Excused, p.survey.FromOperator = p.notice.Listed, p.notice.Excused, true
			p.survey.Unstarted = p.notice.Unstarted
		}
		own := m.Status()
		p.unasked = slices.Concat(p.survey.Listed, record.listed, own.Heirs, own.Overruled, pods(own.Via))
		slices.SortFunc(p.unasked, netip.Addr.Compare)
		p.unasked = slices.DeleteFunc(slices.Compact(p.unasked), func(ip netip.Addr) bool {
			return ip == p.ip || !ip.IsValid()
		})
	case len(p.unasked) > 0 && p.survey != nil:
		i := w.random.IntN(len(p.unasked))
		if other := w.reach(p.unasked[i]); other != nil {
			if answer := other.machine.Answer(m.Status(), w.now); w.delivers() {
				p.survey.Answers[other.ip], p.survey.BehindService = answer, other.ip
			}
		}
		p.unasked = slices.Delete(p.unasked, i, i+1)
	case p.survey != nil:
		action := m.Observe(*p.survey, w.now)
		if action == Claim && !p.survey.FromOperator {
			w.note(p, "claim by DNS")
		}
		p.survey = nil
		w.act(p, action)
	}
}

func (w *world) act(p *simulatedPod, action Action) {
	if action != Wait && !p.unfit {
		w.note(p, string(action))
	}
	switch m := p.machine; action {
	case Wipe:
		if p.memory = 0; p.unfit {
			m.CannotWipe()
		} else {
			m.Wiped()
		}
	case Claim:
		if len(m.overruled) > 0 {
			w.note(p, "claim over a silent pod")
		}
	case Take:
		if owner := w.reach(m.via); owner != nil && owner.machine.Give() {
			p.session = &session{owner: owner, successor: p}
			owner.session = p.session
		} else {
			m.Abandon()
		}
	case Exit, GiveUp, StandDown:
		w.crash(p)
	}
}

func (w *world) give(p *simulatedPod) {
	switch s := p.session; {
	case s.broken || !w.delivers():
		s.broken, p.session = true, nil
		p.machine.Abandon()
	case !s.copied:
		s.copied, s.successor.memory = true, p.memory
	default:
		// The last round and the surrender are one step, since clients are held from one to the other.
		s.successor.memory, s.granted, p.session = p.memory, p.machine.Surrender(s.successor.ip, w.now), nil
		w.note(p, "surrender")
	}
}

func (w *world) receive(p *simulatedPod) {
	switch s := p.session; {
	case s.granted && w.delivers():
		w.note(p, "grant")
		p.machine.Granted(contract.Epoch{})
		p.session = nil
	case s.granted:
		w.note(p, "lost grant")
		fallthrough
	case s.broken || p.machine.leaving():
		s.broken, p.session = true, nil
		p.machine.Failed(w.now)
	}
}
