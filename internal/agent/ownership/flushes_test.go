package ownership

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/flush"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
)

type fakeFlusher struct {
	standing flush.Standing
	ordered  time.Duration
}

func (f *fakeFlusher) Standing() flush.Standing { return f.standing }

func (f *fakeFlusher) Flush(delay time.Duration) error {
	f.ordered = delay
	return nil
}

func (f *fakeFlusher) Cancel() error { return f.Flush(0) }

func TestASuccessorDropsADelayedFlushThatItsOwnerNoLongerHas(t *testing.T) {
	g, flusher := NewWithT(t), &fakeFlusher{ordered: time.Hour}
	g.Expect(flushes{flusher: flusher}.ScheduleFlush(0)).To(Succeed())
	g.Expect(flusher.ordered).To(BeZero())
}

func TestATakerInheritsADelayedFlushUnlessItMayJustHaveHadIt(t *testing.T) {
	for name, c := range map[string]struct {
		taker   flush.Standing
		seconds int64
		ordered time.Duration
		fails   bool
	}{
		"none is due":         {},
		"it has missed it":    {seconds: 100, ordered: 100 * time.Second},
		"it has its own":      {taker: flush.Standing{Due: time.Now().Add(time.Hour)}, seconds: 100},
		"it is nearly due":    {seconds: flushSkew, fails: true},
		"flushed in the copy": {taker: flush.Standing{Count: 1}, seconds: 100, fails: true},
	} {
		g, flusher := NewWithT(t), &fakeFlusher{standing: c.taker}
		g.Expect(flushes{flusher: flusher}.inherit(c.seconds) != nil).To(Equal(c.fails), name)
		g.Expect(flusher.ordered).To(Equal(c.ordered), name)
	}
}

func TestAGiverTellsOfAFlushThatIsDueAndFailsAtOneThatHasBeen(t *testing.T) {
	g := NewWithT(t)
	pending := func(s flush.Standing) (int64, error) {
		return flushes{flusher: &fakeFlusher{standing: s}}.PendingFlush()
	}
	g.Expect(pending(flush.Standing{})).To(BeZero())
	g.Expect(pending(flush.Standing{Due: time.Now().Add(time.Hour)})).To(BeNumerically("~", 3600, 60))
	g.Expect(pending(flush.Standing{Due: time.Now()})).Error().To(MatchError(steps.ErrFlushDue))
	g.Expect(pending(flush.Standing{Count: 1})).Error().To(MatchError(steps.ErrFlushDue))
}
