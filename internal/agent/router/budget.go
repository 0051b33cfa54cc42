package router

import (
	"sync/atomic"
	"time"
)

// budget is memory that the sessions of all cores share.
type budget struct {
	limit int64
	used  atomic.Int64
	// shortAt is the Unix time, in milliseconds, at which a session last had to wait for it.
	shortAt atomic.Int64
}

// share is a session's part of a budget: what it holds beyond its allowance.
type share struct {
	budget           *budget
	allowance, taken int
	// used is what it had taken at the last set.
	used int
}

// How far a budget may be filled by each kind of use, in quarters.
const (
	half, most, all = 2, 3, 4
)

// raise lets the session hold so many bytes, unless that would fill the budget beyond some quarters.
func (s *share) raise(bytes, quarters int) bool {
	more := int64(bytes - s.allowance - s.taken)
	if more <= 0 {
		return true
	}
	if s.budget.used.Add(more) > s.budget.limit*int64(quarters)/4 {
		s.budget.used.Add(-more)
		return false
	}
	s.taken += int(more)
	return true
}

// set notes what the session holds, and reports whether that has fallen. What was raised and not used does not count,
// or a session that has to wait would wake itself for ever.
func (s *share) set(bytes int) (freed bool) {
	change := max(bytes-s.allowance, 0) - s.taken
	if change != 0 {
		s.budget.used.Add(int64(change))
		s.taken += change
	}
	freed, s.used = s.taken < s.used, s.taken
	return freed
}

func (b *budget) noteShortage(now time.Time) { b.shortAt.Store(now.UnixMilli()) }

// isShort reports whether a session is waiting for it. One that is looks again within starvedInterval.
func (b *budget) isShort(now time.Time) bool {
	return now.UnixMilli()-b.shortAt.Load() <= 4*starvedInterval.Milliseconds()
}
