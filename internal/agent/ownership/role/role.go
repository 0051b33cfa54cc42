// Package role decides which of a shard's pods may answer from its own memory. It does no I/O and reads no
// clock: the agent tells a Machine what happened, saves its Role, and only then acts on it.
//
//	Standby -> Receiving -> Owner -> Giving -> Standby     a handover, as each side sees it
//	Standby -> Owner                                       a claim, empty, when no other pod can be the owner
//	Standby -> Seeding -> Backup -> Succeeding -> Owner    with two copies, up to a grant or a failover
//
// A handover that fails before the surrender leaves each side where it began. One that fails between the
// surrender and the grant leaves no owner, and ends in a claim.
package role

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// Phase is what a pod is doing about its shard.
type Phase string

const (
	// Standby forwards to the owner if it knows one, and otherwise serves nothing.
	Standby Phase = "Standby"
	// Receiving is Standby, with the owner's contents on their way.
	Receiving Phase = "Receiving"
	// Owner answers from its own memory.
	Owner Phase = "Owner"
	// Giving is Owner, with a successor being filled.
	Giving Phase = "Giving"
	// Seeding is Receiving, for a pod that is to stay as a backup.
	Seeding Phase = "Seeding"
	// Backup believes that it has every acknowledged write. It never yields, wipes or claims.
	Backup Phase = "Backup"
	// Succeeding is Backup, and about to be the owner. It acknowledges nothing more.
	Succeeding Phase = "Succeeding"
)

// Phases lists every Phase.
var Phases = []Phase{Standby, Receiving, Owner, Giving, Seeding, Backup, Succeeding}

// Owns says whether a pod in this phase answers from its own memory.
func (p Phase) Owns() bool { return p == Owner || p == Giving }

// Follows says whether it is a backup, or one in the making.
func (p Phase) Follows() bool { return p == Seeding || p == Backup || p == Succeeding }

// Pod is the one that a Machine is in.
type Pod struct {
	IP  netip.Addr
	UID string
	// Copies is how many its revision wants of the shard.
	Copies int
}

// Role is the part of a Machine that must outlive the agent.
type Role struct {
	Owner bool `json:"owner"`
	// Retired is set once the pod has surrendered. It takes the shard back only from an owner that is leaving.
	Retired bool `json:"retired"`
	// Heirs are the pods that this one has surrendered or yielded to, and when. They may own the shard before
	// DNS lists them.
	Heirs map[netip.Addr]time.Time `json:"heirs,omitempty"`
	// Overruled are the pods that were still silent when the shard was claimed. One on a node that was cut off may
	// come back believing that it is the owner, so the owner keeps calling it.
	Overruled []netip.Addr `json:"overruled,omitempty"`

	// Run and Epoch are as in contract.Membership.
	Run   uint64         `json:"run"`
	Epoch contract.Epoch `json:"epoch"`
	// Backups are the followers that may believe themselves in sync, and Grant is the last to one of those.
	Backups []Follower `json:"backups,omitempty"`
	Grant   Grant      `json:"grant,omitzero"`
	// Granted is the last run that has taken one.
	Granted uint64 `json:"granted,omitempty"`
}

// Status is what a pod tells the others. It is part of the peer protocol.
type Status struct {
	Pod   netip.Addr `json:"pod"`
	Phase Phase      `json:"phase"`
	// Turn changes with every change of phase, and with every restart.
	Turn    uint64 `json:"turn"`
	Leaving bool   `json:"leaving,omitempty"`
	// Probed is set once a readiness probe has passed.
	Probed bool `json:"probed,omitempty"`
	// Via is where a pod that is not the owner forwards.
	Via       netip.Addr   `json:"via,omitzero"`
	Heirs     []netip.Addr `json:"heirs,omitempty"`
	Overruled []netip.Addr `json:"overruled,omitempty"`
	// Yields tells the pod that asked that this one will make no claim without asking it.
	Yields bool `json:"yields,omitempty"`

	Member    contract.Member `json:"member,omitzero"`
	Epoch     contract.Epoch  `json:"epoch,omitzero"`
	Copies    int             `json:"copies,omitempty"`
	Followers []Follower      `json:"followers,omitempty"`
	Grant     Grant           `json:"grant,omitzero"`
	// Losses counts the pairings in a row that an owner has lost. It Rests while it takes no new follower for that.
	Losses int  `json:"losses,omitempty"`
	Rests  bool `json:"rests,omitempty"`
}

// Machine is one pod's state. Its methods are the transitions.
type Machine struct {
	pod    Pod
	timing Timing

	phase     Phase
	turn      uint64
	retired   bool
	heirs     map[netip.Addr]time.Time
	overruled []netip.Addr
	via       netip.Addr
	// predecessor is the pod that granted this one the shard.
	predecessor netip.Addr
	// clean is set while memcached is known to hold nothing, and unfit while it cannot be emptied.
	clean, unfit  bool
	ready, probed bool
	// failures counts the copies that have failed in a row, and failedAt is when the last did.
	failures int
	failedAt time.Time

	// grace and noSuccessor are what the operator has said of the pod's end.
	grace       time.Duration
	noSuccessor bool

	firstSurvey time.Time // when that began
	leftAt      time.Time // when the pod was told to stop
	lingerFrom  time.Time // when clients last had no other pod to go to
	ownerless   bool      // the last survey found no owner
	doubtSince  time.Time // since when an owner has been neither seen nor ruled out
	// votes are the turns of all other pods, if each yielded in the last survey.
	votes map[netip.Addr]uint64

	run, granted uint64
	epoch        contract.Epoch
	followers    []*follower
	grant        Grant
	damper       damper
	// A backup has last had a heartbeat from leader, so many ticks ago. promises are its leases.
	leader   contract.Member
	missed   int
	promises map[contract.Member]time.Time
	// planned is as in the grant by which it is succeeding.
	planned bool
}

// Start resumes a saved role, which is zero in a new pod. away is how long the agent was not running, and turn
// is a random number.
func Start(pod Pod, timing Timing, saved Role, away time.Duration, turn uint64, now time.Time) *Machine {
	m := &Machine{
		pod: pod, timing: timing, phase: Standby, turn: turn, grace: timing.Grace(), ownerless: true,
		retired: saved.Retired, heirs: map[netip.Addr]time.Time{}, overruled: slices.Clone(saved.Overruled),
		run: saved.Run + 1, granted: saved.Granted, epoch: saved.Epoch, grant: saved.Grant,
		promises: map[contract.Member]time.Time{},
	}
	maps.Copy(m.heirs, saved.Heirs)
	m.ready = m.retired
	switch {
	case len(saved.Backups) > 0: // nothing tells which changes they lack
		m.inherit(saved.Backups)
		m.Resign(now)
	case saved.Owner && away < timing.resumeWithin(): // after a long absence the operator may have excused this pod
		m.own()
	}
	return m
}

// Role is what to save before acting on the last transition.
func (m *Machine) Role() Role {
	return Role{
		Owner: m.phase.Owns(), Retired: m.retired, Heirs: maps.Clone(m.heirs), Overruled: slices.Clone(m.overruled),
		Run: m.run, Epoch: m.epoch, Backups: m.listFollowers(Follower.MayBelieve), Grant: m.grant, Granted: m.granted,
	}
}

// Phase is as in Status.
func (m *Machine) Phase() Phase { return m.phase }

// Status describes the pod to the others.
func (m *Machine) Status() Status {
	return Status{
		Pod: m.pod.IP, Phase: m.phase, Turn: m.turn, Leaving: m.leaving(), Probed: m.probed, Via: m.via,
		Heirs: slices.SortedFunc(maps.Keys(m.heirs), netip.Addr.Compare), Overruled: slices.Clone(m.overruled),
		Member: m.Member(), Epoch: m.epoch, Copies: m.pod.Copies, Grant: m.grant,
		Followers: m.listFollowers(func(Follower) bool { return true }), Losses: m.damper.losses, Rests: m.damper.rests,
	}
}

// Serves says whether the pod's clients are answered, by it or by the pod that it forwards to.
func (m *Machine) Serves() bool { return m.phase.Owns() || !m.ownerless }

// Stuck says whether the pod has been unable, for some time, to find an owner or to rule one out.
func (m *Machine) Stuck(now time.Time) bool {
	return !m.doubtSince.IsZero() && now.Sub(m.doubtSince) >= m.timing.Patience()
}

// Failures counts the copies to this pod that have failed in a row.
func (m *Machine) Failures() int { return m.failures }

// Probe answers a readiness probe. A pod turns ready only as an owner or a backup, and then stays so.
func (m *Machine) Probe() bool {
	m.probed = m.ready
	return m.ready
}

// Answer is the reply to another pod's survey. Between two pods that could claim, the lower address wins.
func (m *Machine) Answer(asker Status, now time.Time) Status {
	m.Hear(asker, now)
	if m.phase.Owns() && slices.Contains(asker.Overruled, m.pod.IP) {
		m.standDown()
	}
	if !asker.Phase.Owns() {
		m.overruled = slices.DeleteFunc(m.overruled, func(pod netip.Addr) bool { return pod == asker.Pod })
	}
	yields := m.phase == Standby && asker.Phase == Standby && !asker.Leaving && asker.Pod != m.pod.IP &&
		(m.leaving() || m.unfit || asker.Pod.Less(m.pod.IP))
	if yields {
		m.heirs[asker.Pod], m.votes = now, nil
	}
	status := m.Status()
	status.Yields = yields
	return status
}

// Leave notes that the pod was told to stop.
func (m *Machine) Leave(now time.Time) {
	if !m.leaving() {
		m.leftAt, m.lingerFrom = now, now
	}
}

// Hurry notes that the pod's grace period is shorter than usual, unless that is zero, or that no successor will come.
func (m *Machine) Hurry(grace time.Duration, noSuccessor bool) {
	if grace > 0 {
		m.grace = min(m.grace, grace)
	}
	m.noSuccessor = noSuccessor
}

// Fence notes that the operator has given this pod up, so that another may have served the shard since.
func (m *Machine) Fence() {
	if m.phase.Owns() || m.phase.Follows() {
		m.standDown()
	}
}

// Reconsider gives a pod that is stuck new patience, since there is news.
func (m *Machine) Reconsider() { m.endDoubt() }

// Wiped notes that memcached holds nothing.
func (m *Machine) Wiped() { m.clean, m.unfit = m.phase == Standby, false }

// CannotWipe notes that memcached does not answer. Such a pod cannot claim, so it stands in no other's way.
func (m *Machine) CannotWipe() { m.unfit = true }

// Give begins a handover to a successor, unless the shard is not this pod's or another is under way.
func (m *Machine) Give() bool {
	if m.phase != Owner || len(m.followers) > 0 {
		return false
	}
	m.enter(Giving)
	return true
}

// Surrender ends this pod's ownership. The grant may be sent once the role is saved.
func (m *Machine) Surrender(successor netip.Addr, now time.Time) bool {
	if m.phase != Giving {
		return false
	}
	m.enter(Standby)
	m.retired, m.via, m.heirs[successor], m.lingerFrom = true, successor, now, now
	return true
}

// Granted makes this pod the owner of what it has received.
func (m *Machine) Granted(epoch contract.Epoch) {
	if m.phase == Receiving {
		m.predecessor, m.epoch = m.via, cmp.Or(epoch, m.newLine()) // an earlier release grants no epoch
		m.own()
	}
}

// Abandon ends a handover that has not come to a surrender or a grant.
func (m *Machine) Abandon() {
	switch m.phase {
	case Giving:
		m.enter(Owner)
	case Receiving:
		m.enter(Standby)
	}
}

// Failed is Abandon for a successor whose copy has failed. It rests before it asks again.
func (m *Machine) Failed(now time.Time) {
	m.Abandon()
	m.failures, m.failedAt = m.failures+1, now
}

func (m *Machine) own() {
	m.enter(Owner)
	m.ready, m.retired, m.via, m.failures, m.ownerless = true, false, netip.Addr{}, 0, false
	clear(m.heirs)
}

func (m *Machine) standDown() {
	m.enter(Standby)
	m.retired, m.ownerless = m.ready, true
}

func (m *Machine) newLine() contract.Epoch { return contract.Epoch{Line: m.turn} }

func (m *Machine) enter(phase Phase) {
	m.phase, m.clean = phase, false
	if phase == Standby {
		m.run, m.followers = m.run+1, nil
		clear(m.promises)
	}
	m.turn++
	m.endDoubt()
}

func (m *Machine) endDoubt() { m.votes, m.doubtSince = nil, time.Time{} }

func (m *Machine) leaving() bool { return !m.leftAt.IsZero() }

// Deadlines are those of a copy that began at a time.
func (m *Machine) Deadlines(began time.Time) Deadlines {
	own := m.timing.deadlines(began, m.timing.Grace())
	if last := m.timing.deadlines(m.leftAt, m.grace); m.leaving() && last.CopyBy.Before(own.CopyBy) {
		return last
	}
	return own
}

// isOverdue says whether a member that was told to stop has waited for long enough for another to take its place.
func (m *Machine) isOverdue(now time.Time) bool {
	return m.noSuccessor || now.Sub(m.leftAt) >= m.timing.Timeout || !now.Before(m.Deadlines(now).CopyBy)
}

// outOfTime is for a pod that was told to stop.
func (m *Machine) outOfTime(now time.Time) bool {
	return m.noSuccessor || !now.Before(m.timing.deadlines(m.leftAt, m.grace).ExitBy)
}
