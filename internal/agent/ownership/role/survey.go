package role

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// Survey is one look at the shard. DNS is asked first, and then the pods.
type Survey struct {
	Began time.Time
	// Listed are the shard's pods that use Handover, ready or not, terminating or not. An answer that holds this
	// pod is newer than it, and so also holds every older pod that has not ended.
	Listed []netip.Addr
	// FromOperator is set when Listed is the operator's list, and not that of DNS.
	FromOperator bool
	// Excused are those of them that the operator knows not to be the owner: they are fenced, or will start over.
	Excused []netip.Addr
	// Unstarted are those that it has not seen start. Its view lags, so that excuses no heir.
	Unstarted []netip.Addr
	// Unnamed is set when DNS says that the name behind Listed does not exist.
	Unnamed bool
	// Serving are the shard's pods that are ready and not terminating, with or without Handover.
	Serving []netip.Addr
	// Answers are from the other pods that answered.
	Answers map[netip.Addr]Status
	// Strangers are addresses at which an agent of another shard, cache or namespace answered. Whichever pod of this
	// shard had one has ended, whoever still lists it.
	Strangers []netip.Addr
	// BehindService is the pod whose agent answered through the shard's Service, if any. It may be this one.
	BehindService netip.Addr
	// Refused is set when an agent was reached that has another key or protocol version.
	Refused bool
	// ServerDown is set when this pod's memcached has ended, or hangs.
	ServerDown bool
}

// Action is what the agent does after a survey.
type Action string

const (
	// Wait means that there is nothing to do but to follow the Status.
	Wait Action = "Wait"
	// Wipe means emptying memcached, and then calling Wiped.
	Wipe Action = "Wipe"
	// Take means asking Status().Via for the shard, and then calling Granted or Abandon.
	Take Action = "Take"
	// Follow means that the pod is Seeding. It asks Status().Via for a stream, and calls StreamEnded after that.
	Follow Action = "Follow"
	// HandOn means holding changes until every backup has the last, and then calling HandOn.
	HandOn Action = "HandOn"
	// Claim means that the pod has become the owner, empty.
	Claim Action = "Claim"
	// Exit means that no client needs the pod any longer.
	Exit Action = "Exit"
	// GiveUp means exiting with the shard, because no successor came.
	GiveUp Action = "GiveUp"
	// StandDown means exiting at once, because clients go to a pod that cannot be given the shard.
	StandDown Action = "StandDown"
)

// Settled says whether the pod has no use for a survey.
func (m *Machine) Settled() bool {
	if m.phase.Follows() {
		return m.phase == Succeeding || !m.leaving() && (m.phase == Seeding || m.missed < silentAfter/2)
	}
	return m.phase.Owns() && !m.leaving() && len(m.overruled) == 0
}

// Observe decides what a survey calls for.
func (m *Machine) Observe(s Survey, now time.Time) Action {
	if m.firstSurvey.IsZero() {
		m.firstSurvey = s.Began
	}
	m.forgetEnded(s)
	for _, pod := range slices.SortedFunc(maps.Keys(s.Answers), netip.Addr.Compare) {
		m.Hear(s.Answers[pod], now)
	}
	switch {
	case m.phase == Receiving, m.phase != Standby && !m.leaving():
		return Wait
	case m.phase.Follows():
		return m.stayOrResign(s, now)
	case m.phase.Owns() && m.eldest() != nil:
		return m.awaitBackups(s, now)
	case m.phase.Owns():
		return m.awaitSuccessor(s, now)
	}
	return m.standBy(s, now)
}

// standBy is for a pod that has no contents, and none on their way.
func (m *Machine) standBy(s Survey, now time.Time) Action {
	owner, found := s.owner(m.epoch)
	follows := owner.TakesFollowers()
	m.ownerless = !found
	if found {
		m.via = owner.Pod
		m.endDoubt()
	}
	switch {
	case m.leaving():
		// With no ready pod that is staying, the Service goes on sending clients to those that are terminating.
		return m.linger(found && (!owner.Probed || owner.Leaving), now)
	case found && m.retired && !owner.Leaving && (!follows || m.pod.Copies < 2):
		return Wait
	case !m.clean:
		return Wipe
	case found && (owner.Phase == Giving || owner.Rests || m.resting(owner, now)):
		return Wait
	case !found:
		return m.claim(s, now)
	}
	m.overruled = slices.DeleteFunc(slices.Clone(owner.Overruled), func(pod netip.Addr) bool { return pod == m.pod.IP })
	if follows {
		m.enter(Seeding)
		m.epoch, m.leader = owner.Epoch, owner.Member
		return Follow
	}
	m.enter(Receiving)
	return Take
}

// awaitBackups is for an owner that was told to stop, and has any.
func (m *Machine) awaitBackups(s Survey, now time.Time) Action {
	heir := m.newest()
	switch {
	case s.showsNoShard():
		return Exit
	case !now.Before(m.timing.deadlines(m.leftAt, m.grace).ExitBy):
		m.Resign(now)
	case m.noSuccessor && (heir == nil || heir.leaving), m.isStranded(s, now):
		return GiveUp
	case heir != nil && (m.hasEnoughCopies() || m.isOverdue(now)):
		return HandOn
	}
	return Wait
}

// isStranded holds for an owner that was deleted by force, and has long had no lease. No operator asks it any more, so
// it can neither serve again nor bring a successor into sync, and would only keep those from starting empty.
func (m *Machine) isStranded(s Survey, now time.Time) bool {
	cover := m.Cover()
	return len(s.Listed) > 0 && !slices.Contains(s.Listed, m.pod.IP) && !cover.Admits(now.Add(-m.timing.Patience()))
}

// resting says whether it is too soon after a failed copy for another. An owner that is leaving has no time to lose.
func (m *Machine) resting(owner Status, now time.Time) bool {
	if m.failures == 0 {
		return false
	}
	rest := m.timing.backOff(m.failures)
	if owner.Leaving {
		rest = min(rest, m.timing.Stall())
	}
	return now.Sub(m.failedAt) < rest
}

func (m *Machine) forgetEnded(s Survey) {
	unlisted := func(pod netip.Addr) bool {
		return slices.Contains(s.Listed, m.pod.IP) && !slices.Contains(s.Listed, pod)
	}
	maps.DeleteFunc(m.heirs, func(heir netip.Addr, since time.Time) bool {
		// An excuse may be from before the pod became an heir, until that is longer ago than any excuse needs.
		return unlisted(heir) && s.Began.Sub(since) > m.timing.listedWithin() ||
			slices.Contains(s.Strangers, heir) && s.Began.After(since) ||
			slices.Contains(s.Excused, heir) && s.Began.Sub(since) > m.timing.resumeWithin()
	})
	m.overruled = slices.DeleteFunc(m.overruled, func(pod netip.Addr) bool {
		answer, answered := s.Answers[pod]
		return unlisted(pod) || slices.Contains(s.Strangers, pod) || answered && !answer.Phase.Owns()
	})
}

// awaitSuccessor is for an owner that was told to stop.
func (m *Machine) awaitSuccessor(s Survey, now time.Time) Action {
	// Serving may be old, so a silent pod in it counts only if the Service leads to that pod, or to no agent.
	replaced := slices.ContainsFunc(s.Serving, func(pod netip.Addr) bool {
		return !s.heard(pod) && pod != m.pod.IP && pod != m.predecessor &&
			(pod == s.BehindService || !s.BehindService.IsValid())
	})
	// An epoch has one owner, so another's answer is from before this pod took over.
	other, rival := s.owner(m.epoch)
	rival = rival && (other.Epoch != m.epoch || m.epoch == contract.Epoch{})
	switch {
	case m.outOfTime(now), s.ServerDown: // the kubelet restarts nothing in a pod that is stopping
		return GiveUp
	case m.phase == Giving, len(m.followers) > 0:
		return Wait
	case now.Sub(m.leftAt) >= m.timing.Timeout:
		return GiveUp
	case replaced || rival:
		m.standDown()
		return StandDown
	case s.showsNoShard():
		return Exit
	}
	return Wait
}

// Lingers reports whether a pod that was told to stop may still be sent clients, and has the time to serve them.
func (m *Machine) Lingers(now time.Time) bool {
	return m.ready && now.Sub(m.leftAt) < m.timing.Linger && now.Before(m.timing.deadlines(m.leftAt, m.grace).ExitBy)
}

// linger is for a pod that was told to stop, and is not the owner.
func (m *Machine) linger(needed bool, now time.Time) Action {
	if needed {
		m.lingerFrom = now
	}
	if !m.ready || now.Sub(m.lingerFrom) >= m.timing.Linger || m.outOfTime(now) {
		return Exit
	}
	return Wait
}

// claim takes the shard when every other pod has yielded, twice running and with no change between. One survey
// is not enough: the shard could pass from a pod not yet asked to one that had already answered.
func (m *Machine) claim(s Survey, now time.Time) Action {
	last := m.votes
	m.votes = nil
	if !m.ruledOutSilentOwner(s) {
		m.doubtSince = cmp.Or(m.doubtSince, now)
		return Wait
	}
	m.doubtSince = time.Time{}
	// A pod that was told to excuse this one may have claimed just now, and be too new for DNS.
	if !s.FromOperator && s.Began.Sub(m.firstSurvey) < m.timing.listedWithin() {
		return Wait
	}
	votes := map[netip.Addr]uint64{}
	for pod, answer := range s.Answers {
		if !answer.Yields {
			return Wait
		}
		votes[pod] = answer.Turn
	}
	if last == nil || !maps.Equal(last, votes) {
		m.votes = votes
		return Wait
	}
	m.overruled, m.epoch = m.silent(s), m.newLine()
	m.own()
	return Claim
}

// ruledOutSilentOwner says whether every pod that did not answer has ended, or is excused. Failing to reach one does
// not prove that, and neither does any length of time.
func (m *Machine) ruledOutSilentOwner(s Survey) bool {
	heirs := m.allHeirs(s)
	unexcused := func(pod netip.Addr) bool {
		return slices.Contains(heirs, pod) || !slices.Contains(s.Excused, pod) && !slices.Contains(s.Unstarted, pod)
	}
	return slices.Contains(s.Listed, m.pod.IP) && !s.Refused && !slices.ContainsFunc(m.silent(s), unexcused)
}

func (m *Machine) allHeirs(s Survey) []netip.Addr {
	heirs := slices.Collect(maps.Keys(m.heirs))
	for _, answer := range s.Answers {
		heirs = append(heirs, answer.Heirs...)
	}
	return heirs
}

// silent lists the pods that anyone knows of, and that did not answer.
func (m *Machine) silent(s Survey) []netip.Addr {
	known := append(m.allHeirs(s), s.Listed...)
	slices.SortFunc(known, netip.Addr.Compare)
	return slices.DeleteFunc(slices.Compact(known), func(pod netip.Addr) bool { return s.heard(pod) || pod == m.pod.IP })
}

// showsNoShard holds once the shard's Services have been deleted.
func (s Survey) showsNoShard() bool { return s.Unnamed && !s.BehindService.IsValid() }

// heard says whether the pod at an address has answered, or is known to have ended.
func (s Survey) heard(pod netip.Addr) bool {
	_, answered := s.Answers[pod]
	return answered || slices.Contains(s.Strangers, pod)
}

// owner leaves out one that has yet to hear of a failover.
func (s Survey) owner(known contract.Epoch) (Status, bool) {
	for _, answer := range s.Answers {
		if answer.Epoch.After(known) {
			known = answer.Epoch
		}
	}
	for _, pod := range slices.SortedFunc(maps.Keys(s.Answers), netip.Addr.Compare) {
		if answer := s.Answers[pod]; answer.Phase.Owns() && !known.After(answer.Epoch) {
			return answer, true
		}
	}
	return Status{}, false
}
