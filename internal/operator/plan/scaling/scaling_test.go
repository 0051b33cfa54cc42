package scaling

import (
	"fmt"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

var now = time.Unix(5000, 0)

// cache has every agent at the layout, and no key moved yet.
func cache(step contract.Step, from, to, replicas, shards int) Observation {
	layout := contract.Layout{Epoch: 7, Step: step, From: from, To: to, Since: now.Unix()}
	o := Observation{
		Layout: layout, Replicas: replicas, Timeout: time.Minute, Routers: []*contract.RouterReport{{Layout: layout}},
		Conversion: Conversion{OneAddress: true},
	}
	for i := range shards {
		o.Shards = append(o.Shards, Shard{Holdings: &contract.Holdings{Shard: i, Layout: layout}})
	}
	return o
}

func TestEachStepWaitsForWhatMakesItSafe(t *testing.T) {
	type change = func(*Observation)
	var (
		surrendered = func(o *Observation) { o.Shards[1].Holdings.Surrendered = []int{0} }
		granted     = func(o *Observation) { o.Shards[0].Holdings.Granted = []int{1} }
		overdue     = func(o *Observation) { o.Layout.Since -= 60 }
		unheard     = func(o *Observation) { o.Shards[1].Holdings = nil }
		absent      = func(o *Observation) { o.Shards[1] = Shard{Absent: true} }
		oldRouter   = func(o *Observation) { o.Routers[0].Layout.Epoch-- }
		cutOff      = func(o *Observation) { o.Routers[0].Unreached = 1 }
		startEmpty  = func(o *Observation) { o.StartEmpty = true }
		newerRouter = func(o *Observation) { o.Routers[0].Layout.Epoch = 9000 }
	)
	const announced, begun, done = contract.Announced, contract.Begun, contract.Done
	for name, c := range map[string]struct {
		o       Observation
		changes []change
		// want is the epoch, the step and the number of shards.
		want string
	}{
		"a new cache":                        {Observation{Replicas: 3}, nil, "5000 Done 3"},
		"at rest":                            {cache(done, 2, 2, 2, 2), nil, "7 Done 2"},
		"new shards come first":              {cache(done, 1, 1, 2, 1), nil, "7 Done 2"},
		"and must serve":                     {cache(done, 1, 1, 2, 2), []change{absent}, "7 Done 2"},
		"they do":                            {cache(done, 1, 1, 2, 2), nil, "8 Announced 2"},
		"an old shard is unheard":            {cache(done, 2, 2, 1, 2), []change{unheard}, "7 Done 2"},
		"an old shard has no pod":            {cache(done, 2, 2, 1, 2), []change{absent}, "8 Announced 2"},
		"a shard that stays has no pod":      {cache(done, 3, 3, 2, 3), []change{absent}, "7 Done 3"},
		"and that is allowed":                {cache(done, 3, 3, 2, 3), []change{absent, startEmpty}, "8 Announced 3"},
		"too many were asked for":            {cache(done, 1, 1, 2, 9), []change{absent}, "7 Done 2"},
		"a router is behind, however long":   {cache(announced, 2, 1, 1, 2), []change{oldRouter, overdue}, "7 Announced 2"},
		"a router lacks a shard":             {cache(announced, 2, 1, 1, 2), []change{cutOff}, "7 Announced 2"},
		"and has for long":                   {cache(announced, 2, 1, 1, 2), []change{cutOff, overdue}, "7 Begun 2"},
		"a second scale waits":               {cache(begun, 2, 1, 0, 2), nil, "7 Begun 2"},
		"a giver may serve, however long":    {cache(begun, 2, 1, 1, 2), []change{unheard, overdue}, "7 Begun 2"},
		"a grant is on its way":              {cache(begun, 2, 1, 1, 2), []change{surrendered}, "7 Begun 2"},
		"and has been for long":              {cache(begun, 2, 1, 1, 2), []change{surrendered, overdue}, "7 Done 2"},
		"all keys have passed":               {cache(begun, 2, 1, 1, 2), []change{surrendered, granted}, "7 Done 2"},
		"the giver has no pod":               {cache(begun, 2, 1, 1, 2), []change{absent}, "7 Done 2"},
		"a router may look for an old shard": {cache(done, 2, 1, 1, 2), []change{oldRouter}, "7 Done 2"},
		"none does":                          {cache(done, 2, 1, 1, 2), nil, "7 Done 1"},
		"to zero":                            {cache(done, 2, 2, 0, 2), nil, "5000 Done 0"},
		"from zero":                          {cache(done, 0, 0, 2, 0), nil, "5000 Done 2"},
		"the record is out of date":          {cache(done, 2, 2, 2, 2), []change{newerRouter}, "9002 Done 2"},
	} {
		for _, change := range c.changes {
			change(&c.o)
		}
		d := Decide(c.o, now)
		if got := fmt.Sprint(d.Layout.Epoch, " ", d.Layout.Step, " ", d.Shards); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAMoveIsStalledAfterTwiceItsTimeout(t *testing.T) {
	o := cache(contract.Begun, 2, 1, 1, 2)
	if Decide(o, now.Add(o.Timeout)).Stalled || !Decide(o, now.Add(2*o.Timeout)).Stalled {
		t.Error("it is stalled too soon, or not at all")
	}
}
