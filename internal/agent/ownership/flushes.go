package ownership

import (
	"math"
	"time"

	"github.com/example/memcached-operator/internal/agent/flush"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
)

// flushSkew is how many seconds apart one delayed flush_all may fall due on two shards.
const flushSkew = 5

// Flusher is as in package flush.
type Flusher interface {
	Flush(delay time.Duration) error
	Cancel() error
	Standing() flush.Standing
}

// flushes are a pod's, as one side of a copy sees them.
type flushes struct {
	flusher Flusher
	began   flush.Standing
}

func (p *Pod) watchFlushes() flushes { return flushes{p.options.Flusher, p.options.Flusher.Standing()} }

// PendingFlush is as in steps.Contents.
func (f flushes) PendingFlush() (int64, error) {
	now := f.flusher.Standing()
	switch left := time.Until(now.Due); {
	case now.Count != f.began.Count, !now.Due.IsZero() && left <= 0:
		return 0, steps.ErrFlushDue
	case now.Due.IsZero():
		return 0, nil
	default:
		return int64(math.Ceil(left.Seconds())), nil
	}
}

// ScheduleFlush gives a successor the owner's delayed flush_all, or with 0 none, whatever an earlier attempt has given
// it.
func (f flushes) ScheduleFlush(seconds int64) error {
	if seconds == 0 {
		return f.flusher.Cancel()
	}
	return f.flusher.Flush(time.Duration(seconds) * time.Second)
}

// inherit is ScheduleFlush for a shard with keys of its own, which may have missed a delayed flush_all. It fails if the
// shard may just have had that flush, since the copy would outlive it.
func (f flushes) inherit(seconds int64) error {
	switch now := f.flusher.Standing(); {
	case seconds == 0 || time.Until(now.Due) > 0:
		return nil
	case seconds <= flushSkew || now.Count != f.began.Count:
		return steps.ErrFlushDue
	}
	return f.ScheduleFlush(seconds)
}
