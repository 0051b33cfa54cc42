package router

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
)

const (
	// maxCuts bounds how often a read is repeated in vain because its lane was given up.
	maxCuts = 1000
	// movePatience bounds all of a job's waits for a move. For the last of that, a change no longer keeps a copy's pace.
	movePatience, lastChance = 5 * time.Second, time.Second
)

// maxLosses is how often a lost read is sent again. That is seldom, since it may be the cause. But one failover can
// lose it with a connection to memcached, with another that the ending process still takes, with the next process, and
// with the link.
func (c *core) maxLosses() int {
	if c.isBacked {
		return 4
	}
	return 1
}

// sending is how far a session's jobs have come.
type sending struct {
	client, round uint32
	// flying counts the calls that are unanswered, and waitingCalls those of them that wait for their turn on a link.
	flying, waitingCalls int
	// view is the core's, by which they were routed, and bulk says whether the reads among them are.
	view uint64
	bulk bool
	// reads counts their keys, and expected their likely replies. itemBytes is the likely size of one.
	reads, expected, itemBytes int
	// These are the numbers of the last write that was parsed, the last that was sent, and the last repeatable read.
	lastWrite, sentWrite, sentRead uint64

	// refused means that a call has been turned away, or cut short. Nothing more is sent until all are answered.
	refused bool
	// A move has paused the session until the core's news are no longer pausedIn, or until pacedUntil if that is set.
	paused     bool
	pausedIn   uint64
	pacedUntil time.Time
	// hasWaitedInVain means that a change was turned away even so, for want of room to note its key.
	hasWaitedInVain bool
	// blockedAt is when the next job began to wait for a shard, and unlinkedAt when it first found no link.
	blockedAt, unlinkedAt time.Time
	// delayed means that some of the input has waited so for long.
	delayed bool
	// timedOut means that the client had waited in vain before it closed.
	closeJudged, timedOut bool
}

func (s *session) newRound() {
	s.core.rounds++
	s.round = s.core.rounds
}

// dispatch sends the jobs in order, for as far as that keeps them in order.
func (s *session) dispatch() {
	if s.flying > 0 && (s.refused || s.view != s.core.view) {
		return
	}
	s.view = s.core.view
	if s.refused {
		s.rewind()
	}
	if s.paused && s.pausedIn == s.core.news && !s.isPast(s.pauseEnd()) {
		s.park()
		return
	}
	if !s.blockedAt.IsZero() && s.now().Sub(s.blockedAt) >= longDelay {
		s.delayed = true
	}
	s.core.passes++
	if s.released != nil && s.leavesReleased() {
		return
	}
	for s.sent < len(s.jobs) && !s.refused && s.start(s.jobs[s.sent]) {
		s.sent++
	}
	s.paused = s.paused && s.refused
}

// paceEnd is when a change has kept a copy's pace for long enough.
func (s *session) paceEnd() time.Time {
	if last := s.blockedAt.Add(movePatience - lastChance); last.Before(s.pacedUntil) {
		return last
	}
	return s.pacedUntil
}

// pauseEnd is when to try again, even with no news.
func (s *session) pauseEnd() time.Time {
	if s.pacedUntil.IsZero() || s.hasWaitedInVain {
		return s.blockedAt.Add(movePatience)
	}
	return s.paceEnd()
}

// rewind has the refused jobs sent again. So are the reads behind those, which keeps reads in order and frees their
// memory.
func (s *session) rewind() {
	behind := false
	for _, j := range s.jobs[:min(s.sent+1, len(s.jobs))] {
		refused := slices.ContainsFunc(j.calls, (*call).isRefused)
		switch {
		case j.kind == tourJob: // which sees to its own calls
		case refused:
			j.refused = true
			if slices.ContainsFunc(j.calls, func(c *call) bool { return c.lost }) {
				j.losses++
			}
			s.core.resent++
			s.dropCalls(j)
		case behind && len(j.calls) > 0 && j.calls[0].request.Flags.Has(link.Repeatable) && !j.mayHaveWon():
			j.repeated = true
			s.dropCalls(j)
		}
		behind = behind || len(j.calls) == 0 && j.kind != replyJob
	}
	s.refused, s.sent, s.sentWrite, s.sentRead = false, 0, 0, 0
	s.newRound()
}

// mayHaveWon reports whether the job's reply may tell of a placeholder that it has made, as no repeat would.
func (j *job) mayHaveWon() bool {
	return j.kind == singleJob && j.flags.Has(link.Change) && len(j.calls[0].reply) < 1<<10
}

// start reports whether the job is on its way whole, so that the next may follow.
func (s *session) start(j *job) bool {
	switch {
	case j.kind == replyJob:
		return true
	case j.kind == tourJob && j.tour.begun:
		s.continueTour(j)
		return false
	case len(j.calls) > 0:
		s.noteSent(j)
		return j.kind == singleJob || j.batchIsLast()
	}
	if s.hasGivenUp(j) {
		if j != s.jobs[0] {
			return false
		}
		s.giveUp(j)
	}
	if s.hungUp() && !j.salvaged || s.broken && !j.flags.Has(link.Change) {
		s.salvage(j)
		if j.kind == replyJob {
			return true
		}
	}
	switch {
	case j.kind == tourJob:
		if j == s.jobs[0] {
			s.continueTour(j)
		}
		return false
	case j.kind == getJob:
		return s.startGet(j)
	case j.writes:
		// It would overtake a read that had to be asked for again.
		return s.sentRead <= s.delivered && s.startSingle(j, 0, 0)
	}
	flags, reserved, ok := s.prepareRead(j, min(s.window(j), 1))
	return ok && s.startSingle(j, flags, reserved)
}

func (s *session) noteSent(j *job) {
	if j.writes {
		s.sentWrite = j.number
	} else if j.calls[0].request.Flags.Has(link.Repeatable) {
		s.sentRead = j.number
	}
}

func (s *session) startSingle(j *job, flags link.Flags, reserved int) bool {
	l, ok := s.route(j, j.key)
	if !ok {
		return false
	}
	c := s.newCall(j, l, link.One, flags)
	c.request.Key, c.request.Data, c.reserved = j.key, j.request, reserved
	if !j.writes {
		c.keyCount = 1
	}
	s.noteSent(j)
	s.send(c)
	return true
}

// route returns the link for a key, or nil if its job is to fail. It is not ok while the job has to wait.
func (s *session) route(j *job, key []byte) (l *shardLink, ok bool) {
	var down bool
	if !s.ownOnly {
		l, down = s.core.find(holdings.HashOf(key))
	} else if l, down = s.core.own.reach(); l != nil && l.terms.Holdings != nil && len(key) > 0 &&
		!l.terms.Keeps(holdings.HashOf(key)) && !j.mayReadLeftovers() {
		l, down = nil, true
	}
	if l != nil && !l.terms.Silent && s.core.owes(key) {
		l = nil
	}
	return s.await(j, l, down)
}

// await is route, once the link has been looked for.
func (s *session) await(j *job, l *shardLink, down bool) (_ *shardLink, ok bool) {
	patience := movePatience
	if !j.flags.Has(link.Change) { // it may only have waited behind a change, and no hold stops it
		patience += linkPatience
	}
	switch {
	case l != nil && l.terms.Silent:
		return nil, true
	case j.refused && !s.blockedAt.IsZero() && s.now().Sub(s.blockedAt) >= patience:
		return nil, true
	case l != nil || down:
		return l, true
	}
	s.block()
	if s.unlinkedAt.IsZero() {
		s.unlinkedAt = s.now()
	}
	s.park()
	return nil, s.isPast(s.unlinkedAt.Add(s.core.patience()))
}

func (s *session) block() {
	if s.blockedAt.IsZero() {
		s.blockedAt = s.now()
	}
}

// unblock notes progress, from which any later job that has been turned away counts its wait.
func (s *session) unblock() {
	wasBlocked := !s.blockedAt.IsZero()
	s.blockedAt, s.unlinkedAt = time.Time{}, time.Time{}
	if wasBlocked && (s.refused || s.paused) {
		s.block()
	}
}

// newCall takes nil for a shard that is down.
func (s *session) newCall(j *job, l *shardLink, verb link.Verb, flags link.Flags) *call {
	c := reuse(&s.core.calls)
	c.session, c.job, c.link, c.status = s, j, l, link.Down
	c.request.Verb, c.request.Flags = verb, j.flags|flags
	j.calls = append(j.calls, c)
	return c
}

func (s *session) send(c *call) {
	l, r := c.link, &c.request
	if l == nil {
		c.reserved = 0
		s.makeAmends(c.job)
		return
	}
	c.flying, c.expected = true, c.keyCount*s.itemBytesOf(c.job)
	s.count(c, 1)
	r.Client, r.Round, r.Terms = s.client, s.round, l.terms.Number
	if s.bulk = r.Flags.Has(link.Bulk); s.bulk {
		r.Room = uint32(max(leastRoom, 2*s.expected))
		if l.pass == s.core.passes {
			r.Flags |= link.Follows
		}
		l.pass = s.core.passes
	}
	if s.paused && !s.pacedUntil.IsZero() && !s.now().Before(s.paceEnd()) {
		r.Flags |= link.Waited
	}
	s.core.requests++
	l.send(c)
}

// count adds a call to those in flight, or with -1 takes it off.
func (s *session) count(c *call, sign int) {
	s.flying, s.reads = s.flying+sign, s.reads+sign*c.keyCount
	s.expected, s.reserved = s.expected+sign*c.expected, s.reserved+sign*c.reserved
}

// answered may be called from within send, and so only notes what has happened.
func (s *session) answered(c *call, reply link.Reply) {
	j := c.job
	c.flying, c.status, c.reply = false, reply.Status, reply.Data
	s.count(c, -1)
	s.waiting, c.reserved = s.waiting+len(c.reply), 0
	s.core.loop.Soon(&s.task)

	switch c.status {
	case link.Done:
		if c.keyCount > 0 {
			s.itemBytes = max(len(c.reply)/c.keyCount, s.itemBytes/2)
		}
	case link.Cut:
		j.repeated, j.needs, s.itemBytes = true, max(j.needs, int(reply.Hint)), max(s.itemBytes, int(reply.Hint))
		if reply.Hint == 0 && len(c.reply) == 0 {
			if j.cuts++; j.cuts > maxCuts {
				c.status = link.Lost
			}
		}
	case link.Late:
		j.timesLate++
		s.block()
	case link.Again:
		// It may have been turned away behind a read that was cut short, which no move has kept waiting.
		if !s.refused {
			s.block()
		}
	case link.Later:
		s.block()
		if c.link.retired { // which will not say when the wait is over
			break
		}
		s.hasWaitedInVain = c.request.Flags.Has(link.Waited)
		s.paused, s.pausedIn, s.pacedUntil = true, s.core.news, time.Time{}
		if reply.Hint > 0 {
			s.pacedUntil = s.now().Add(time.Duration(reply.Hint) * time.Millisecond)
		}
	case link.Lost:
		if c.request.Flags.Has(link.Repeatable) && j.losses < s.core.maxLosses() {
			c.status, j.repeated = link.Again, true
			c.lost = true
		}
	}
	s.refused = s.refused || c.isRefused()
	if c.status == link.Down || c.status == link.Lost {
		s.makeAmends(j)
	}
}
