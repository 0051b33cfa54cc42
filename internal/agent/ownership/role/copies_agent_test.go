package role

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// These are the agents of the simulation in copies_test.go. They do with a Machine what ownership.Pod does.

const (
	keyCount = 3
	// movingKey is the one that scaling takes to another shard, and back.
	movingKey   = 0
	streamStall = 3 * time.Second
)

// contents have the number of each key's last write, where 0 is no item, and whether the shard holds the moving key.
type contents struct {
	items [keyCount]int
	away  bool
}

// member is a pod. Its agent is nil while that is down.
type member struct {
	Pod
	*agent
	saved Role
	contents
	// instance counts the starts of its memcached.
	instance int

	slot, revision                       int
	upAt, stalledUntil, deletedAt, endAt time.Time
	// vanished means that it was deleted by force, and lost that Kubernetes has given its node up.
	vanished, lost bool
}

type agent struct {
	*Machine
	tickAt, surveyAt time.Time
	survey           *Survey
	notice           notice

	// mark is the relay's. changedIn has that of each key's last change, and flushedIn that of the last flush.
	mark, flushedIn, movedIn uint64
	changedIn                [keyCount]uint64
	flushed                  int
	replies                  []reply
	heldFrom                 uint64
	heldUntil                time.Time

	streams []*stream
	// following is the stream that fills its memcached, which was instance followedWith.
	following    *stream
	followedWith int
}

// reply waits for the backups.
type reply struct {
	mark uint64
	send func()
}

type stream struct {
	owner, backup *member
	to, from      contract.Member
	instance      int
	noted         [keyCount]bool
	flushed       int
	// busy is set during a round, and joined by the first that began after Join.
	busy, joined       bool
	sentAt, receivedAt time.Time
}

func (s *shard) step(p *member) {
	if !s.now.Before(p.tickAt) {
		p.tickAt = s.now.Add(Heartbeat)
		p.Tick(s.now)
		s.beat(p)
	}
	s.look(p)
	if p.agent == nil {
		return
	}
	if in := p.following; in != nil && (!p.phase.Follows() || s.now.Sub(in.receivedAt) > streamStall) {
		s.unfollow(p)
	}
	if p.phase == Backup && p.following == nil && p.followedWith != p.instance {
		p.Resign(s.now)
	}
	if p.phase == Backup && (p.following == nil || p.following.from != p.Leader()) {
		s.call(p)
	}
	if p.maySucceed(s.now) {
		planned, _ := p.Succeed(s.now)
		p.following, p.movedIn = nil, p.mark
		if s.note(p, fmt.Sprint("succeeds, planned ", planned)); p.followedWith != p.instance {
			p.Resign(s.now)
		}
	}
	for _, out := range slices.Clone(p.streams) {
		s.pump(out)
	}
	s.handOn(p)
	s.release(p)
	s.serve(p)
}

func (s *shard) beat(p *member) {
	own, sent := p.Status(), s.now
	for _, f := range own.Followers {
		s.exchange(p, s.at(f.Pod), func(other *member) func() {
			acknowledged, answer := other.Beat(own, s.now), other.Status()
			return func() {
				if p.Hear(answer, s.now); acknowledged {
					p.Acknowledged(answer.Member, sent)
				}
			}
		})
	}
}

// look begins a survey, or ends one with the answers that have come.
func (s *shard) look(p *member) {
	if s.now.Before(p.surveyAt) {
		return
	}
	survey := p.survey
	if p.survey, p.surveyAt = nil, s.now.Add(Heartbeat); survey != nil {
		s.act(p, p.Observe(*survey, s.now))
		return
	}
	if p.Settled() {
		return
	}
	survey = &Survey{Began: s.now, FromOperator: true, Answers: map[netip.Addr]Status{}}
	own := p.Status()
	p.survey = survey
	for _, other := range s.pods {
		if survey.Listed = append(survey.Listed, other.IP); slices.Contains(p.notice.fenced, other.UID) {
			survey.Excused = append(survey.Excused, other.IP)
		} else if other != p {
			s.exchange(p, other, func(other *member) func() {
				answer := other.Status()
				if !slices.Contains(other.notice.fenced, p.UID) {
					answer = other.Answer(own, s.now)
				}
				return func() { survey.Answers[other.IP] = answer }
			})
		}
	}
}

func (s *shard) act(p *member, action Action) {
	switch action {
	case Wipe:
		p.contents, p.following = contents{}, nil
		p.Wiped()
	case Claim:
		s.note(p, "claims")
		p.away, p.movedIn = s.isAway, 0
	case Follow:
		p.followedWith, p.following = p.instance, &stream{receivedAt: s.now}
		s.call(p)
	case HandOn:
		if !s.now.Before(p.heldUntil) {
			p.heldFrom, p.heldUntil = p.mark, s.now.Add(time.Second)
		}
	case Exit, GiveUp, StandDown:
		s.note(p, string(action))
		s.crash(p)
	}
}

func (s *shard) handOn(p *member) {
	if cover := p.Cover(); s.now.Before(p.heldUntil) && cover.Releases(p.heldFrom) {
		s.release(p)
		p.HandOn(s.now)
		p.heldUntil = time.Time{}
	}
}

// call asks the owner for a stream, which the backup takes up only if it still wants that one.
func (s *shard) call(p *member) {
	own := p.Status()
	s.exchange(p, s.at(own.Via), func(owner *member) func() {
		needsContents, ok := owner.Admit(own)
		if !ok {
			return func() {}
		}
		out := &stream{
			owner: owner, backup: p, to: own.Member, from: owner.Member(), instance: owner.instance, flushed: owner.flushed,
			busy: true, sentAt: s.now,
		}
		if out.noted = [keyCount]bool{needsContents, needsContents, needsContents}; !needsContents {
			s.note(owner, "carries a backup on")
			out.instance = owner.followedWith
		}
		owner.streams = append(owner.streams, out)
		return func() {
			if p.Member() == own.Member && p.phase != Succeeding && p.phase.Follows() {
				p.following, out.receivedAt, out.busy = out, s.now, false
			}
		}
	})
}

func (s *shard) unfollow(p *member) {
	p.following = nil
	p.StreamEnded(true, s.now)
}

// pump begins a round, or ends a stream that has failed.
func (s *shard) pump(out *stream) {
	p := out.owner
	f := p.follower(out.to)
	if f == nil || f.State == Dismissed || out.instance != p.instance || s.now.Sub(out.sentAt) > streamStall {
		p.streams = slices.DeleteFunc(p.streams, func(other *stream) bool { return other == out })
		if f != nil && out.instance != p.instance {
			p.Resign(s.now)
		}
		p.Dismiss(out.to)
		return
	}
	if out.busy {
		return
	}
	p.mark++
	mark, noted, away := p.mark, out.noted, p.away
	var steps []func() func(*contents)
	if out.flushed != p.flushed {
		flushed := p.flushed
		steps = append(steps, func() func(*contents) {
			return func(c *contents) { c.items = [keyCount]int{flushed, flushed, flushed} }
		})
	}
	for key, isNoted := range noted {
		if isNoted {
			steps = append(steps, func() func(*contents) {
				value := p.items[key]
				return func(c *contents) { c.items[key] = value }
			})
		}
	}
	steps = append(steps, func() func(*contents) { return func(c *contents) { c.away = away } })
	out.busy, out.joined, out.noted, out.flushed = true, f.State == Joining, [keyCount]bool{}, p.flushed
	s.carry(out, steps, func() {
		p.Confirmed(out.to, mark)
		if out.busy = false; !out.joined || !p.Synced(out.to, s.now) {
			p.Join(out.to)
		}
	})
}

// carry sends the steps of a round in order. Each reads the owner's memcached only as it is sent.
func (s *shard) carry(out *stream, steps []func() func(*contents), confirmed func()) {
	if !slices.Contains(out.owner.streams, out) || out.instance != out.owner.instance {
		return
	}
	if out.sentAt = s.now; len(steps) == 0 {
		confirmed()
		return
	}
	apply := steps[0]()
	s.exchange(out.owner, out.backup, func(p *member) func() {
		if p.following != out || p.followedWith != p.instance {
			return func() {}
		}
		out.receivedAt = s.now
		apply(&p.contents)
		return func() { s.carry(out, steps[1:], confirmed) }
	})
}

func (s *shard) release(p *member) {
	cover := p.Cover()
	p.replies = slices.DeleteFunc(p.replies, func(r reply) bool {
		if p.phase.Owns() && cover.Releases(r.mark) {
			r.send()
			return true
		}
		return !p.phase.Owns()
	})
}

// serve takes a client's request, at any pod that would answer it.
func (s *shard) serve(p *member) {
	cover, key := p.Cover(), s.IntN(keyCount)
	hasEnded := cover.Backups.Any() &&
		slices.ContainsFunc(p.streams, func(o *stream) bool { return o.instance != p.instance })
	if !p.phase.Owns() || p.lost || hasEnded || !cover.Admits(s.now) && s.without != "the lease" {
		return
	}
	choice, floor := s.IntN(32), s.shown[key]
	switch isHeld := s.now.Before(p.heldUntil); {
	case key == movingKey && !cover.Releases(p.movedIn):
	case key == movingKey && p.away:
		s.isAway = true
		if choice == 0 && !isHeld {
			s.takeBack(p)
		}
	case choice >= 12 || isHeld:
		value, mark := p.items[key], max(p.changedIn[key], p.flushedIn)
		if s.without == "the held read" {
			mark = 0
		}
		s.answer(p, mark, func() { s.check(p, key, value, floor) })
	case choice == 0 && key == movingKey:
		s.note(p, "surrenders a key")
		p.away, p.movedIn = true, p.mark
	case choice == 0:
		s.writes++
		value := s.writes
		p.items, p.flushed, p.flushedIn = [keyCount]int{value, value, value}, value, p.mark
		s.answerChange(p, func() { s.shown[1], s.shown[2] = max(s.shown[1], value), max(s.shown[2], value) })
	default:
		s.writes++
		value := s.writes
		s.store(p, key, value)
		s.answerChange(p, func() { s.shown[key] = max(s.shown[key], value) })
	}
}

// takeBack is a move from the other shard, where the key has been written meanwhile.
func (s *shard) takeBack(p *member) {
	s.writes++
	s.shown[movingKey] = s.writes
	s.store(p, movingKey, s.writes)
	p.away, p.movedIn = false, p.mark
	s.note(p, "takes a key")
}

func (s *shard) store(p *member, key, value int) {
	p.items[key], p.changedIn[key] = value, p.mark
	for _, out := range p.streams {
		out.noted[key] = true
	}
}

func (s *shard) answerChange(p *member, send func()) {
	if s.without == "the held reply" {
		send()
	}
	s.answer(p, p.mark, send)
}

func (s *shard) answer(p *member, mark uint64, send func()) {
	p.replies = append(p.replies, reply{mark, func() {
		s.servedAt = s.now
		send()
	}})
	s.release(p)
}
