package transfer

import (
	"math"
	"slices"

	"github.com/example/memcached-operator/internal/memcache"
)

// A level says how cold an item is. Level 0 has been used since the copy began, and each further one has been idle
// for a fifth longer. An item's level can only fall, unless a client changes it, which is noted. So tiers that are
// copied from the coldest to the hottest miss no item.
const (
	levels          = 128
	levelsPerOctave = 4
	// unreadPenalty makes an item that no client has read count as idle for so many times longer.
	unreadPenalty = 8
)

func level(idleSeconds int64, fetched bool) int {
	if idleSeconds < 0 {
		return 0
	}
	idle := float64(idleSeconds + 1)
	if !fetched {
		idle *= unreadPenalty
	}
	return min(1+int(levelsPerOctave*math.Log2(idle)), levels-1)
}

// IdleTimes says for how many seconds a key had not been used at some moment, if it knows better than memcached.
// A key is in use if it has had more than a single read, which may have been the miss that led to its item.
type IdleTimes func(key []byte) (seconds int64, known, inUse bool)

// rank judges an item as of the moment when a server had some state.
func rank(e memcache.Entry, then state, classes slabs, idleTimes IdleTimes) ranked {
	idle := then.unixTime - e.LastAccess
	seconds, known, inUse := idleTimes(e.Key)
	if known {
		idle = min(idle, seconds)
	}
	// A lock or a counter is in use, though never fetched.
	return ranked{key: e.Key, level: level(idle, e.Fetched || inUse), bytes: classes.bytesOf(e)}
}

// census is the memory that the items of each level take.
type census [levels]int64

func (c *census) through(level int) (bytes int64) {
	for _, b := range c[:level+1] {
		bytes += b
	}
	return bytes
}

// tier is a range of levels that are copied together.
type tier struct {
	hottest, coldest int
	// quota is how many bytes of the coldest level belong to it.
	quota int64
	// reads is how often an item that clients have read is read on the successor.
	reads int
}

const unlimited = math.MaxInt64

// admit counts an item against the quota.
func (t *tier) admit(level int, bytes int64) bool {
	if level < t.hottest || level > t.coldest || level == t.coldest && t.quota <= 0 {
		return false
	}
	if level == t.coldest {
		t.quota -= bytes
	}
	return true
}

// leftOut counts the items that are colder than a tier, given how many each level has.
func (c *census) leftOut(t tier, items *[levels]int64) (count int64) {
	for _, n := range items[t.coldest+1:] {
		count += n
	}
	if bytes := c[t.coldest]; t.quota < bytes {
		count += int64(float64(items[t.coldest]) * float64(bytes-t.quota) / float64(bytes))
	}
	return count
}

// hottest is the tier of the hottest items that fit in so many bytes.
func (c *census) hottest(bytes int64) tier {
	for level, b := range c {
		if b > bytes {
			return tier{coldest: level, quota: bytes, reads: 1}
		}
		bytes -= b
	}
	return tier{coldest: levels - 1, quota: unlimited, reads: 1}
}

// plan is the order of a copy. memcached evicts first what was stored first, so the hottest items must come last. But
// they must also be safe if time runs out, and have their slab pages before colder ones take them all, so they come
// first as well.
type plan struct {
	// first is nil if all items are alike.
	first *tier
	// rest go from the coldest to the hottest, and together are all.
	rest []tier
	all  tier
}

// The first tier, and the hottest of the rest, are about one part in so many.
const firstShare, hottestShare = 8, 3

// plan chooses the hottest items that fit the room, and cuts them into tiers near these shares, the largest first.
func (c *census) plan(room int64, cuts ...float64) plan {
	p := plan{all: c.hottest(room)}
	kept := min(room, c.through(levels-1))
	colder := p.all
	for _, share := range cuts {
		if cut, ok := c.cutNear(int64(share*float64(kept)), colder.coldest); ok {
			colder.hottest = cut + 1
			p.rest = append(p.rest, colder)
			colder = tier{coldest: cut, quota: unlimited, reads: 1}
		}
	}
	colder.reads = 2
	if p.rest = append(p.rest, colder); len(p.rest) > 1 {
		p.first = new(c.hottest(kept / firstShare))
		p.first.reads = 2
	}
	return p
}

// cutNear finds the level up to which the items come nearest to so many bytes, and leaves some on either side.
func (c *census) cutNear(bytes int64, coldest int) (cut int, found bool) {
	best, all := int64(unlimited), c.through(coldest)
	for level := range coldest {
		hotter := c.through(level)
		if distance := max(hotter-bytes, bytes-hotter); hotter > 0 && hotter < all && distance <= best {
			cut, best, found = level, distance, true
		}
	}
	return cut, found
}

// hurried is rest for a copy that may run out of time: the hotter tiers first. If levels can change, items that grow
// hot meanwhile slip past those, so it then ends with all.
func (p plan) hurried(levelsChange bool) []tier {
	tiers := slices.Clone(p.rest)
	slices.Reverse(tiers)
	if levelsChange {
		tiers[len(tiers)-1] = p.all
	}
	return tiers
}
