package holdings

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
)

var seeds = flag.Uint64("seeds", 10_000, "how many histories the simulation runs")

const (
	simKeys, simShards, simRouters = 16, 5, 3
	simSteps                       = 600
)

// simShard is an agent and its memcached. A value is the number of the write that stored it, and 0 is no item.
type simShard struct {
	*Machine // nil while the shard has no pod
	items    [simKeys]int
	// life changes with every restart and handover, which end the shard's links and work.
	life    int
	sweep   *Sweep
	sweptTo int
}

type simTransfer struct {
	giver, taker, giverLife, takerLife int
	layout                             contract.Layout
	copied                             [simKeys]bool
	// whole is the pause that the taker has confirmed, if the giver is in one.
	whole       CopyID
	held        [simKeys]int
	surrendered bool
}

type simLink struct {
	life  int
	state State
}

const noShard = -1

type simRouter struct {
	// shard is that of its pod.
	shard  int
	layout contract.Layout
	links  map[int]simLink
}

// world runs the shards' machines and the operator's decisions, with every step of theirs in a random order.
type world struct {
	*rand.Rand
	// The rules that a test may switch off.
	keepsLeftovers, trustsItsCopy, keepsUnfinishedCopies bool

	shards    []*simShard
	routers   [simRouters]simRouter
	transfers []*simTransfer
	// layouts are all that the operator has recorded, and heard is what it last saw.
	layouts []contract.Layout
	heard   scaling.Observation
	now     time.Time

	latest        [simKeys]int
	writes, lives int
	stale, misses int
}

var simHashes = func() (hashes [simKeys]Hash) {
	for key := range hashes {
		hashes[key] = HashOf(fmt.Append(nil, key))
	}
	return hashes
}()

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1000, 0)}
	w.heard = scaling.Observation{Replicas: 3, Timeout: time.Minute, Routers: make([]*contract.RouterReport, simRouters)}
	w.decide()
	for i := range w.routers {
		w.restartRouter(i)
	}
	w.settle()
	return w
}

func (w *world) current() contract.Layout { return w.layouts[len(w.layouts)-1] }

// mounted is a copy that lags by up to a whole move.
func (w *world) mounted() contract.Layout { return w.layouts[max(len(w.layouts)-1-w.IntN(4), 0)] }

func (w *world) up(i int) *simShard {
	if i >= 0 && i < len(w.shards) && w.shards[i].Machine != nil {
		return w.shards[i]
	}
	return nil
}

func (w *world) decide() {
	d := scaling.Decide(w.heard, w.now)
	if d.Layout != w.heard.Layout {
		w.layouts, w.heard.Layout = append(w.layouts, d.Layout), d.Layout
	}
	w.heard.OneAddress = d.OneAddress
	for len(w.shards) < d.Shards {
		w.shards, w.heard.Shards = append(w.shards, &simShard{}), append(w.heard.Shards, scaling.Shard{Absent: true})
	}
	w.shards, w.heard.Shards = w.shards[:d.Shards], w.heard.Shards[:d.Shards]
}

func (w *world) askShard(i int) {
	if s := w.up(i); s != nil {
		s.Confirm(w.current())
		w.heard.Shards[i] = scaling.Shard{Holdings: new(s.State().Holdings), Leftovers: !s.State().Clean}
	} else if i < len(w.shards) {
		w.heard.Shards[i] = scaling.Shard{Absent: true}
	}
}

func (w *world) askRouter(i int) {
	w.routers[i].learn(w.current())
	w.heard.Routers[i] = &contract.RouterReport{Layout: w.routers[i].layout}
}

func (r *simRouter) learn(layout contract.Layout) {
	if layout.After(r.layout) {
		r.layout = layout
	}
}

func (w *world) restartRouter(i int) { w.routers[i] = w.newRouter(noShard) }

// newRouter has the one assumption: its copy, or a shard that it asks, knows of the last move that has begun, or in
// which clients hash.
func (w *world) newRouter(shard int) simRouter {
	r := simRouter{shard: shard, layout: w.mounted(), links: map[int]simLink{}}
	known := w.current()
	if known.Step == contract.Announced && !known.Converts {
		known = w.layouts[len(w.layouts)-2]
	}
	if known.Epoch > r.layout.Epoch {
		known.Step = contract.Announced
		r.learn(known)
	}
	return r
}

func (w *world) start(i int) {
	if i < len(w.shards) && w.up(i) == nil {
		w.lives++
		first := Empty(i)
		w.shards[i] = &simShard{Machine: Start(first), life: w.lives}
		w.shards[i].Learn(w.mounted())
		w.shards[i].state.Confirmed = w.trustsItsCopy
	}
}

// handOver stands for a restart of the agent too.
func (w *world) handOver(s *simShard) {
	w.lives++
	s.Machine, s.life, s.sweep = Start(s.State()), w.lives, nil
}

// owner finds a key's shard as a router does. A link is dialled anew only when its terms have ended.
func (w *world) owner(r *simRouter, key int) *simShard {
	route := simHashes[key].Route(r.layout, r.shard)
	for _, i := range []int{route.Taker, route.Giver} {
		s := w.up(i)
		if s == nil || i != route.Giver && w.IntN(4) == 0 { // which is out of reach
			continue
		}
		l := r.links[i]
		if was, is := l.state, s.State(); l.life != s.life || was.Layout != is.Layout || was.Void != is.Void ||
			len(was.Surrendered) != len(is.Surrendered) || len(was.Granted) != len(is.Granted) {
			s.Learn(r.layout)
			l = simLink{s.life, s.State()}
			if r.links[i] = l; l.state.Latest.After(r.layout) {
				r.learn(l.state.Latest)
				return w.owner(r, key)
			}
		}
		if route.EndsAt(&l.state) {
			return s
		}
	}
	return nil
}

// use carries out a command on the shard that a router has found, if any.
func (w *world) use(s *simShard, key int) {
	switch choice := w.IntN(8); {
	case s == nil:
	case choice == 0:
		s.items[key], w.latest[key] = 0, 0
	case choice < 3:
		w.writes++
		s.items[key], w.latest[key] = w.writes, w.writes
	case s.items[key] == 0 && w.latest[key] != 0:
		w.misses++
	case s.items[key] != w.latest[key]:
		w.stale++
	}
}

// work takes one step of a shard's own.
func (w *world) work(i int) {
	s := w.up(i)
	if s == nil {
		return
	}
	layout := s.State().Layout
	if owed := s.Due(); len(owed) > 0 {
		number := owed[w.IntN(len(owed))]
		if taker := w.up(number); taker != nil {
			if taker.Learn(layout); taker.OpenIntake(layout.Epoch, i) {
				w.transfers = append(w.transfers,
					&simTransfer{giver: i, taker: number, giverLife: s.life, takerLife: taker.life, layout: layout})
			}
		}
	}
	if awaited := s.Awaited(); len(awaited) > 0 {
		if giver := w.up(awaited[w.IntN(len(awaited))]); giver != nil {
			giver.Learn(layout)
			s.Observe(giver.State())
		}
	}
	if s.sweep == nil {
		s.sweep, s.sweptTo = s.Sweep(), 0
		return
	}
	for end := s.sweptTo + simKeys/2; s.sweptTo < end; s.sweptTo++ {
		if s.sweep.Deletes(simHashes[s.sweptTo]) && !w.keepsLeftovers {
			s.items[s.sweptTo] = 0
		}
	}
	if s.sweptTo == simKeys {
		s.Swept(s.sweep)
		s.sweep = nil
	}
}

// advance takes one step of a transfer, or breaks its link.
func (w *world) advance(breaks bool) {
	if len(w.transfers) == 0 {
		return
	}
	at := w.IntN(len(w.transfers))
	t := w.transfers[at]
	giver, taker := w.up(t.giver), w.up(t.taker)
	var grant *contract.Outcome
	switch {
	case taker == nil || taker.life != t.takerLife:
		w.transfers = slices.Delete(w.transfers, at, at+1)
		return
	case breaks:
	case t.surrendered:
		grant = &contract.Outcome{Result: contract.Moved}
	case giver == nil || giver.life != t.giverLife:
	case t.whole != 0:
		// A pause that has taken too long ends, and the copy goes on. So does one in which a client has written.
		goesOn := giver.items != t.held || w.IntN(4) == 0
		if t.surrendered = !goesOn && giver.Surrender(t.layout.Epoch, []int{t.taker}, t.whole); t.surrendered || goesOn {
			t.whole = 0
			return
		}
	default:
		w.copySome(t, giver, taker)
		return
	}
	w.closeIntake(t, taker, grant)
	w.transfers = slices.Delete(w.transfers, at, at+1)
}

func (w *world) copySome(t *simTransfer, giver, taker *simShard) {
	last := w.IntN(2) == 0
	for key, h := range simHashes {
		route := h.Route(t.layout, t.giver)
		if route.Giver == t.giver && route.Taker == t.taker && (last || w.IntN(2) == 0) &&
			(giver.items[key] != 0 || t.copied[key]) {
			taker.items[key], t.copied[key] = giver.items[key], true
		}
	}
	if last {
		t.whole, t.held = CopyID(1+w.Int32()), giver.items
		taker.Complete(t.giver, t.whole)
	}
}

// closeIntake mostly takes back an unfinished copy in a conversion. The agent may fail to.
func (w *world) closeIntake(t *simTransfer, taker *simShard, grant *contract.Outcome) {
	if grant != nil || !t.layout.Converts || w.IntN(4) == 0 {
		taker.CloseIntake(t.giver, grant)
		return
	}
	for key, copied := range t.copied {
		if copied && !w.keepsUnfinishedCopies {
			taker.items[key] = 0
		}
	}
	taker.RetractIntake(t.giver)
}

func (w *world) step(withOperator bool) {
	switch i := w.IntN(simShards); w.IntN(12) {
	case 0, 1:
		w.work(i)
	case 2, 3:
		w.advance(false)
	case 4:
		w.start(i)
	case 5, 6:
		if withOperator {
			w.askShard(i)
			w.askRouter(i % simRouters)
			w.decide()
		}
	case 7:
		if s := w.up(i); s != nil {
			s.Learn(w.mounted())
		}
		w.routers[i%simRouters].learn(w.mounted())
	default:
		key := w.IntN(simKeys)
		w.use(w.owner(&w.routers[w.IntN(simRouters)], key), key)
	}
}

func (w *world) fault() {
	i := w.IntN(simShards)
	switch s := w.up(i); w.IntN(7) {
	case 0:
		w.advance(true)
	case 1:
		w.restartRouter(i % simRouters)
	case 2:
		w.now = w.now.Add(time.Minute)
	case 3, 4:
		if s != nil {
			s.Machine = nil
		}
	case 5:
		if s != nil {
			w.handOver(s)
		}
	case 6:
		if s != nil { // which has made no progress in time
			s.Surrender(s.State().Layout.Epoch, s.Due(), 0)
		}
	}
}

// settle reports whether the cache comes to rest, with one shard for each key.
func (w *world) settle() bool {
	for range 100 {
		for range 100 {
			w.step(true)
		}
		if w.atRest() {
			return true
		}
	}
	return false
}

func (w *world) atRest() bool {
	return w.heard.AtRest() && !slices.ContainsFunc(simHashes[:], func(h Hash) bool {
		holders := 0
		for i := range w.shards {
			if s := w.up(i); s != nil && s.state.Holds(h) {
				holders++
			}
		}
		return holders != 1
	}) && !slices.ContainsFunc(w.heard.Shards, func(s scaling.Shard) bool { return s.Absent })
}

// run scales the cache again and again. The operator is away for a part of the time.
func (w *world) run(faults bool) {
	for step := range simSteps {
		switch {
		case step%100 == 0:
			w.heard.Replicas = 1 + w.IntN(simShards)
		case faults && w.IntN(15) == 0:
			w.fault()
		}
		w.step(step%100 < 80)
	}
}

func TestNoHistoryOfScalingBringsAnOldValueBack(t *testing.T) {
	t.Parallel()
	moves := 0
	for seed := range *seeds {
		w := newWorld(seed)
		w.run(true)
		if settled := w.settle(); w.stale > 0 || !settled {
			t.Fatalf("seed %d: %d stale reads; came to rest: %v", seed, w.stale, settled)
		}
		moves += len(w.layouts) / len([]contract.Step{contract.Announced, contract.Begun, contract.Done})
	}
	if moves < 2*int(*seeds) {
		t.Errorf("only %d moves were made", moves)
	}
}

func TestScalingWithNoFaultLosesNoKey(t *testing.T) {
	t.Parallel()
	for seed := range *seeds / 10 {
		w := newWorld(seed)
		w.run(false)
		if settled := w.settle(); w.stale+w.misses > 0 || !settled {
			t.Fatalf("seed %d: %d stale reads, %d misses; came to rest: %v", seed, w.stale, w.misses, settled)
		}
	}
}

// A failover is to the holdings as a handover is, but waits for no grant.
func TestAFailoverOrABrokenLinkAtAnyStepLosesNoKey(t *testing.T) {
	t.Parallel()
	for seed := range *seeds / 10 {
		w := newWorld(seed)
		for step := range simSteps {
			switch s := w.up(w.IntN(simShards)); {
			case step%100 == 0:
				w.heard.Replicas = 1 + w.IntN(simShards)
			case w.IntN(15) == 0 && s != nil:
				w.handOver(s)
			case w.IntN(30) == 0:
				w.advance(true)
			}
			w.step(true)
		}
		if settled := w.settle(); w.stale+w.misses > 0 || !settled {
			t.Fatalf("seed %d: %d stale reads, %d misses; came to rest: %v", seed, w.stale, w.misses, settled)
		}
	}
}

func TestTheSimulationNoticesARuleThatIsSwitchedOff(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"leftovers go first":                        func(w *world) { w.keepsLeftovers = true },
		"a giver that starts empty has surrendered": func(w *world) { w.trustsItsCopy = true },
	} {
		stale := 0
		for seed := uint64(0); seed < 10_000 && stale == 0; seed++ {
			w := newWorld(seed)
			change(w)
			w.run(true)
			stale = w.stale
		}
		if stale == 0 {
			t.Errorf("nothing is stale without the rule that %s", name)
		}
	}
}
