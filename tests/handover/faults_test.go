//go:build agent

package handover_test

import (
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestAFaultAtEachStep(t *testing.T) {
	// want is for the steps before the surrender, for the surrender, and for after the grant.
	type outcomes struct{ before, surrendered, after contents }
	for name, fault := range map[string]struct {
		strike func(tr *trial, successor *rig.Pod)
		want   outcomes
	}{
		"the old agent dies": {
			func(tr *trial, _ *rig.Pod) { tr.old.KillAgent() }, outcomes{wholeOrEmpty, empty, whole},
		},
		"the new agent dies": {
			func(_ *trial, successor *rig.Pod) { successor.KillAgent() }, outcomes{whole, empty, wholeOrEmpty},
		},
		"the old memcached dies": {
			func(tr *trial, _ *rig.Pod) { tr.old.KillMemcached() }, outcomes{empty, whole, whole},
		},
		"the new memcached dies": {
			func(_ *trial, successor *rig.Pod) { successor.KillMemcached() }, outcomes{whole, empty, empty},
		},
	} {
		for _, step := range steps.All {
			want := fault.want.before
			switch step {
			case steps.Surrendered:
				want = fault.want.surrendered
			case steps.Forwarding:
				want = fault.want.after
			}
			t.Run(name+"/"+string(step), func(t *testing.T) {
				tr := begin(t)
				successor, proceed := tr.rollTo(step, usual())
				fault.strike(tr, successor)
				proceed()
				tr.endsOn(successor, want)
			})
		}
	}
}

// Before the surrender the old pod serves on, and the move succeeds once the link is back.
func TestALinkThatIsCutAtEachStep(t *testing.T) {
	for _, step := range steps.All {
		t.Run(string(step), func(t *testing.T) {
			tr, want := begin(t), whole
			successor, proceed := tr.rollTo(step, usual())
			tr.Cut()
			proceed()
			switch step {
			case steps.Forwarding:
				tr.endsOn(successor, whole)
				return
			case steps.Surrendered:
				want = empty
				tr.Await("the old pod reports that it serves nothing", func() bool { return !tr.old.Report().Serving })
				tr.Await("the successor reports", func() bool { return successor.Report().Failure.Reason != "" })
			default:
				tr.stopsAt(successor, contract.Unreachable)
			}
			tr.Mend()
			tr.endsOn(successor, want)
		})
	}
}

func TestAnEvictionThatCannotMoveEndsEmptyInTime(t *testing.T) {
	tr := begin(t)
	tr.StopOperator()
	tr.Cut()
	tr.endsOn(tr.Evict(tr.old), empty)
	tr.reported(tr.old, contract.Empty, contract.NoSuccessor)
}

// The old pod lives for longer than its successor's whole grace period.
func TestASilentOwnerWithALongerTimeoutIsNotOverruled(t *testing.T) {
	patient, hasty := usual(), usual()
	patient.Agent = func(o *contract.Options) { o.Peers.Timeout = time.Hour }
	hasty.Agent = func(o *contract.Options) { o.Peers.Timeout = time.Second }
	tr := beginWith(t, rig.Options{Grace: 20 * time.Second}, patient)
	tr.fill(&history.Stock{Keys: 100})
	tr.Cut()
	tr.old.Delete()
	successor := tr.Roll(hasty)
	time.Sleep(10 * time.Second)
	tr.stopsAt(successor, contract.Unreachable)
	tr.Mend()
	tr.endsOn(successor, whole)
}

func TestAPodThatIsListedAndNeverStarts(t *testing.T) {
	for name, stuck := range map[string]rig.Spec{
		"its image is wrong": {NeverStarts: true}, "its flags are": {Broken: true},
	} {
		t.Run(name, func(t *testing.T) {
			tr := begin(t)
			tr.Roll(stuck)
			tr.old.Vanish()
			replacement := tr.Evict(tr.old)
			tr.Await("the old pod's replacement is ready", replacement.Ready)
			tr.serves(empty)
		})
	}
}

func TestASuccessorThatVanishes(t *testing.T) {
	for step, want := range map[steps.Step]contents{
		steps.Copying: whole, steps.Held: whole, steps.Surrendered: empty, steps.Forwarding: empty,
	} {
		t.Run(string(step), func(t *testing.T) {
			tr := begin(t)
			unlisted := usual()
			unlisted.NeverReady = true
			successor, proceed := tr.rollTo(step, unlisted)
			successor.Vanish()
			tr.Await("the successor has ended", successor.Ended)
			tr.Revert(tr.old)
			proceed()
			tr.endsOn(tr.old, want)
		})
	}
}

func TestAnEvictedPodThatDiesInMidCopy(t *testing.T) {
	tr := begin(t)
	tr.old.Fault("stall-at-Copied")
	successor := tr.Evict(tr.old)
	tr.old.AwaitLog("Stalled on purpose")
	tr.awaitAnswers()
	tr.old.KillAgent()
	tr.endsOn(successor, empty)
	tr.started(successor, contract.Empty, contract.Interrupted)
}

func TestALinkThatIsMendedInTime(t *testing.T) {
	tr := begin(t)
	successor, proceed := tr.rollTo(steps.Copying, usual())
	tr.Cut()
	proceed()
	successor.AwaitLog("A handover failed")
	tr.Mend()
	tr.endsOn(successor, whole)
}

// The owner gave up at the end of the pause and served on. Its last round must not become a grant when it arrives.
func TestALastRoundThatArrivesLate(t *testing.T) {
	tr := begin(t)
	successor, proceed := tr.rollTo(steps.Held, usual())
	tr.Cut()
	proceed()
	tr.old.AwaitLog("Abandoned a handover")
	tr.awaitAnswers()
	tr.Mend()
	tr.endsOn(successor, whole)
}

func TestWithNoDNSTheOperatorsListWillDo(t *testing.T) {
	tr := begin(t)
	tr.StopDNS()
	tr.endsOn(tr.Roll(usual()), whole)
}

func TestARestartedOwnerKeepsItsContents(t *testing.T) {
	tr := begin(t)
	tr.old.KillAgent()
	tr.Await("the pod is not ready", func() bool { return !tr.old.Ready() })
	tr.endsOn(tr.old, whole)
}

// The successor is cut off just as it takes over, so that nothing deletes it, and comes back with old contents.
func TestAnOwnerThatWasOverruledStandsDown(t *testing.T) {
	tr := begin(t)
	unlisted := usual()
	unlisted.NeverReady = true
	successor, proceed := tr.rollTo(steps.Forwarding, unlisted)
	tr.Cut()
	proceed()
	tr.Await("the old pod is in doubt", func() bool { return tr.old.Report().Failure.Reason != "" })
	successor.Excuse()
	tr.started(tr.old, contract.Empty, contract.Unreachable)
	tr.awaitAnswers()
	tr.Mend()
	successor.AwaitLog("Overruled")
	tr.dial = successor.Dial
	tr.Await("it forwards or takes over", func() bool {
		_, err := tr.stock.Count(t.Context(), tr.dial, 1)
		return err == nil
	})
	tr.serves(empty)
}
