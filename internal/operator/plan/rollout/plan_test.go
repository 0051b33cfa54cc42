package rollout

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func named(name string) *resources.Revision {
	revision := resources.NewRevision(&cachev1.Memcached{}, resources.Defaults{})
	revision.Name = name
	return revision
}

// parseShards reads words such as "A B:rolling". A word is a revision's name, and a state if not settled.
func parseShards(words string) []Shard {
	var shards []Shard
	problem := &diagnosis.Problem{Reason: "CrashLoop", Message: "Broken."}
	for word := range strings.FieldsSeq(words) {
		name, state, _ := strings.Cut(word, ":")
		s := map[string]Shard{
			"":         {Pods: 1, Serving: true, Complete: true, ReadyAt: now.Add(-time.Hour)},
			"fresh":    {Pods: 1, Serving: true, Complete: true, ReadyAt: now.Add(-2 * time.Second)},
			"edited":   {Pods: 1, Serving: true, Edited: true, ReadyAt: now.Add(-time.Hour)},
			"starting": {Pods: 1},
			"rolling":  {Pods: 2, Serving: true, Replacing: true},
			"stuck":    {Pods: 2, Serving: true, Replacing: true, Problem: problem},
			"down":     {Pods: 1, Problem: problem},
			"podless":  {Problem: problem},
			"drained":  {Pods: 2, Serving: true, Problem: problem},
			"nodeless": {Pods: 1, Problem: &diagnosis.Problem{Reason: cachev1.ReasonUnschedulable}},
		}[state]
		if s.Exists = true; name == "new" {
			s = Shard{}
		} else if name != "?" {
			s.Revision = named(name)
		}
		shards = append(shards, s)
	}
	return shards
}

func revisionNames(revisions []*resources.Revision) string {
	var names []string
	for _, revision := range revisions {
		if revision == nil {
			revision = &resources.Revision{Name: "?"}
		}
		names = append(names, revision.Name)
	}
	return strings.Join(names, " ")
}

func TestPlanRollout(t *testing.T) {
	for name, c := range map[string]struct {
		shards, want string
		pause, wait  time.Duration
		mode         Mode
		down         int
	}{
		"new shards start together":               {shards: "new new new", want: "T T T"},
		"the lowest shard goes first":             {shards: "A A A", want: "T A A"},
		"the next waits for the last":             {shards: "T:rolling A A", want: "T A A"},
		"and then follows":                        {shards: "T A A", want: "T T A"},
		"a failure stops the rollout":             {shards: "T:stuck A A", want: "T A A"},
		"a shard that is down stays off a bad T":  {shards: "T:stuck A:down A", want: "T A A", down: 1},
		"and so does one that is being drained":   {shards: "T:stuck A:drained A", want: "T A A"},
		"waiting for a node widens no budget":     {shards: "T:nodeless T:drained T", want: "T T T"},
		"a correction goes to the stuck shard":    {shards: "B B:stuck A", want: "B T A"},
		"a revert does not wait for other shards": {shards: "B:stuck T:down T", want: "T T T", down: 1},
		"a new spec goes to the rolling shard":    {shards: "A:starting B:rolling A", want: "A T A"},
		"a restarting shard goes before warm":     {shards: "A A:starting A", want: "A T A"},
		"shards that are down move together":      {shards: "A:down A A:podless", want: "T A T", down: 1},
		"a rollout waits for new shards":          {shards: "A A new", want: "A A T"},
		"new shards avoid a failing target":       {shards: "T:stuck A new", want: "T A A"},
		"a lost record takes its turn":            {shards: "? ?", want: "T ?"},
		"a held cache does not move":              {shards: "T A A:down", want: "T A A", mode: Freeze, down: 1},
		"the first shard does not pause":          {shards: "A A:fresh", want: "T A", pause: time.Minute},
		"the pause has passed":                    {shards: "T A", want: "T T", pause: time.Minute},
		"a new spec does not cut the pause short": {
			shards: "B B:fresh A", want: "B B A", pause: 5 * time.Second, wait: 4 * time.Second,
		},
		"the pause allows for a rounded time": {
			shards: "T T:fresh A", want: "T T A", pause: 5 * time.Second, wait: 4 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			target := Goal{Target: named("T"), Pause: c.pause, Mode: c.mode}
			desired, wait := Plan(parseShards(c.shards), target, nil, now)
			g := NewWithT(t)
			g.Expect(revisionNames(desired.Shards)).To(Equal(c.want))
			g.Expect(wait).To(Equal(c.wait))
			g.Expect(desired.Down).To(Equal(c.down))
		})
	}
}

func TestEarlierRevisionsAreKeptUntilEveryShardHasArrived(t *testing.T) {
	recorded := []*resources.Revision{named("T"), named("A")}
	for shards, want := range map[string]string{"A": "A", "T:stuck": "A", "T T:rolling": "A", "T T": "", "": ""} {
		desired, _ := Plan(parseShards(shards), Goal{Target: recorded[0]}, recorded, now)
		NewWithT(t).Expect(revisionNames(desired.Earlier)).To(Equal(want), shards)
	}
}

func TestShardsThatWereEditedByHandAreRestartedOneAtATime(t *testing.T) {
	for shards, waiting := range map[string][]int{
		"T:edited T:edited T:edited": {1, 2}, "T:starting T:edited": {1}, "T T:edited": nil, "T:fresh T:edited": {1},
		"T:stuck A:edited A:edited": {2}, "A:edited A": nil,
	} {
		for _, mode := range []Mode{Follow, Freeze} {
			before := parseShards(shards)
			desired, _ := Plan(before, Goal{Target: named("T"), Pause: time.Minute, Mode: mode}, nil, now)
			NewWithT(t).Expect(desired.Waiting).To(Equal(waiting), shards)
			for i, s := range before {
				NewWithT(t).Expect(desired.Shards[i]).To(BeIdenticalTo(s.Revision), "%s: repairs come before a rollout", shards)
			}
		}
	}
}

func TestANewPortWaitsForEveryShardAndService(t *testing.T) {
	target := named("T")
	target.Published.Port = 9999
	port := func(shards []Shard) int32 {
		desired, _ := Plan(shards, Goal{Target: target}, nil, now)
		return desired.Published.Port
	}
	g := NewWithT(t)
	g.Expect(port(parseShards("T T:rolling"))).To(BeEquivalentTo(9999))
	arrived := parseShards("T T")
	g.Expect(port(arrived)).To(BeEquivalentTo(11211))
	arrived[1].NoService = true
	g.Expect(port(arrived)).To(BeEquivalentTo(9999))
}
