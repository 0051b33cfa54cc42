//go:build agent

package handover_test

import (
	"errors"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestARolloutKeepsTheContents(t *testing.T) {
	tr := begin(t)
	tr.started(tr.old, contract.Empty, contract.NoPredecessor)
	successor := tr.Roll(usual())
	tr.wasSmooth(tr.endsOn(successor, whole), 1)
	tr.started(successor, contract.Moved, "")

	got := tr.old.Outcome()
	if got.Result != contract.Moved || got.Items < int64(*stockKeys) || got.PauseSeconds <= 0 ||
		got.Seconds <= got.PauseSeconds {
		t.Errorf("the old pod reports %+v", got)
	}
	if items := successor.Metric(`items{direction="in"}`); int64(items) != got.Items {
		t.Errorf("the successor exports %v items, and the old pod reports %d", items, got.Items)
	}
	tr.Await("the successor reports the same", func() bool { return successor.Report().Move.Items == got.Items })
	t.Logf("%+v", got)
}

func TestTheCheckerCatchesAMissingLastRound(t *testing.T) {
	tr := beginWith(t, rig.Options{Grace: 20 * time.Second}, usual()) // so that the successor waits longer
	tr.fill(&history.Stock{Keys: 100})
	tr.old.Fault("skip-last-round")
	successor, proceed := tr.rollTo(steps.CaughtUp, usual())
	enough := tr.load.Answered() + 100
	tr.Await("the last round has keys to miss", func() bool { return tr.load.Answered() >= enough })
	proceed()
	tr.AwaitOnly(successor)
	if _, stale := errors.AsType[*history.StaleError](tr.load.Stop().Check()); !stale {
		t.Error("the history passes without the last round")
	}
}

func TestAnEvictionKeepsTheContentsWithNoOperator(t *testing.T) {
	tr := begin(t)
	tr.StopOperator()
	tr.wasSmooth(tr.endsOn(tr.Evict(tr.old), whole), 1)
	tr.reported(tr.old, contract.Moved, "")
}

func TestTwoRolloutsBackToBack(t *testing.T) {
	tr := begin(t)
	second := tr.Roll(usual())
	tr.Await("the second pod is ready", second.Ready)
	tr.wasSmooth(tr.endsOn(tr.Roll(usual()), whole), 2)
	tr.reported(tr.old, contract.Moved, "")
	tr.reported(second, contract.Moved, "")
}

// The first pod's clients are forwarded twice over, and must outlast the pod in the middle.
func TestAChainOfForwards(t *testing.T) {
	tr := begin(t)
	unlisted := usual()
	unlisted.NeverReady = true
	second := tr.Roll(unlisted)
	tr.old.AwaitLog("Handed the shard over")
	third := tr.Roll(unlisted)
	second.AwaitLog("Handed the shard over")
	tr.awaitAnswers()
	second.Vanish()
	tr.Await("the second pod has ended", second.Ended)
	tr.started(third, contract.Moved, "")
	tr.serves(whole)
}

func TestAnEvictionRightAfterARollout(t *testing.T) {
	tr := begin(t)
	second := tr.Roll(usual())
	tr.old.AwaitLog("Told to stop")
	tr.wasSmooth(tr.endsOn(tr.Evict(second), whole), 2)
}

func TestTwoSuccessorsAtOnce(t *testing.T) {
	for _, step := range []steps.Step{steps.Copying, steps.Forwarding} {
		t.Run(string(step), func(t *testing.T) {
			tr := begin(t)
			successor, proceed := tr.rollTo(step, usual())
			spare := tr.Evict(tr.old)
			if step == steps.Copying {
				spare.AwaitLog("Started")
				if time.Sleep(500 * time.Millisecond); spare.Ready() {
					t.Error("the second successor is ready while the first is being filled")
				}
			}
			proceed()
			tr.wasSmooth(tr.endsOn(successor, whole), 3)
		})
	}
}

func TestTwoPodsThatStartTogether(t *testing.T) {
	t.Parallel()
	shard := rig.New(t, rig.Options{Agent: agent})
	tr := &trial{T: t, Shard: shard, dial: shard.Dial}
	shard.Roll(usual())
	last := shard.Roll(usual())
	shard.AwaitOnly(last) // the first may have served for a moment, and closes its connections
	tr.fill(&history.Stock{Keys: *stockKeys})
	tr.endsOn(last, whole)
}

func TestARevertedSpec(t *testing.T) {
	for _, step := range steps.All {
		t.Run(string(step), func(t *testing.T) {
			tr := begin(t)
			successor, proceed := tr.rollTo(step, usual())
			if step == steps.Forwarding {
				// The successor turns ready, so the old pod is deleted, and the revert has to start another.
				tr.old.AwaitLog("Told to stop")
				tr.Revert(tr.old)
				tr.old = tr.Evict(tr.old)
			} else {
				tr.Revert(tr.old)
				successor.AwaitLog("Told to stop")
			}
			proceed()
			tr.endsOn(tr.old, whole)
		})
	}
}

func TestASuccessorThatNeverBecomesReady(t *testing.T) {
	t.Run("its memcached does not start", func(t *testing.T) {
		tr := begin(t)
		broken := usual()
		broken.Broken = true
		successor := tr.Roll(broken)
		successor.AwaitLog("Could not empty memcached")
		if time.Sleep(2 * time.Second); successor.Ready() {
			t.Error("a pod with no memcached is ready")
		}
		tr.Revert(tr.old)
		tr.wasSmooth(tr.endsOn(tr.old, whole), 0)
		tr.reported(successor, "", "")
	})
	t.Run("it has taken over", func(t *testing.T) {
		tr := begin(t)
		unlisted := usual()
		unlisted.NeverReady = true
		successor := tr.Roll(unlisted)
		tr.started(successor, contract.Moved, "")
		tr.awaitAnswers()
		tr.Revert(tr.old)
		tr.wasSmooth(tr.endsOn(tr.old, whole), 2)
		tr.reported(successor, contract.Moved, "")
	})
}

func TestAPodWithNoSuccessorServesUntilItsTimeout(t *testing.T) {
	tr := begin(t)
	tr.old.Delete()
	tr.old.AwaitLog("Told to stop")
	time.Sleep(3 * time.Second)
	tr.wasSmooth(tr.serves(whole), 0)
	tr.Await("the pod has ended", tr.old.Ended)
	tr.reported(tr.old, contract.Empty, contract.NoSuccessor)
}

func TestADeletedShardDoesNotWaitForASuccessor(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.Delete()
	tr.Await("the pod has ended", tr.old.Ended)
	tr.reported(tr.old, "", "")
}

func TestTurningHandoverOffStopsTheOldPodAtOnce(t *testing.T) {
	tr := beginIdle(t, usual())
	tr.Roll(rig.Spec{Plain: true})
	tr.Await("the pod has ended", tr.old.Ended)
	tr.reported(tr.old, contract.Empty, contract.Unreachable)
}
