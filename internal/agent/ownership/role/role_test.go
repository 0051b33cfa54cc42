package role

import (
	"net/netip"
	"slices"
	"testing"
	"time"
)

var (
	low, me, high = netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("10.0.0.3")
	usual         = Timing{
		Scale: 120 * time.Second, Timeout: 300 * time.Second, DNSTTL: 30 * time.Second, Linger: 3 * time.Second,
	}
	epoch = time.Unix(1_000_000, 0)
	never = time.Duration(-1)
)

func pods(ips ...netip.Addr) []netip.Addr { return ips }

func start(ip netip.Addr, saved Role, away time.Duration) *Machine {
	return Start(Pod{IP: ip}, usual, saved, away, 0, epoch)
}

func answers(statuses ...Status) map[netip.Addr]Status {
	all := map[netip.Addr]Status{}
	for _, status := range statuses {
		all[status.Pod] = status
	}
	return all
}

// watch shows a machine the same survey every second. It returns the first action that is neither Wait nor Wipe,
// when that came, and when the pod turned ready.
func watch(m *Machine, s Survey) (action Action, after, ready time.Duration) {
	for ready = never; after < 10*time.Minute; after += time.Second {
		s.Began = epoch.Add(after)
		if action = m.Observe(s, s.Began); action == Wipe {
			m.Wiped()
			action = m.Observe(s, s.Began)
		}
		if ready == never && m.ready {
			ready = after
		}
		if action != Wait {
			return action, after, ready
		}
	}
	return Wait, never, ready
}

func TestWhatAPodDoes(t *testing.T) {
	const s = time.Second
	owner, retired := Role{Owner: true}, Role{Retired: true, Heirs: map[netip.Addr]time.Time{high: epoch}}
	both := pods(me, high)
	sees := func(other Status) Survey {
		other.Pod = high
		return Survey{Listed: both, Answers: answers(other), BehindService: high}
	}

	for name, test := range map[string]struct {
		saved        Role
		leaving      bool
		grace        time.Duration
		noSuccessor  bool
		survey       Survey
		want         Action
		after, ready time.Duration
	}{
		"a new shard starts at once": {survey: Survey{Listed: pods(me), FromOperator: true}, want: Claim, after: s, ready: s},
		"with no operator, once DNS must know every pod": {
			survey: Survey{Listed: pods(me)}, want: Claim, after: 34 * s, ready: 34 * s,
		},
		"a listed address that a stranger has is no bar": {
			survey: Survey{Listed: both, FromOperator: true, Strangers: pods(high)}, want: Claim, after: s, ready: s,
		},
		"nor is that of an heir": {
			saved: retired, survey: Survey{Listed: both, FromOperator: true, Strangers: pods(high)}, want: Claim, after: s,
		},
		"and a leaving owner does not stand down for it": {
			saved: owner, leaving: true, survey: Survey{Serving: pods(high), Strangers: pods(high)},
			want: GiveUp, after: 300 * s,
		},
		"a successor takes over":   {survey: sees(Status{Phase: Owner}), want: Take, ready: never},
		"a second successor waits": {survey: sees(Status{Phase: Giving}), want: Wait, after: never, ready: never},
		"a pod that yields is no bar": {
			survey: sees(Status{Phase: Standby, Yields: true}), want: Claim, after: 34 * s, ready: 34 * s,
		},
		"a pod that does not yield is": {survey: sees(Status{Phase: Standby}), want: Wait, after: never, ready: never},
		"so is a silent pod, for any length of time": {
			survey: Survey{Listed: both, FromOperator: true}, want: Wait, after: never, ready: never,
		},
		"unless the operator excuses it": {
			survey: Survey{Listed: both, FromOperator: true, Excused: pods(high)}, want: Claim, after: s, ready: s,
		},
		"an excused pod that owns is taken from": {
			survey: Survey{Listed: both, FromOperator: true, Excused: pods(high), Answers: sees(Status{Phase: Owner}).Answers},
			want:   Take, ready: never,
		},
		"another pod's silent heir is a bar": {
			survey: sees(Status{Phase: Standby, Yields: true, Heirs: pods(low)}), want: Wait, after: never, ready: never,
		},
		"so is an unlisted agent with another key": {
			survey: Survey{Listed: pods(me), Refused: true}, want: Wait, after: never, ready: never,
		},
		"no DNS proves nothing": {want: Wait, after: never, ready: never},

		"a retired pod forwards":             {saved: retired, survey: sees(Status{Phase: Owner}), want: Wait, after: never},
		"and relieves an owner that leaves":  {saved: retired, survey: sees(Status{Phase: Owner, Leaving: true}), want: Take},
		"and outwaits DNS for a missing one": {saved: retired, survey: Survey{Listed: pods(me)}, want: Claim, after: 35 * s},
		"and lingers once its heir is ready": {
			saved: retired, leaving: true, survey: sees(Status{Phase: Owner, Probed: true}), want: Exit, after: 3 * s,
		},
		"and stays while its heir is not": {
			saved: retired, leaving: true, survey: sees(Status{Phase: Owner}), want: Exit, after: 320 * s,
		},
		"or is leaving too": {
			saved: retired, leaving: true, survey: sees(Status{Phase: Owner, Probed: true, Leaving: true}),
			want: Exit, after: 320 * s,
		},
		"a pod that was never ready just goes": {leaving: true, survey: sees(Status{Phase: Owner}), want: Exit, ready: never},

		"an owner stays": {saved: owner, survey: Survey{Unnamed: true}, want: Wait, after: never},
		"a leaving owner waits for a successor": {
			saved: owner, leaving: true, survey: Survey{Listed: pods(me)}, want: GiveUp, after: 300 * s,
		},
		"for less time when the operator says so": {
			saved: owner, leaving: true, grace: 15 * s, survey: Survey{Listed: pods(me)}, want: GiveUp, after: 13 * s,
		},
		"and not at all when none is coming":      {saved: owner, leaving: true, noSuccessor: true, want: GiveUp},
		"which is nothing to an owner that stays": {saved: owner, noSuccessor: true, want: Wait, after: never},
		"unless the shard is deleted":             {saved: owner, leaving: true, survey: Survey{Unnamed: true}, want: Exit},
		"or a stranger serves": {
			saved: owner, leaving: true, survey: Survey{Serving: pods(high)}, want: StandDown,
		},
		"or another pod owns": {
			saved: owner, leaving: true, survey: sees(Status{Phase: Owner}), want: StandDown,
		},
		"or a pod serves that only the Service reaches": {
			saved: owner, leaving: true, survey: Survey{Serving: pods(high), BehindService: high}, want: StandDown,
		},
		"but an old answer from DNS is no stranger": {
			saved: owner, leaving: true, survey: Survey{Serving: pods(high), Unnamed: true, BehindService: me},
			want: GiveUp, after: 300 * s,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := start(me, test.saved, 0)
			if test.leaving {
				m.Leave(epoch)
			}
			m.Hurry(test.grace, test.noSuccessor)
			if got, after, ready := watch(m, test.survey); got != test.want || after != test.after || ready != test.ready {
				t.Errorf("%s after %v, ready after %v; want %s, %v, %v", got, after, ready, test.want, test.after, test.ready)
			}
		})
	}
}

func TestWhoYields(t *testing.T) {
	for name, test := range map[string]struct {
		saved   Role
		leaving bool
		unfit   bool
		asker   Status
		want    bool
	}{
		"to a lower address":        {asker: Status{Pod: low, Phase: Standby}, want: true},
		"not to a higher one":       {asker: Status{Pod: high, Phase: Standby}},
		"to any when leaving":       {leaving: true, asker: Status{Pod: high, Phase: Standby}, want: true},
		"or with no memcached":      {unfit: true, asker: Status{Pod: high, Phase: Standby}, want: true},
		"not to itself":             {leaving: true, asker: Status{Pod: me, Phase: Standby}},
		"not to one that is going":  {asker: Status{Pod: low, Phase: Standby, Leaving: true}},
		"never while it is serving": {saved: Role{Owner: true}, asker: Status{Pod: low, Phase: Standby}},
	} {
		m := start(me, test.saved, 0)
		if test.leaving {
			m.Leave(epoch)
		}
		if test.unfit {
			m.CannotWipe()
		}
		got := m.Answer(test.asker, epoch)
		if _, remembered := m.Role().Heirs[test.asker.Pod]; got.Yields != test.want || remembered != test.want {
			t.Errorf("%s: yields %v and remembers it %v; want %v", name, got.Yields, remembered, test.want)
		}
	}
}

func TestAClaimNeedsTwoSurveysWithNoChangeBetween(t *testing.T) {
	yielding := func(turn uint64) Survey {
		return Survey{
			Listed: pods(me, high), FromOperator: true,
			Answers: answers(Status{Pod: high, Phase: Standby, Yields: true, Turn: turn}),
		}
	}
	m := start(me, Role{}, 0)
	m.Wiped()
	got := []Action{m.Observe(yielding(1), epoch), m.Observe(yielding(2), epoch)}
	got = append(got, m.Observe(yielding(2), epoch))
	if want := []Action{Wait, Wait, Claim}; !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}

func TestYieldingVoidsTheVotesSoFar(t *testing.T) {
	survey := Survey{
		Listed: pods(me, low), FromOperator: true, Answers: answers(Status{Pod: low, Phase: Standby, Yields: true}),
	}
	m := start(me, Role{}, 0)
	m.Wiped()
	m.Observe(survey, epoch)
	m.Answer(Status{Pod: low, Phase: Standby}, epoch)
	if got := m.Observe(survey, epoch); got != Wait {
		t.Errorf("got %s", got)
	}
}

func TestARestartedAgent(t *testing.T) {
	for name, test := range map[string]struct {
		saved Role
		away  time.Duration
		want  Phase
	}{
		"is the owner still":                 {Role{Owner: true}, 10 * time.Second, Owner},
		"unless it was away for long":        {Role{Owner: true}, time.Minute, Standby},
		"and never after it has surrendered": {Role{Retired: true}, 0, Standby},
	} {
		m := start(me, test.saved, test.away)
		if got := m.Status().Phase; got != test.want {
			t.Errorf("%s: got %s", name, got)
		}
		if got := m.Observe(Survey{Listed: pods(me)}, epoch); test.want == Standby && got != Wipe {
			t.Errorf("%s: it goes on with %s, not with emptying its memcached", name, got)
		}
	}
}

func TestAnOverruledOwnerStandsDownWhenItIsReachedAgain(t *testing.T) {
	claimer, cutOff := start(me, Role{}, 0), start(high, Role{Owner: true}, 0)
	excused := Survey{Listed: pods(me, high), FromOperator: true, Excused: pods(high)}
	if action, _, _ := watch(claimer, excused); action != Claim || claimer.Settled() {
		t.Fatalf("%s, and settled: %v", action, claimer.Settled())
	}
	restarted := start(me, claimer.Role(), time.Hour)
	if got := start(high, Role{Owner: true}, 0).Answer(restarted.Status(), epoch); got.Phase != Standby {
		t.Errorf("to a claimer that has lost the shard since, the overruled pod is %s", got.Phase)
	}
	answer := cutOff.Answer(claimer.Status(), epoch)
	claimer.Observe(Survey{Listed: pods(me, high), Answers: answers(answer)}, epoch)
	if answer.Phase != Standby || !claimer.Settled() {
		t.Errorf("the overruled pod is %s, and the owner is settled: %v", answer.Phase, claimer.Settled())
	}
}

func TestASuccessorWipesAndRestsAfterEachFailure(t *testing.T) {
	for leaving, want := range map[bool][]int{false: {1, 2, 4, 8, 16, 30, 30}, true: {1, 2, 4, 5, 5, 5, 5}} {
		m, now := start(me, Role{}, 0), epoch
		survey := Survey{Listed: pods(me, high), Answers: answers(Status{Pod: high, Phase: Owner, Leaving: leaving})}
		watch(m, survey)
		var rests []int
		for range want {
			m.Failed(now)
			if got := m.Observe(survey, now); got != Wipe || m.ready {
				t.Fatalf("after a failure: %s, and ready: %v", got, m.ready)
			}
			m.Wiped()
			rest := 0
			for ; m.Observe(survey, now) != Take; rest++ {
				now = now.Add(time.Second)
			}
			rests = append(rests, rest)
		}
		if !slices.Equal(rests, want) {
			t.Errorf("from an owner that is leaving (%v), it rests for %v s; want %v", leaving, rests, want)
		}
	}
}

func TestACopysDeadlines(t *testing.T) {
	const s = time.Second
	m, began := start(me, Role{Owner: true}, 0), epoch.Add(5*s)
	expect := func(what string, copyBy, overtime, exitBy time.Duration) {
		t.Helper()
		if got, want := m.Deadlines(began), (Deadlines{epoch.Add(copyBy), overtime, epoch.Add(exitBy)}); got != want {
			t.Errorf("%s: %+v; want %+v", what, got, want)
		}
	}
	expect("in a rollout", 305*s, 10*s, 325*s)
	m.Leave(epoch)
	expect("in an eviction", 300*s, 10*s, 320*s)
	m.Hurry(18*s, false)
	expect("with a short grace period", 9*s, 3*s, 15*s)
}

func TestAnOwnerThatWasDeletedByForceWaitsOnlyAWhileForALease(t *testing.T) {
	for name, c := range map[string]struct {
		listed []netip.Addr
		after  time.Duration
	}{
		"deleted by force": {pods(low), Lease + usual.Patience()},
		"still listed":     {pods(low, me), never},
		"with no DNS":      {nil, never},
	} {
		m, backup := start(me, Role{Owner: true}, 0), Status{Phase: Seeding, Pod: high, Copies: 2}
		m.pod.Copies, backup.Member.UID = 2, "backup"
		m.Admit(backup)
		m.Join(backup.Member)
		m.Synced(backup.Member, epoch)
		m.Leave(epoch)
		action, after, _ := watch(m, Survey{Listed: c.listed})
		if action != GiveUp || after >= usual.Timeout {
			after = never
		}
		if after != c.after {
			t.Errorf("%s: %s after %v; want it to give up after %v", name, action, after, c.after)
		}
	}
}
