// Package holdings decides which keys a shard with a layout may serve, as the cache is converted, grows and shrinks. It
// does no I/O and reads no clock: the agent tells a Machine what happened, saves its State, and only then acts on it.
//
// A key passes from its giver to its taker in two steps, a surrender and a grant, and between them has no shard. A
// shard gains keys only while it is clean: it has no leftover of a key that it does not hold.
package holdings

import (
	"maps"
	"slices"

	"github.com/example/memcached-operator/internal/contract"
)

// State outlives the agent, and goes with the contents in a handover. It is part of the peer protocol.
type State struct {
	contract.Holdings
	// Latest is the newest layout that the shard has heard of. Layout follows as soon as that is safe.
	Latest contract.Layout `json:"latest"`
	// Void means that the shard has missed a move, and holds nothing until it is clean.
	Void bool `json:"void,omitempty"`
	// Confirmed means that the operator has told these contents that no move was under way. Without that, an earlier
	// pod of the shard may have surrendered in the move that this one next hears of.
	Confirmed bool `json:"confirmed,omitempty"`
	Clean     bool `json:"clean,omitempty"`
	// Mixed means that some leftovers hash to the shard itself, where a sweep cannot tell them from its own keys.
	Mixed bool `json:"mixed,omitempty"`
	// Given has, by taker, the copy with which the shard has surrendered. Whole has, by giver, a copy that the shard has
	// all of, and no grant for. So the keys outlive a grant that is lost, with either side's pod.
	Given map[int]CopyID `json:"given,omitempty"`
	Whole map[int]CopyID `json:"whole,omitempty"`
}

// CopyID is a random number for one pause of a giver's. It is zero for no copy, and for one from an earlier release.
type CopyID uint32

// Machine is one shard's state. Its methods are the transitions.
type Machine struct {
	state State
	// intakes are the givers whose keys are being copied in.
	intakes []int
	// soiled counts the times that leftovers have come about.
	soiled int
}

// Empty is the State of a shard that starts with no item, and has heard of no layout.
func Empty(shard int) State {
	return State{Holdings: contract.Holdings{Shard: shard}, Void: true, Clean: true}
}

// Unhashed is the State of contents that come from a pod with no layout. Clients put them there by hashes of their own,
// so under any layout that does not say so they are all leftovers.
func Unhashed(shard int, latest contract.Layout) State {
	s := State{Holdings: contract.Holdings{Shard: shard}, Latest: latest, Void: true}
	if latest.ClientsHash() {
		s.Layout, s.Void, s.Confirmed, s.Clean = latest, false, true, true
	}
	return s
}

// Start resumes a State.
func Start(saved State) *Machine {
	m := &Machine{state: saved}
	m.advance()
	return m
}

// State is a snapshot. An open intake would be a leftover to whoever resumes it, unless it is whole.
func (m *Machine) State() State {
	s := m.state
	if slices.ContainsFunc(m.intakes, func(giver int) bool { return s.Whole[giver] == 0 }) {
		s.Clean, s.Mixed = false, s.Mixed || s.Layout.Converting()
	}
	return s
}

// Learn takes a layout from any source, however old.
func (m *Machine) Learn(layout contract.Layout) {
	if layout.After(m.state.Latest) {
		m.state.Latest = layout
		m.advance()
	}
}

// Confirm takes the layout that the operator has at this moment.
func (m *Machine) Confirm(current contract.Layout) {
	m.Learn(current)
	switch s := &m.state; {
	case s.Latest.After(current):
	case current.ClientsHash() && s.Void && m.State().Clean:
		s.Void, s.Confirmed = false, true
		m.enter(current)
	case current.Step == contract.Done && !current.After(s.Layout):
		s.Confirmed = true
	}
}

// leadsToLatest reports whether the next move starts from what the shard holds.
func (s *State) leadsToLatest() bool {
	return s.Latest.From == s.Layout.To && (!s.Latest.Converts || s.Confirmed)
}

// advance follows Latest for as far as it can without a sweep.
func (m *Machine) advance() {
	for s := &m.state; s.Latest.After(s.Layout); {
		m.discardAll()
		clean, distance := m.State().Clean, s.Latest.Epoch-s.Layout.Epoch
		switch {
		case s.Void && !clean:
			return
		case s.Void && s.Latest.ClientsHash():
			return // an earlier pod may have been converted since, which only the operator can rule out
		case s.Void:
			s.Void, s.Confirmed = false, false
			m.enter(s.Latest)
		case s.Layout.ClientsHash() && s.Latest.ClientsHash() && s.Layout.To == s.Latest.To:
			s.Layout = s.Latest
		case distance > 1, distance == 1 && !s.leadsToLatest():
			s.Void = true
			m.soil()
		case distance == 0 && s.Latest.Moving():
			s.Layout = s.Latest
		case s.Layout.Moving():
			if !m.finish(clean) {
				return
			}
		case s.Latest.Converts && !clean:
			return
		case s.Latest.Converts:
			// Clients will look for most of its keys elsewhere, and a later conversion must not find them here.
			m.enter(contract.Layout{
				Epoch: s.Latest.Epoch, Step: contract.Announced, From: s.Latest.From, To: s.Latest.To, Converts: true,
			})
			m.mix()
			s.Taken = contract.Outcome{Result: contract.Empty, Reason: contract.ShardingChanged}
		case s.Latest.Moving():
			m.enter(s.Latest)
		default:
			missed := s.Latest
			missed.Step = contract.Begun
			m.enter(missed)
		}
	}
}

func (m *Machine) discardAll() {
	for giver := range m.state.Whole {
		m.discard(giver)
	}
}

func (m *Machine) enter(layout contract.Layout) {
	m.state.Holdings, m.state.Given = contract.Holdings{Shard: m.state.Shard, Layout: layout}, nil
	if !m.state.Confirmed {
		m.surrender(m.owed())
	}
}

// finish ends a move that the operator has recorded as done. What has not passed by then passes empty.
func (m *Machine) finish(clean bool) bool {
	m.surrender(m.owed())
	if awaited := m.Awaited(); len(awaited) > 0 && !clean {
		return false
	}
	for _, giver := range m.Awaited() {
		m.grant(giver, contract.Outcome{Result: contract.Empty, Reason: contract.Unreachable})
	}
	m.state.Layout.Step, m.state.Layout.Turn = contract.Done, 0
	return true
}

// owed are the takers to which the shard has yet to surrender.
func (m *Machine) owed() []int {
	return m.outstanding(m.state.Layout.Givers(), m.state.Layout.Takers(), m.state.Surrendered)
}

// Awaited are the givers whose keys the shard has yet to be granted.
func (m *Machine) Awaited() []int {
	return m.outstanding(m.state.Layout.Takers(), m.state.Layout.Givers(), m.state.Granted)
}

func (m *Machine) outstanding(ownSide, otherSide, settled []int) []int {
	if m.state.Void || !m.state.Layout.Moving() || !slices.Contains(ownSide, m.state.Shard) {
		return nil
	}
	return slices.DeleteFunc(contract.Others(otherSide, m.state.Shard), func(shard int) bool {
		return slices.Contains(settled, shard)
	})
}

// InMove reports whether keys may pass in the move of this epoch.
func (m *Machine) InMove(epoch int64) bool {
	s := &m.state
	return s.Layout.Epoch == epoch && s.Layout.Step == contract.Begun && !s.Latest.After(s.Layout)
}

// Due are the takers that the shard may give keys to now.
func (m *Machine) Due() []int {
	if l := m.state.Layout; !m.InMove(l.Epoch) || l.Converts && m.state.Shard > l.Turn {
		return nil
	}
	return m.owed()
}

// Surrender gives up the keys of some takers, for good. It fails if any of those is not the shard's to give.
func (m *Machine) Surrender(epoch int64, takers []int, copied CopyID) bool {
	due := m.Due()
	if !m.InMove(epoch) || slices.ContainsFunc(takers, func(taker int) bool { return !slices.Contains(due, taker) }) {
		return false
	}
	for _, taker := range takers {
		m.state.Given = with(m.state.Given, taker, copied)
	}
	m.surrender(takers)
	return true
}

func (m *Machine) surrender(takers []int) {
	if len(takers) > 0 {
		m.state.Surrendered = slices.Concat(m.state.Surrendered, takers)
		m.soil()
	}
}

func (m *Machine) mayTake(epoch int64, giver int) bool {
	return m.InMove(epoch) && m.state.Clean && slices.Contains(m.Awaited(), giver) && !slices.Contains(m.intakes, giver)
}

// OpenIntake lets a giver copy its keys in, if it may. CloseIntake must follow.
func (m *Machine) OpenIntake(epoch int64, giver int) bool {
	if m.InMove(epoch) && !slices.Contains(m.intakes, giver) {
		m.discard(giver) // which has not surrendered, or it would not try again
	}
	may := m.mayTake(epoch, giver)
	if may {
		m.intakes = append(m.intakes, giver)
	}
	return may
}

// Intakes counts the open ones.
func (m *Machine) Intakes() int { return len(m.intakes) }

// Complete notes that an intake has all that its giver has, which holds its clients and may surrender next.
func (m *Machine) Complete(giver int, copied CopyID) {
	if m.InMove(m.state.Layout.Epoch) && !m.state.Layout.Converts && slices.Contains(m.intakes, giver) {
		m.state.Whole = with(m.state.Whole, giver, copied)
	}
}

// discard makes leftovers of a whole copy, unless its intake is still open.
func (m *Machine) discard(giver int) {
	if m.state.Whole[giver] != 0 && !slices.Contains(m.intakes, giver) {
		m.soil()
	}
	m.state.Whole = with(m.state.Whole, giver, 0)
}

// with leaves the map as it is, since a State shares it.
func with(copies map[int]CopyID, shard int, copied CopyID) map[int]CopyID {
	next := map[int]CopyID{}
	maps.Copy(next, copies)
	next[shard] = copied
	if copied == 0 {
		delete(next, shard)
	}
	if len(next) == 0 {
		return nil
	}
	return next
}

// CloseIntake takes the grant that has ended a copy, or nil if none did. No later sweep may overtake the copy.
func (m *Machine) CloseIntake(giver int, grant *contract.Outcome) {
	switch {
	case grant != nil:
		m.grant(giver, *grant)
	case m.state.Whole[giver] != 0: // the giver will tell
	case m.state.Layout.Converting():
		m.mix()
	default:
		m.soil()
	}
	m.RetractIntake(giver)
}

// RetractIntake closes one that has left no key behind.
func (m *Machine) RetractIntake(giver int) {
	m.intakes = contract.Others(m.intakes, giver)
	m.advance()
}

// Observe takes what a giver says of itself. If it has surrendered, and no copy can still end in a grant, its keys
// pass: empty, unless the shard has the whole of that very copy.
func (m *Machine) Observe(giver State) {
	m.Learn(giver.Latest)
	if !m.InMove(giver.Layout.Epoch) || !slices.Contains(giver.Surrendered, m.state.Shard) ||
		slices.Contains(m.intakes, giver.Shard) {
		return
	}
	if copied := m.state.Whole[giver.Shard]; copied != 0 && copied == giver.Given[m.state.Shard] {
		m.grant(giver.Shard, contract.Outcome{Result: contract.Moved})
	} else if m.discard(giver.Shard); m.mayTake(giver.Layout.Epoch, giver.Shard) {
		m.grant(giver.Shard, contract.Outcome{Result: contract.Empty, Reason: contract.Interrupted})
	}
}

func (m *Machine) grant(giver int, came contract.Outcome) {
	m.state.Granted, m.state.Whole = slices.Concat(m.state.Granted, []int{giver}), with(m.state.Whole, giver, 0)
	m.state.Taken.Add(came)
}

// Drop notes that some of the shard's own items have made way for those that it takes.
func (m *Machine) Drop(items int64) {
	m.state.Taken.Add(contract.Outcome{Result: contract.Partial, Reason: contract.NoRoom, Dropped: items})
}

func (m *Machine) soil() { m.state.Clean, m.soiled = false, m.soiled+1 }

func (m *Machine) mix() {
	m.state.Mixed = true
	m.soil()
}

// Sweep is the deletion of a shard's leftovers.
type Sweep struct {
	// Spared is all that a backup needs for the same sweep.
	Spared State `json:"spared"`
	soiled int
}

// Deletes reports whether a key may be a leftover.
func (s *Sweep) Deletes(h Hash) bool {
	return !s.Spared.Keeps(h) || s.Spared.Mixed && h.Shard(s.Spared.Layout.To) == s.Spared.Shard
}

// Sweep returns the one that is due, or nil. A shard that is about to be removed needs none.
func (m *Machine) Sweep() *Sweep {
	if s := &m.state; s.Clean || s.Shard >= s.Latest.To && !s.Latest.After(s.Layout) {
		return nil
	}
	spared := m.state
	spared.Granted = slices.Concat(spared.Granted, m.intakes, slices.Collect(maps.Keys(spared.Whole)))
	return &Sweep{Spared: spared, soiled: m.soiled}
}

// Swept notes that a sweep has ended.
func (m *Machine) Swept(s *Sweep) {
	m.state.Clean = s.soiled == m.soiled
	m.state.Mixed = m.state.Mixed && !m.state.Clean
	m.advance()
}
