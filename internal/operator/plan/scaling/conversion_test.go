package scaling

import (
	"fmt"
	"testing"

	"github.com/example/memcached-operator/internal/contract"
)

// converting has two shards, whose agents are at the layout. Clients have the list.
func converting(step contract.Step, turn int) Observation {
	o := cache(step, 2, 2, 2, 2)
	o.Layout.Converts, o.Layout.Turn, o.Conversion = true, turn, Conversion{Generation: 4}
	o.Routers[0].Layout, o.Shards[0].Holdings.Layout, o.Shards[1].Holdings.Layout = o.Layout, o.Layout, o.Layout
	return o
}

func TestEachStepOfAConversionWaitsForWhatMakesItSafe(t *testing.T) {
	type change = func(*Observation)
	var (
		unhashed  = func(o *Observation) { o.Unhashed = true }
		replacing = func(o *Observation) { o.Replacing = true }
		behind    = func(o *Observation) { o.Shards[1].Holdings.Layout.Step = contract.Begun }
		absent    = func(o *Observation) { o.Shards[1] = Shard{Absent: true} }
		cutOff    = func(o *Observation) { o.Routers[0].Unreached = 1 }
		scaled    = func(o *Observation) { o.Replicas = 5 }
		toZero    = func(o *Observation) { o.Replicas = 0 }
		noLayout  = func(o *Observation) { o.Layout, o.Routers, o.Shards = contract.Layout{}, nil, make([]Shard, 2) }
		given     = func(o *Observation) {
			giver, taker := o.Layout.Turn, 1-o.Layout.Turn
			o.Shards[giver].Holdings.Surrendered, o.Shards[taker].Holdings.Granted = []int{taker}, []int{giver}
		}
		toClient   = func(o *Observation) { o.ToClient = true }
		closed     = func(o *Observation) { o.Routers[0].Reconnected = 4 }
		closedOnce = func(o *Observation) { o.Routers[0].Reconnected = 2 }
		published  = func(o *Observation) { o.OneAddress = true }
		routerPods = func(o *Observation) { o.RouterPods = true }
		shrunk     = func(o *Observation) { o.Layout.Converts, o.Layout.From, o.Shards = false, 3, append(o.Shards, Shard{}) }
		unaware    = func(o *Observation) { o.Routers[0].Layout.Step = contract.Begun }
	)
	const announced, begun, done = contract.Announced, contract.Begun, contract.Done
	for name, c := range map[string]struct {
		step    contract.Step
		turn    int
		changes []change
		// want is the epoch, the step, the turn, the number of shards, and whether there is one address.
		want string
	}{
		"clients go on hashing at first":   {done, 0, []change{noLayout, unhashed, scaled}, "5000 Announced 0 2 false"},
		"a pod has no layout yet":          {announced, 0, []change{unhashed}, "7 Announced 0 2 false"},
		"an old pod still forwards":        {announced, 0, []change{replacing}, "7 Announced 0 2 false"},
		"a shard has no pod":               {announced, 0, []change{absent}, "7 Announced 0 2 false"},
		"a router does not reach a shard":  {announced, 0, []change{cutOff}, "7 Announced 0 2 false"},
		"it begins, and scaling waits":     {announced, 0, []change{scaled}, "7 Begun 0 2 false"},
		"but not to no shard at all":       {announced, 0, []change{toZero}, "5000 Done 0 0 true"},
		"the first shard is giving":        {begun, 0, nil, "7 Begun 0 2 false"},
		"it has given":                     {begun, 0, []change{given}, "7 Begun 1 2 false"},
		"so has the last":                  {begun, 1, []change{given}, "7 Done 0 2 false"},
		"a shard has yet to learn that":    {done, 0, []change{behind}, "7 Done 0 2 false"},
		"the one address opens last":       {done, 0, nil, "7 Done 0 2 true"},
		"a revert lets it finish":          {begun, 0, []change{toClient, given}, "7 Begun 1 2 false"},
		"or not begin":                     {announced, 0, []change{toClient}, "7 Announced 0 2 false"},
		"going back, the address closes":   {done, 0, []change{toClient, closed, published}, "7 Done 0 2 false"},
		"and the routers' pods end":        {done, 0, []change{toClient, closed, routerPods}, "7 Done 0 2 false"},
		"and shards that were scaled away": {done, 0, []change{toClient, closed, shrunk}, "7 Done 0 2 false"},
		"once no router looks for them":    {done, 0, []change{toClient, closed, shrunk, unaware}, "7 Done 0 3 false"},
		"and the connections":              {done, 0, []change{toClient}, "7 Done 0 2 false"},
		"for this change of the spec":      {done, 0, []change{toClient, closedOnce}, "7 Done 0 2 false"},
		"then clients hash, at that size":  {done, 0, []change{toClient, closed, scaled}, "8 Announced 0 2 false"},
		"unless a pod is being replaced":   {done, 0, []change{toClient, closed, replacing}, "7 Done 0 2 false"},
		"a shard that is down is no delay": {done, 0, []change{toClient, closed, absent}, "8 Announced 0 2 false"},
	} {
		o := converting(c.step, c.turn)
		for _, change := range c.changes {
			change(&o)
		}
		d := Decide(o, now)
		if got := fmt.Sprint(d.Layout.Epoch, " ", d.Layout.Step, " ", d.Layout.Turn, d.Shards, d.OneAddress); got != c.want {
			t.Errorf("%s: got %s, want %s; it waits for %q", name, got, c.want, d.WaitsFor)
		}
	}
}

func TestContentsGoToPodsWithNoLayoutOnlyOnceTheyAreSwept(t *testing.T) {
	o := converting(contract.Announced, 0)
	if !o.ClientsMayHash() {
		t.Error("swept contents may not go")
	}
	if o.Shards[1].Leftovers = true; o.ClientsMayHash() {
		t.Error("contents with leftovers may go")
	}
	if converting(contract.Done, 0).ClientsMayHash() {
		t.Error("contents that routers have hashed may go")
	}
}
