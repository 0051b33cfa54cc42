package role

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// State is how far an owner has brought a follower.
type State string

const (
	// Copying is being sent the contents, and nothing waits for it.
	Copying State = "Copying"
	// Joining has been sent them, and replies wait for its rounds.
	Joining State = "Joining"
	// InSync has every acknowledged write, and may believe that.
	InSync State = "InSync"
	// Dismissed is to end its run. It still has every acknowledged write, since nothing is answered until it has.
	Dismissed State = "Dismissed"
)

// Follower is a backup, or one in the making, as its owner lists it.
type Follower struct {
	contract.Member
	Pod   netip.Addr `json:"pod"`
	State State      `json:"state"`
}

// MayBelieve reports whether it may take itself for in sync, and so take over.
func (f Follower) MayBelieve() bool { return f.State == InSync || f.State == Dismissed }

// StateOf is how the pod lists a member, if it does.
func (s Status) StateOf(member contract.Member) State {
	if i := slices.IndexFunc(s.Followers, func(f Follower) bool { return f.Member == member }); i >= 0 {
		return s.Followers[i].State
	}
	return ""
}

// follower has what need not outlive the agent.
type follower struct {
	Follower
	copies int
	// attached is set once it has had a stream from this pod, and believes is set once it has acknowledged a heartbeat.
	leaving, attached, believes bool
	leasedUntil                 time.Time
	// confirmed is as Cover.Below.
	confirmed uint64
	missed    int
}

// Cover is how far an owner's backups let it answer. The zero value is that of an owner with none.
type Cover struct {
	// Backups are the pods that may take the shard over. None will before Until.
	Backups contract.Backups
	Until   time.Time
	// Holds means that replies wait for rounds. Each change has a mark, and those Below this one have arrived.
	Holds bool
	Below uint64
}

// Admits reports whether a request that has arrived by now may be carried out. The wall clock must agree, since only
// that counts through a suspended machine.
func (c *Cover) Admits(now time.Time) bool {
	return !c.Backups.Any() || now.Before(c.Until) && now.Round(0).Before(c.Until.Round(0))
}

// Releases reports whether a reply may be sent that shows a change with this mark.
func (c *Cover) Releases(mark uint64) bool { return !c.Holds || mark < c.Below }

// Cover is the present one.
func (m *Machine) Cover() (c Cover) {
	backups, below := 0, uint64(math.MaxUint64)
	for _, f := range m.followers {
		if f.State != Copying {
			below = min(below, f.confirmed)
			c.Holds, c.Below = true, below
		}
		if !f.MayBelieve() {
			continue
		}
		until := f.leasedUntil
		if !f.attached { // so no change would be noted for it
			until = time.Time{}
		}
		if backups == 0 || until.Before(c.Until) {
			c.Until = until
		}
		c.Backups[backups], backups = f.Pod, backups+1
	}
	return c
}

// HasReadyBackup says whether it is better to resign than to wait for a memcached that hangs. With no lease, the backup
// may be the worse off, and one that is dismissed may have wiped itself.
func (m *Machine) HasReadyBackup(now time.Time) bool {
	heir, cover := m.eldest(), m.Cover()
	return heir != nil && heir.State == InSync && cover.Admits(now)
}

// Admit takes a pod's call for a stream. Unless that is a backup which has come with the shard, it needs the contents.
func (m *Machine) Admit(caller Status) (needsContents, ok bool) {
	f := m.follower(caller.Member)
	switch {
	case m.phase != Owner || caller.Epoch != m.epoch:
		return false, false
	case f != nil:
		ok = caller.Phase == Backup && f.State == InSync && !f.attached
		f.attached = f.attached || ok
		return false, ok
	case caller.Phase != Seeding, m.damper.rests, len(m.followers) == contract.MaxBackups, !m.Status().TakesFollowers(),
		slices.ContainsFunc(m.followers, func(f *follower) bool { return f.UID == caller.Member.UID }):
		return false, false
	}
	m.followers = append(m.followers, &follower{
		Follower: Follower{Member: caller.Member, Pod: caller.Pod, State: Copying}, copies: caller.Copies, attached: true,
	})
	return true, true
}

// TakesFollowers tells an owner that keeps a successor as a backup from one that hands over to it.
func (s Status) TakesFollowers() bool { return s.Copies > 1 || len(s.Followers) > 0 }

// SeedBy is when a follower must make do with what it has been sent. That is only worth it if there is no other.
func (m *Machine) SeedBy(now time.Time) time.Time {
	if m.leaving() && m.eldest() == nil {
		return m.Deadlines(now).CopyBy
	}
	return now.Add(m.timing.Timeout)
}

// Join has replies wait for a follower that has caught up.
func (m *Machine) Join(member contract.Member) {
	if f := m.follower(member); f != nil && f.State == Copying {
		f.State = Joining
	}
}

// Confirmed notes that a follower has every change below a mark.
func (m *Machine) Confirmed(member contract.Member, mark uint64) {
	if f := m.follower(member); f != nil {
		f.confirmed = max(f.confirmed, mark)
	}
}

// Synced follows a round that began after Join. It fails while the pod may not answer, since another may have taken
// over.
func (m *Machine) Synced(member contract.Member, now time.Time) bool {
	f := m.follower(member)
	if cover := m.Cover(); f == nil || f.State != Joining || !cover.Admits(now) {
		return false
	}
	// It cannot believe that before now.
	f.State, f.leasedUntil, f.missed = InSync, now.Add(Lease), 0
	m.damper.pair(now)
	return true
}

// Acknowledged notes a backup's answer to a heartbeat that was sent at a time.
func (m *Machine) Acknowledged(member contract.Member, sent time.Time) {
	f := m.follower(member)
	if f == nil || f.State != InSync {
		return
	}
	if until := sent.Add(Lease); until.After(f.leasedUntil) {
		f.leasedUntil = until
	}
	f.believes = true
	switch {
	case f.attached:
		f.missed = 0
	case f.missed >= silentAfter-2: // it is there, and does not call
		f.State, f.missed = Dismissed, 0
	}
}

// Dismiss is for a follower whose stream has ended. The pod's own memcached must have been seen to be sound since, or
// an owner that has lost its contents would give up the only other copy.
func (m *Machine) Dismiss(member contract.Member) {
	if f := m.follower(member); f != nil && f.MayBelieve() {
		f.State = Dismissed
	} else {
		m.remove(f)
	}
}

// HandOn surrenders the shard to the newest backup. Changes must be held, and every backup must have the last.
func (m *Machine) HandOn(now time.Time) bool {
	heir := m.newest()
	if heir != nil {
		m.grantTo(heir, true, now)
	}
	return heir != nil
}

func (m *Machine) hearBackup(other Status, now time.Time) {
	for _, f := range slices.Clone(m.followers) {
		switch {
		case other.Member == f.Member:
			f.leaving, f.copies = f.leaving || other.Leaving, other.Copies
		case other.Member.Outlives(f.Member) && other.Epoch == m.epoch:
			m.remove(f)
			if f.MayBelieve() && !f.leaving && !other.Leaving {
				m.damper.lose(m.timing, now)
			}
		}
	}
}

// dismissSpare lets go of the backups that are leaving, once the others are enough.
func (m *Machine) dismissSpare() {
	for _, f := range m.followers {
		if f.leaving && f.State == InSync && m.phase.Owns() && !m.leaving() && m.hasEnoughCopies() {
			f.State = Dismissed
		}
	}
}

// hasEnoughCopies counts the members that are staying. While spec.copies changes, the lower number holds.
func (m *Machine) hasEnoughCopies() bool {
	var wanted []int
	if !m.leaving() {
		wanted = append(wanted, m.pod.Copies)
	}
	for _, f := range m.followers {
		if f.isSound() && !f.leaving {
			wanted = append(wanted, f.copies)
		}
	}
	return len(wanted) > 0 && len(wanted) >= slices.Min(wanted)
}

func (f *follower) isSound() bool { return f.State == InSync && f.believes && f.attached }

// newest prefers one that is staying. It is likely to be of the newest revision, and so to stay the longest.
func (m *Machine) newest() (heir *follower) {
	for _, f := range m.followers {
		if f.isSound() && (heir == nil || heir.leaving || !f.leaving) {
			heir = f
		}
	}
	return heir
}

// eldest is the likeliest to believe itself in sync.
func (m *Machine) eldest() *follower {
	for _, state := range []State{InSync, Dismissed} {
		if i := slices.IndexFunc(m.followers, func(f *follower) bool { return f.State == state }); i >= 0 {
			return m.followers[i]
		}
	}
	return nil
}

func (m *Machine) follower(member contract.Member) *follower {
	if i := slices.IndexFunc(m.followers, func(f *follower) bool { return f.Member == member }); i >= 0 {
		return m.followers[i]
	}
	return nil
}

func (m *Machine) remove(gone *follower) {
	m.followers = slices.DeleteFunc(m.followers, func(f *follower) bool { return f == gone })
}

func (m *Machine) inherit(backups []Follower) {
	for _, f := range backups {
		m.followers = append(m.followers, &follower{Follower: f, copies: m.pod.Copies})
	}
}

func (m *Machine) listFollowers(only func(Follower) bool) (all []Follower) {
	for _, f := range m.followers {
		if only(f.Follower) {
			all = append(all, f.Follower)
		}
	}
	return all
}
