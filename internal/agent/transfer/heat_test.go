package transfer

import (
	"math/rand/v2"
	"testing"

	"github.com/example/memcached-operator/internal/memcache"
)

func TestLevels(t *testing.T) {
	inOrder := []int{
		level(-1, false), level(0, true), level(5, true), level(0, false), level(60, true), level(60, false),
		level(86400, true), level(1<<40, false),
	}
	for i := range inOrder[1:] {
		if inOrder[i] >= inOrder[i+1] || inOrder[i+1] >= levels {
			t.Fatalf("levels from hot to cold: %v", inOrder)
		}
	}
}

func TestItemsThatAreAllAlikeAreListedOnce(t *testing.T) {
	for _, c := range []census{{}, {20: 1000}} {
		if p := c.plan(unlimited, 2./3, 1./3); p.first != nil || len(p.rest) != 1 || !p.rest[0].admit(levels-1, 1) {
			t.Errorf("%+v", p)
		}
	}
}

func TestAFewHotItemsComeFirstAndLast(t *testing.T) {
	c := census{3: 10, 20: 5000, 21: 5000}
	p := c.plan(4000, 2./3, 1./3)
	last := p.rest[len(p.rest)-1]
	if !p.first.admit(3, 1) || !last.admit(3, 1) || last.admit(20, 1) || last.reads != 2 {
		t.Errorf("first %+v, then %+v", p.first, p.rest)
	}
}

func TestAPlanFillsTheRoomWithTheHottestItemsAndStoresThemLast(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var c census
		for range random.IntN(8) {
			c[random.IntN(levels)] = random.Int64N(100)
		}
		room := 1 + random.Int64N(400)
		p := c.plan(room, 2./3, 1./3)

		var copied census
		warmest := levels
		for _, tier := range p.rest {
			if tier.coldest != min(warmest-1, p.all.coldest) {
				t.Fatalf("seed %d: an item can slip between the tiers %+v", seed, p.rest)
			}
			warmest = tier.hottest
			for level, bytes := range c {
				for ; bytes > 0 && tier.admit(level, 1); bytes-- {
					copied[level]++
				}
			}
		}
		for level := range levels {
			if want := min(room, c.through(level)); copied.through(level) != want || warmest != 0 {
				t.Fatalf("seed %d: %d bytes up to level %d, want %d: %+v", seed, copied.through(level), level, want, p.rest)
			}
		}
		if hurried := p.hurried(true); hurried[len(hurried)-1] != p.all || len(hurried) > 1 && hurried[0].hottest != 0 {
			t.Fatalf("seed %d: in a hurry, %+v", seed, hurried)
		}
	}
}

func TestAnItemThatWasOnlyMissedRanksAsUnread(t *testing.T) {
	const idle = 5
	for _, c := range []struct {
		name                 string
		fetched, inUse, read bool
	}{
		{name: "stored after a miss"},
		{name: "read once", fetched: true, read: true},
		{name: "a counter", inUse: true, read: true},
	} {
		idleTimes := func([]byte) (int64, bool, bool) { return idle, true, c.inUse }
		got := rank(memcache.Entry{Fetched: c.fetched}, state{unixTime: 1000}, nil, idleTimes).level
		if want := level(idle, c.read); got != want {
			t.Errorf("%s: level %d, want %d", c.name, got, want)
		}
	}
}
