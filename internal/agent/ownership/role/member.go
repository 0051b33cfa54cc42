package role

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// With backups, three things hold within an epoch:
//
//   - It has one owner at a time. Each grants the shard once, to one member, after it has stopped serving.
//   - Every backup that believes itself in sync is known to that owner, which answers nothing that the backup lacks.
//   - An owner gives a backup up only when that has ended its run within the epoch.
//
// So any believer may begin the next epoch, once its lease has run out. The operator lets only one member do so.

const (
	// Lease is how long an owner may answer after it has sent a heartbeat that was acknowledged.
	Lease = 2 * time.Second
	// Heartbeat is the time between two, and between two calls of Tick.
	Heartbeat = Lease / silentAfter
	// silentAfter is in ticks, so that a pod which was stopped itself blames nobody.
	silentAfter = 8
	// leaseMargin allows for clocks that differ in their rate.
	leaseMargin = Lease / 20
)

// Grant is an owner's last word.
type Grant struct {
	Epoch contract.Epoch  `json:"epoch"`
	To    contract.Member `json:"to"`
	// Backups are the others, which go with the shard.
	Backups []Follower `json:"backups,omitempty"`
	Planned bool       `json:"planned,omitempty"`
}

// Member is the pod's present run.
func (m *Machine) Member() contract.Member { return contract.Member{UID: m.pod.UID, Run: m.run} }

// Hear takes what another pod of the shard has said of itself, however long ago.
func (m *Machine) Hear(other Status, now time.Time) {
	m.forgetPromises(other.Member)
	switch {
	case m.phase == Standby:
		m.passOn(other.Grant, now)
	case m.phase == Receiving:
	case other.Epoch.After(m.epoch):
		m.standDown()
	case m.phase.Owns():
		m.hearBackup(other, now)
	case m.phase != Succeeding:
		m.hearOwner(other)
	}
}

// Resign ends the pod's run, since its memcached has ended or hangs. An owner grants the shard to a backup. With none,
// it serves on as it can.
func (m *Machine) Resign(now time.Time) {
	if m.phase.Follows() && m.phase != Succeeding {
		m.standDown()
	} else if heir := m.eldest(); heir != nil {
		m.grantTo(heir, false, now)
	}
}

// Tick counts the heartbeats that have been missed.
func (m *Machine) Tick(now time.Time) {
	m.missed++
	for _, f := range m.followers {
		if m.phase.Owns() {
			f.missed++
		}
	}
	m.dismissSpare()
	m.damper.tick(now)
}

// FailOver makes the pod the only member of the next epoch, if the record names its present run.
func (m *Machine) FailOver(record contract.Failover, now time.Time) {
	if record.Survivor != m.Member() || record.Epoch != m.epoch || !m.isMember() {
		return
	}
	m.epoch.Number++
	m.followers = nil
	if m.phase.Owns() {
		m.damper.lose(m.timing, now)
	} else {
		m.phase, m.planned = Succeeding, false
	}
}

// Membership is for the operator, whose last notice had this roster. Only a pod's own word makes it a survivor, so that
// an old answer of one that has since stalled does not.
func (m *Machine) Membership(roster contract.Roster) contract.Membership {
	own := contract.Membership{
		Member: m.Member(), Epoch: m.epoch, Owner: m.phase.Owns(), InSync: m.phase == Backup || m.phase == Succeeding,
	}
	note := func(uid string, missed int) {
		if missed >= silentAfter {
			own.Silent = append(own.Silent, uid)
		} else if !slices.Contains(roster.Pods, uid) {
			own.Unlisted = append(own.Unlisted, uid)
		}
	}
	if m.phase == Backup {
		note(m.leader.UID, m.missed)
	}
	for _, f := range m.followers {
		if m.phase.Owns() && f.MayBelieve() {
			note(f.UID, f.missed)
		}
		if f.isSound() {
			own.Backups = append(own.Backups, f.UID)
		}
	}
	record := roster.Failover
	isKnown := record.Survivor == own.Member || m.follower(record.Survivor) != nil
	if record.Epoch == m.epoch && (own.Outlives(record.Survivor) || own.Owner && !isKnown) {
		own.Refused = record.Survivor
	}
	return own
}

// passOn is for a grant to a run that had ended before it came. The other backups then need no operator.
func (m *Machine) passOn(grant Grant, now time.Time) {
	if grant.Epoch == m.epoch && m.Member().Outlives(grant.To) && grant.To.Run > m.granted && len(grant.Backups) > 0 {
		m.granted = grant.To.Run
		m.inherit(grant.Backups)
		m.Resign(now)
	}
}

// isMember holds while the pod has every acknowledged write.
func (m *Machine) isMember() bool {
	return m.phase.Owns() || m.phase == Backup || m.phase == Succeeding
}

// grantTo surrenders the shard. Unless that is planned, the other backups may differ from the heir in the last round,
// and must start over.
func (m *Machine) grantTo(heir *follower, planned bool, now time.Time) {
	m.grant = Grant{Epoch: m.epoch, To: heir.Member, Planned: planned}
	for _, f := range m.followers {
		if !f.MayBelieve() {
			continue
		}
		m.heirs[f.Pod] = now
		if f != heir {
			other := f.Follower
			if !planned {
				other.State = Dismissed
			}
			m.grant.Backups = append(m.grant.Backups, other)
		}
	}
	m.enter(Standby)
	m.retired, m.ready, m.via, m.lingerFrom = true, true, heir.Pod, now
}
