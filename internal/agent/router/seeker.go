package router

import (
	"time"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/contract"
)

// A link is in doubt after seekAfter, and its shard's backups are then asked every seekEvery.
const seekAfter, seekEvery = 500 * time.Millisecond, 100 * time.Millisecond

// seeker ends a link whose owner has been replaced by a backup. Such an owner may never say so: it is silent, or has
// requests wait for its lease.
type seeker struct {
	link         *shardLink
	hasSuccessor func(contract.Backups) bool
	task         loop.Task
	// heardAt is the last sign of life, or the start of a wait for one. isWaiting means that a request has been told to
	// come back later.
	heardAt               time.Time
	isWatching, isWaiting bool
}

func (s *seeker) hear() { s.heardAt = s.link.shard.core.loop.Now }

// watch follows each request.
func (s *seeker) watch() {
	if !s.isWatching && s.link.terms.Backups.Any() {
		s.hear()
		s.lookAt(s.heardAt.Add(seekAfter))
	}
}

func (s *seeker) lookAt(at time.Time) {
	s.isWatching = true
	s.link.shard.core.loop.By(&s.task, at)
}

func (s *seeker) look() {
	l, lp := s.link, s.link.shard.core.loop
	backups, due := l.terms.Backups, s.heardAt.Add(seekAfter)
	switch {
	case l.closed || !l.terms.Owner || !backups.Any() || l.isIdle() && !s.isWaiting:
		s.isWatching = false
	case lp.Now.Before(due):
		s.lookAt(due)
	default:
		lp.Go(func() func() {
			isReplaced := s.hasSuccessor(backups)
			return func() {
				if isReplaced && l.terms.Owner {
					l.Ended(errReplaced)
				}
				s.lookAt(lp.Now.Add(seekEvery))
			}
		})
	}
}
