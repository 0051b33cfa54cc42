package role

import (
	"maps"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// Beat takes an owner's heartbeat, and reports whether to acknowledge it. That is a promise not to take over for a
// Lease.
func (m *Machine) Beat(owner Status, now time.Time) bool {
	m.Hear(owner, now)
	if m.phase != Seeding && m.phase != Backup || m.stateAt(owner) != InSync {
		return false
	}
	if m.phase == Seeding {
		m.phase, m.ready, m.failures = Backup, true, 0
		m.damper.pair(now)
	}
	m.via, m.leader, m.missed, m.damper.losses = owner.Pod, owner.Member, 0, owner.Losses
	m.promises[owner.Member] = now.Add(Lease + leaseMargin)
	return true
}

// StreamEnded is for a follower. One that believes itself in sync stays so, since its owner may be what has failed.
func (m *Machine) StreamEnded(failed bool, now time.Time) {
	if m.phase != Seeding {
		return
	}
	m.enter(Standby)
	if failed {
		m.failures, m.failedAt = m.failures+1, now
	}
}

// Leader is the owner that a follower has heard of last.
func (m *Machine) Leader() contract.Member { return m.leader }

// maySucceed says whether a pod that is to take over has waited out every lease that it has given.
func (m *Machine) maySucceed(now time.Time) bool {
	return m.phase == Succeeding && !slices.ContainsFunc(slices.Collect(maps.Values(m.promises)), now.Before)
}

// Succeed makes it the owner, once memcached has worked through the last stream. It says whether the last owner had
// planned that.
func (m *Machine) Succeed(now time.Time) (planned, ok bool) {
	if !m.maySucceed(now) {
		return false, false
	}
	m.predecessor = m.via
	if !m.planned {
		m.damper.lose(m.timing, now)
	}
	m.own()
	return m.planned, true
}

func (m *Machine) hearOwner(other Status) {
	switch grant := other.Grant; {
	case grant.Epoch == m.epoch && grant.To == m.Member():
		// Every earlier owner of the epoch has stopped serving.
		clear(m.promises)
		m.phase, m.planned, m.ready, m.via = Succeeding, grant.Planned, true, other.Pod
		m.granted = m.run
		m.inherit(grant.Backups)
	case m.stateAt(other) == Dismissed, slices.Contains(other.Overruled, m.pod.IP):
		m.standDown()
	}
}

// stateAt is how an owner lists the pod's present run, if it does.
func (m *Machine) stateAt(owner Status) State {
	if !owner.Phase.Owns() || owner.Epoch != m.epoch {
		return ""
	}
	return owner.StateOf(m.Member())
}

// forgetPromises drops those to a run that has ended.
func (m *Machine) forgetPromises(later contract.Member) {
	maps.DeleteFunc(m.promises, func(owner contract.Member, _ time.Time) bool { return later.Outlives(owner) })
}

// stayOrResign is for a follower that was told to stop. A backup stays until its owner dismisses it, or its time is up.
func (m *Machine) stayOrResign(s Survey, now time.Time) Action {
	if m.phase == Seeding || m.phase == Backup && (m.isOverdue(now) || s.ServerDown || s.showsNoShard()) {
		m.standDown()
		m.lingerFrom = now
	}
	return Wait
}
