//go:build agent

package copies_test

import (
	"slices"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/rig"
)

// patient is a load whose every command must be answered.
var patient = history.Scenario{
	{Habit: history.SharedKeys, Clients: 4, Keys: 100, Rest: 5 * time.Millisecond},
	{Habit: history.Counters, Clients: 4, Rest: 20 * time.Millisecond},
}

func (tr *trial) wasUnnoticed(seen *history.History) {
	tr.Helper()
	if err := seen.CheckPlanned(history.Excuses{UnseenClocks: true}); err != nil || seen.Closed > 0 {
		tr.Errorf("%v\n%v", seen, err)
	}
	tr.keptTheStock()
}

func TestAPlannedChangeNeverLeavesOneCopy(t *testing.T) {
	for name, change := range map[string]func(s *rig.Shard, owner, backup *rig.Pod){
		"a rollout":                 func(s *rig.Shard, _, _ *rig.Pod) { s.Roll(twoCopies) },
		"an eviction of the owner":  func(s *rig.Shard, owner, _ *rig.Pod) { s.Evict(owner) },
		"an eviction of the backup": func(s *rig.Shard, _, backup *rig.Pod) { s.Evict(backup) },
		"an eviction of both": func(s *rig.Shard, owner, backup *rig.Pod) {
			s.Evict(owner)
			s.Evict(backup)
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := begin(t, twoCopies, 1, 1)
			end, shard := tr.underLoad(patient), tr.Shards()[0]
			owner, backup := tr.members(0)
			change(shard, owner, backup)
			tr.Await("the old pods have gone", func() bool {
				if slices.ContainsFunc(shard.Pods(), func(p *rig.Pod) bool { return p.Copies() == 1 }) {
					t.Fatal("an owner has no backup")
				}
				return !shard.IsChanging() && (owner.Ended() || backup.Ended())
			})
			tr.wasUnnoticed(end())
			tr.failOver(0)
			tr.keptTheStock()
		})
	}
}

func TestGoingFromOneCopyToTwoAndBackKeepsTheContents(t *testing.T) {
	tr := begin(t, rig.Spec{}, 1, 1)
	end := tr.underLoad(patient)
	for _, spec := range []rig.Spec{twoCopies, {}, twoCopies} {
		tr.Shards()[0].Roll(spec)
		tr.AwaitRest()
	}
	tr.wasUnnoticed(end())
	tr.failOver(0)
	tr.keptTheStock()
}

func TestScalingKeepsBothCopies(t *testing.T) {
	tr := begin(t, twoCopies, 1, 1)
	for _, shards := range []int{3, 2} {
		end := tr.underLoad(patient)
		tr.Scale(shards)
		tr.wasUnnoticed(end())
		for shard := range shards {
			tr.failOver(shard)
		}
		tr.keptTheStock()
	}
}
