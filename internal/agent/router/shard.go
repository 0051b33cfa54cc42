package router

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// linkPatience bounds the wait for a key that is between two shards, and for a shard that is between two pods.
	linkPatience = 3 * time.Second
	// failoverPatience takes its place in a cache with backups.
	failoverPatience = 6 * time.Second
	// A link is dialled again soon while commands wait for it, and less often once they fail.
	redialSoon, redialLater = 5 * time.Millisecond, 200 * time.Millisecond
	// redialBackups is in between, since each dial then shakes hands with those, and a failover takes seconds.
	redialBackups = 50 * time.Millisecond
)

// patience is how long a job waits for a link.
func (c *core) patience() time.Duration {
	if c.isBacked {
		return failoverPatience
	}
	return linkPatience
}

var errNotOwner = errors.New("its pod does not own it")

// shard keeps a core linked to the pod that owns one.
type shard struct {
	core   *core
	number int
	// link is nil unless it leads to the owner. local is that to the relay of the same process, if it has this shard.
	link, local *shardLink
	// wanted means that it is in the layout, or that a command has needed it.
	wanted bool
	// retired counts the links that were left to finish their calls. The next has another name, or it would end the last.
	retired int
	// dialling lasts until the new link has stated its terms.
	dialling bool
	// down means that its commands fail at once. A dial that fails after downAt makes it so.
	down   bool
	downAt time.Time
	redial loop.Task
	// backups are those of its last owner. isBacked also holds while that is getting one.
	backups  contract.Backups
	isBacked bool
	// flushAt is when its last owner awaited a delayed flush_all. telling means that one is on its way there.
	flushAt time.Time
	telling bool
}

func newShard(c *core, number int) *shard {
	s := &shard{core: c, number: number}
	s.redial.Run = s.dial
	return s
}

// reach is core.find for a whole shard. A pod that has passed its own on dials the successor only for a command, since
// a pod that is waiting to take over has none.
func (s *shard) reach() (l *shardLink, down bool) {
	if s.link != nil || s.wanted {
		return s.link, s.down
	}
	if s.local == nil || !s.local.terms.Via.IsValid() {
		return nil, true
	}
	s.wanted, s.down, s.downAt = true, false, s.core.loop.Now.Add(linkPatience)
	s.dial()
	return nil, false
}

func (s *shard) dial() {
	if !s.wanted || s.link != nil || s.dialling {
		return
	}
	c := s.core
	to := Destination{Shard: s.number, Link: fmt.Sprint(c.name, "/", s.retired), Layout: c.layout, Backups: s.backups}
	if s.local != nil {
		to.Via = s.local.terms.Via
	}
	s.dialling = true
	c.loop.Go(func() func() {
		dialled, err := c.router.options.Dial(to)
		return func() {
			if err == nil {
				newLink(s).open(dialled)
			} else {
				s.failDial(err)
			}
		}
	})
}

func (s *shard) failDial(err error) {
	l := s.core.loop
	s.dialling = false
	if s.link != nil || !s.wanted {
		return
	}
	if l.Now.Before(s.downAt) {
		wait := redialSoon
		if s.backups.Any() {
			wait = redialBackups
		}
		l.By(&s.redial, l.Now.Add(wait))
		return
	}
	s.markDown(err)
	l.By(&s.redial, l.Now.Add(redialLater))
}

func (s *shard) markDown(err error) {
	if s.down {
		return
	}
	s.down = true
	if s.core.first {
		slog.Warn("A shard is down", "shard", s.number, "error", err)
	}
	s.core.spreadNews()
}

// hear takes a link's new terms. opening means that they are its first.
func (s *shard) hear(l *shardLink, last link.Terms, opening bool) {
	c, terms := s.core, &l.terms
	if terms.Server.MaxItemBytes > 0 {
		c.dialect = terms.Server.Dialect
	}
	switch {
	case l == s.local:
		s.hearOwn(last)
	case opening && terms.Owner && s.wanted && s.link == nil:
		s.dialling = false
		s.use(l)
	case opening:
		l.retire()
		s.failDial(errNotOwner)
	case !terms.Owner:
		s.lookAgain()
	}
	if terms.Owner {
		s.remember(terms)
	}
	if terms.Number != last.Number || terms.Silent != last.Silent {
		c.view++
	}
	if opening || terms.Number != last.Number || last.Down && !terms.Down {
		c.loop.Soon(&c.paying)
	}
	c.loop.Soon(&c.flushing)
	c.spreadNews()
	if terms.Holdings != nil {
		c.learn(terms.Holdings.Latest)
	}
}

// remember keeps what is of use once this owner has gone.
func (s *shard) remember(terms *link.Terms) {
	c := s.core
	s.backups, s.isBacked = terms.Backups, terms.Copies > 1 || terms.Backups.Any()
	c.isBacked = s.isBacked || slices.ContainsFunc(c.shards, func(other *shard) bool { return other.isBacked })
	if terms.Told {
		s.flushAt = c.loop.Now.Add(terms.FlushIn)
	}
}

// hearOwn is for the terms of the relay in the same process.
func (s *shard) hearOwn(last link.Terms) {
	switch terms := &s.local.terms; {
	case terms.Owner && s.link != s.local:
		s.wanted = s.isInLayout()
		s.use(s.local)
	case !terms.Owner && (last.Owner || terms.Via != last.Via):
		s.wanted = s.isInLayout()
		s.lookAgain()
	}
}

func (s *shard) use(l *shardLink) {
	s.leave()
	s.link, s.down = l, false
}

// lookAgain gives the next owner some time to answer, before the shard counts as down.
func (s *shard) lookAgain() {
	s.leave()
	s.down, s.downAt = false, s.core.loop.Now.Add(s.core.patience())
	s.dial()
}

func (s *shard) isInLayout() bool {
	return s.number < len(s.core.shards) && s.core.shards[s.number] == s
}

// leave stops using the link.
func (s *shard) leave() {
	if s.link != nil && s.link != s.local {
		s.link.retire()
		s.retired++
	}
	s.link = nil
	s.core.view++
}

// lose is for a link that has broken. Commands wait for one new dial, or for a failover, unless they have already
// waited in vain.
func (s *shard) lose(l *shardLink, err error, opening bool) {
	switch {
	case opening:
		s.failDial(err)
	case l == s.link:
		s.link, s.downAt = nil, s.core.loop.Now
		s.core.brokenLinks++
		if errors.Is(err, errSilent) {
			s.markDown(err)
		} else if s.backups.Any() {
			s.downAt = s.downAt.Add(failoverPatience)
		}
		s.core.changeView()
		s.dial()
	}
}

// remove is for a shard that the layout no longer has.
func (s *shard) remove() {
	s.wanted = false
	if s.link != s.local {
		s.leave()
	}
}
