// These run on one goroutine, and would take minutes under the race detector.
//go:build !race

package insight

import (
	"container/list"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// The shard of these tests has room for so many of their items. make bench-size compares the curve with real servers.
const fits, keyBytes, valueBytes = 64 * 885, 20, 1000

func settings() memcache.Stats {
	return memcache.Stats{
		"maxbytes": "67108864", "growth_factor": "1.25", "chunk_size": "48", "slab_chunk_max": "524288",
		"item_size_max": "1048576", "ext_item_size": "512",
	}
}

// shard is a plain LRU with a curve, and a client that stores what it misses.
type shard struct {
	*Curve
	now    time.Time
	random *rand.Rand
	order  list.List
	items  map[int]*list.Element
	// gap is the time between two reads, and tickAt when in each second the shard's clock moves on.
	gap, tickAt time.Duration
	lifetime    int32
}

type stored struct {
	key     int
	expires time.Time
}

func newShard() *shard {
	s := &shard{now: time.Unix(1e9, 0), random: rand.New(rand.NewPCG(1, 2)), gap: 100 * time.Microsecond}
	s.Curve, s.items = NewCurve(s.now), map[int]*list.Element{}
	s.Begin(MemoryOf(settings()))
	s.Serve(4, false)
	return s
}

func (s *shard) use(key int, reads Reads, use Use) {
	var uses []Use
	if use.Hash, use.KeyBytes = rand.NewPCG(uint64(key), 7).Uint64(), keyBytes; use.Hash <= s.limit.Load() {
		uses = append(uses, use)
	}
	s.Observe(s.now, reads, uses)
}

func (s *shard) drop(key int) {
	if e := s.items[key]; e != nil {
		s.order.Remove(e)
		delete(s.items, key)
	}
}

func (s *shard) get(key int) (found bool) {
	s.now = s.now.Add(s.gap)
	e, reads := s.items[key], Reads{Keys: 1}
	if found = e != nil && (s.lifetime == 0 || s.now.Before(e.Value.(stored).expires)); found {
		s.order.MoveToFront(e)
		reads.Hits++
	}
	s.use(key, reads, Use{IsRead: true, Found: found, FoundBytes: valueBytes})
	return found
}

func (s *shard) fetch(key int) {
	if !s.get(key) {
		s.set(key)
	}
}

// set goes by a clock of whole seconds, as memcached does.
func (s *shard) set(key int) {
	s.drop(key)
	tick := s.now.Add(-s.tickAt).Truncate(time.Second).Add(s.tickAt)
	s.items[key] = s.order.PushFront(stored{key, tick.Add(time.Duration(s.lifetime) * time.Second)})
	if len(s.items) > fits {
		s.drop(s.order.Back().Value.(stored).key)
	}
	s.use(key, Reads{}, Use{Effect: protocol.Effect{
		Action: protocol.Set, HasExptime: true, Exptime: s.lifetime, ValueBytes: valueBytes,
	}})
}

// run reads any of so many times the keys that fit. It returns the fewest and the most replicas that were advised.
func (s *shard) run(workingSet float64, duration time.Duration, also ...func(key int)) (fewest, most int) {
	fewest = math.MaxInt
	for end := s.now.Add(duration); s.now.Before(end); {
		for range 10 * time.Second / s.gap / 2 {
			key := s.random.IntN(int(workingSet * fits))
			s.fetch(key)
			for _, act := range also {
				act(key)
			}
		}
		fewest, most = min(fewest, s.advised()), max(most, s.advised())
	}
	return fewest, most
}

func (s *shard) advised() int {
	goal := curve.Goal{MinReplicas: 1, MaxReplicas: 64, AvoidableMisses: 0.02}
	return curve.Cache{s.Read(s.now)}.Advise(4, goal).Replicas
}

func TestTheCurveOfEvenReadsIsTheShareThatFits(t *testing.T) {
	t.Parallel()
	s := newShard()
	s.run(3, 2*time.Minute)
	for _, size := range []float64{0.25, 0.5, 1, 2, 4, 64} {
		if got, want := s.Read(s.now).At(size).HitRate, min(size/3, 1); math.Abs(got-want) > 0.025 {
			t.Errorf("at %v times the size, the hit rate is %.3f, want %.3f", size, got, want)
		}
	}
}

func TestTheAdviceFollowsAWorkingSet(t *testing.T) {
	t.Parallel()
	s := newShard()
	for _, step := range []struct {
		workingSet   float64
		fewest, most int
	}{{0.8, 4, 4}, {2.4, 10, 11}, {0.4, 2, 3}} {
		if s.run(step.workingSet, 80*time.Second); s.advised() < step.fewest || s.advised() > step.most {
			t.Errorf("for %v shards of keys, the advice is %d", 4*step.workingSet, s.advised())
		}
	}
}

func TestAWorkingSetFarTooLargeIsSeen(t *testing.T) {
	t.Parallel()
	s := newShard()
	s.gap = 25 * time.Microsecond
	if s.run(8, 80*time.Second); s.advised() < 28 || s.advised() > 38 {
		t.Errorf("for 32 shards of keys, the advice is %d", s.advised())
	}
}

func TestACacheThatIsFillingOrHasForgottenIsAdvisedToStay(t *testing.T) {
	t.Parallel()
	s := newShard()
	s.gap = 5 * time.Millisecond
	for _, event := range []struct {
		name   string
		happen func()
	}{
		{"a cold start", func() {}},
		{"a failover", func() { s.Serve(4, false) }},
		{"a flush", func() {
			s.Emptied()
			s.order.Init()
			clear(s.items)
		}},
	} {
		event.happen()
		if fewest, most := s.run(0.85, 20*time.Minute); fewest != 4 || most != 4 {
			t.Errorf("after %s, the advice goes from %d to %d", event.name, fewest, most)
		}
	}
}

func TestMissesThatNoMemoryWouldAvoidCallForNone(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*shard) (also func(key int)){
		"lifetimes": func(s *shard) func(int) {
			s.lifetime = 2
			return func(int) {}
		},
		"deletes": func(s *shard) func(int) {
			return func(key int) {
				s.drop(key)
				s.use(key, Reads{}, Use{Effect: protocol.Effect{Action: protocol.Delete}})
			}
		},
	} {
		s := newShard()
		if _, most := s.run(3, time.Minute, arrange(s)); most > 4 || s.advised() > 2 {
			t.Errorf("with %s, the advice is %d, and has been %d", name, s.advised(), most)
		}
	}
	s := newShard()
	if _, most := s.run(0.5, time.Minute, func(key int) { s.get(-1 - key%100) }); most > 4 {
		t.Errorf("with hot keys that are never stored, the advice has been %d", most)
	}
}

func TestFlagsThatArePolledPastTheirEndCallForNoMemory(t *testing.T) {
	t.Parallel()
	for _, tickAt := range []time.Duration{100 * time.Millisecond, 900 * time.Millisecond} {
		s := newShard()
		s.gap, s.lifetime, s.tickAt = time.Millisecond, 5, tickAt
		for read := range 60_000 {
			if s.get(s.random.IntN(100)); read%150 == 0 {
				s.set(read / 150 % 100)
			}
		}
		if got := s.Read(s.now); got.At(4).HitRate-got.At(0.25).HitRate > 0.001 || got.At(1).HitRate > 0.5 {
			t.Errorf("with a tick at %v: %+v", tickAt, got.Points)
		}
	}
}

func TestAHugeItemInTheSampleBarelyMovesTheCurve(t *testing.T) {
	t.Parallel()
	s := newShard()
	s.gap = 20 * time.Microsecond
	huge := Use{Hash: 1, KeyBytes: keyBytes, Effect: protocol.Effect{Action: protocol.Set, ValueBytes: 1_000_000}}
	s.run(8, 10*time.Second)
	fewest, _ := s.run(0.85, 40*time.Second, func(key int) {
		if key%1000 == 0 {
			s.Observe(s.now, Reads{}, []Use{huge})
		}
	})
	if half := s.Read(s.now).At(0.5).HitRate; fewest < 4 || math.Abs(half-0.5/0.85) > 0.12 {
		t.Errorf("the advice has been %d, and the hit rate at half the size is %.3f", fewest, half)
	}
}

func TestTheCurveSaysWhenItCannotTell(t *testing.T) {
	t.Parallel()
	s := newShard()
	s.gap = 2 * time.Second
	if s.run(0.001, 2*time.Hour); s.Read(s.now).Enough {
		t.Error("a trickle of reads is enough")
	}
	s.gap = time.Millisecond
	s.run(0.001, 10*time.Second)
	if got := s.Read(s.now); !got.Enough || got.Idle {
		t.Errorf("under load: %+v", got)
	}
	if got := s.Read(s.now.Add(time.Minute)); !got.Enough || !got.Idle {
		t.Errorf("a minute later: %+v", got)
	}
	if got := s.Read(s.now.Add(time.Hour)); got.Enough {
		t.Errorf("an hour later: %+v", got)
	}
	s.Serve(5, true)
	if s.run(0.001, 10*time.Second); s.Read(s.now).Enough {
		t.Error("a move's reads are enough")
	}
}

func TestASampleThatABurstHasThinnedGrowsAgain(t *testing.T) {
	t.Parallel()
	s := newShard()
	s.gap = 5 * time.Microsecond
	if s.run(0.01, time.Second); s.fine.rate > 0.1 {
		t.Fatalf("a burst is sampled at a rate of %v", s.fine.rate)
	}
	s.gap = 10 * time.Millisecond
	if s.run(0.01, 40*time.Minute); s.fine.rate != 1 {
		t.Errorf("long after, the rate is %v", s.fine.rate)
	}
}

func TestAnyUsesKeepASamplesBooks(t *testing.T) {
	t.Parallel()
	stats, random := settings(), rand.New(rand.NewPCG(3, 4))
	stats["maxbytes"] = "4000000"
	s := newSample(MemoryOf(stats), 200, 1, 0.25, 1, 4)
	for step := range 200_000 {
		if s.now = uint32(1 + step/100); step%20_000 == 0 {
			s.reset()
		}
		size := int32(math.Pow(2, 21*random.Float64()*random.Float64()))
		use := Use{Hash: rand.NewPCG(random.Uint64N(2000), 7).Uint64(), KeyBytes: keyBytes, FoundBytes: size}
		use.Effect = protocol.Effect{Action: protocol.Action(random.IntN(6)), HasExptime: step%2 == 0, ValueBytes: size}
		use.IsRead, use.Found = use.Action == protocol.Keep, step%3 == 0
		if s.observe(&use, random.Uint32N(100)); step%50 != 0 {
			continue
		}
		holders := map[slot]uint8{}
		for _, m := range s.miniatures {
			for queue := uint8(hot); queue <= cold; queue++ {
				bytes := int64(0)
				for at := m.item(slot(queue)).older; at >= firstSlot; at = m.item(at).older {
					bytes, holders[at] = bytes+int64(s.keys[at].bytes), holders[at]+1
				}
				if bytes != m.bytes[queue] {
					t.Fatalf("at step %d, a queue has %d bytes, and counts %d", step, bytes, m.bytes[queue])
				}
			}
		}
		for _, at := range s.slots {
			if holders[at] == 0 || holders[at] != s.keys[at].holders || len(holders) != len(s.slots) {
				t.Fatalf("at step %d, %d miniatures hold %+v", step, holders[at], s.keys[at])
			}
		}
	}
}

func TestAnItemIsChargedItsChunkOrItsShareOfFlash(t *testing.T) {
	withFlash := settings()
	withFlash["extstore_limit_maxbytes"] = "1073741824"
	for _, c := range []struct {
		stats       memcache.Stats
		value, want int64
	}{
		{settings(), 1, 96}, {settings(), 1000, 1184}, {settings(), 400_000, 524_288}, {settings(), 900_000, 900_079},
		{withFlash, 100, 192}, {withFlash, 1000, 96}, {withFlash, 15_921, 1000},
	} {
		if got, ok := MemoryOf(c.stats).charge(keyBytes, c.value); got != c.want || !ok {
			t.Errorf("a value of %d bytes takes %d, want %d", c.value, got, c.want)
		}
	}
	if _, ok := MemoryOf(settings()).charge(keyBytes, 1<<20); ok {
		t.Error("a value that memcached refuses takes room")
	}
}
