package insight

// slot is a sampled key's place in the tables. The first few are the heads of the queues.
type slot = uint16

// The queues of memcached's segmented LRU.
const (
	absent = iota
	hot
	warm
	cold
	firstSlot
)

// memcached's defaults: how much of the items the first two queues may have, and how old they may be beside the last.
const (
	hotShare, warmShare = 0.2, 0.4
	hotAge, warmAge     = 0.2, 2.0
	// activeAfter so many reads, an item earns its place in the warm queue.
	activeAfter = 2
	// storesPerRound come between two rounds of the LRU maintainer, which also runs only now and then.
	storesPerRound = 8
	// oldest keeps an age within the range of its 16 bits.
	oldest = 30_000
)

// item is a key in one miniature. Times are seconds of the Curve's clock, and expires is zero for never.
type item struct {
	newer, older slot
	expires      uint32
	usedAt       uint16
	queue, reads uint8
}

// miniature is a memcached of some size, scaled down to a sample of the keys. It has one LRU for all slab classes,
// since memcached moves pages between those until they evict at about one age.
type miniature struct {
	sample *sample
	// size is a multiple of the shard's.
	size float64
	// index is its place among the sample's.
	index  int
	bytes  [firstSlot]int64
	tally  tally
	stores uint8
}

// tally is what a miniature has seen lately, scaled up to all keys.
type tally struct {
	// gain is in hits. growth is in items, and has this variance by chance alone.
	gain, growth, variance float64
}

func (m *miniature) init(s *sample, index int, size float64) {
	*m = miniature{sample: s, index: index, size: size}
	for head := range slot(firstSlot) {
		m.item(head).newer, m.item(head).older = head, head
	}
}

func (m *miniature) item(at slot) *item {
	return &m.sample.items[int(at)*len(m.sample.miniatures)+m.index]
}

func (m *miniature) held() int64 { return m.bytes[hot] + m.bytes[warm] + m.bytes[cold] }

func (m *miniature) room() float64 { return m.size * m.sample.rate * float64(m.sample.memory.bytes) }

func (m *miniature) link(at slot, queue uint8) {
	it, head := m.item(at), m.item(slot(queue))
	it.queue, it.newer, it.older = queue, slot(queue), head.older
	m.item(head.older).newer, head.older = at, at
	m.bytes[queue] += int64(m.sample.keys[at].bytes)
}

func (m *miniature) unlink(at slot) {
	it := m.item(at)
	m.item(it.newer).older, m.item(it.older).newer = it.older, it.newer
	m.bytes[it.queue] -= int64(m.sample.keys[at].bytes)
	it.queue = absent
}

func (m *miniature) move(at slot, queue uint8) {
	m.unlink(at)
	m.link(at, queue)
}

// last is the queue's oldest, if it has any.
func (m *miniature) last(queue uint8) (at slot, ok bool) {
	at = m.item(slot(queue)).newer
	return at, at >= firstSlot
}

func (m *miniature) age(at slot) uint16 { return uint16(m.sample.now) - m.item(at).usedAt }

func (m *miniature) count(items float64) {
	weight := 1 / m.sample.rate
	m.tally.growth, m.tally.variance = m.tally.growth+items*weight, m.tally.variance+weight*weight
}

// has removes an item that has expired.
func (m *miniature) has(at slot) bool {
	it, now := m.item(at), m.sample.now
	if it.expires == m.sample.keys[at].expires { // see sample.expire
		now--
	}
	if it.queue != absent && it.expires != 0 && it.expires <= now {
		m.remove(at)
	}
	return it.queue != absent
}

func (m *miniature) remove(at slot) {
	if m.item(at).queue != absent {
		m.count(-1)
		m.unlink(at)
		m.sample.release(at)
	}
}

// read is for a key that the miniature has.
func (m *miniature) read(at slot) {
	it := m.item(at)
	if it.reads == activeAfter {
		return
	}
	if it.reads++; it.reads == activeAfter {
		it.usedAt = uint16(m.sample.now)
		if it.queue == cold {
			it.reads--
			m.move(at, warm)
		}
	}
}

func (m *miniature) store(at slot, expires uint32) {
	if m.item(at).queue == absent {
		m.count(1)
		m.sample.keys[at].holders++
	} else {
		m.unlink(at)
	}
	*m.item(at) = item{expires: expires, usedAt: uint16(m.sample.now)}
	m.link(at, hot)
	if m.stores++; m.stores%storesPerRound == 0 || m.bytes[cold] == 0 {
		m.drain(hot, hotShare, hotAge)
		m.drain(warm, warmShare, warmAge)
	}
	m.evict()
}

func (m *miniature) evict() {
	for _, queue := range [...]uint8{cold, hot, warm} {
		for at, ok := m.last(queue); ok && float64(m.held()) > m.room(); at, ok = m.last(queue) {
			m.remove(at)
		}
	}
}

// drain does the work of memcached's LRU maintainer.
func (m *miniature) drain(queue uint8, share, age float64) {
	coldest, hasCold := m.last(cold)
	for at, ok := m.last(queue); ok; at, ok = m.last(queue) {
		switch it := m.item(at); {
		case !m.has(at):
		case it.reads == activeAfter:
			it.reads--
			m.move(at, warm)
		case float64(m.bytes[queue]) > share*float64(m.held()),
			hasCold && float64(m.age(at)) > age*float64(m.age(coldest)):
			m.move(at, cold)
		default:
			return
		}
	}
}

// crawl does the work of memcached's LRU crawler, on one key.
func (m *miniature) crawl(at slot) {
	if m.has(at) && m.age(at) > oldest {
		m.item(at).usedAt = uint16(m.sample.now) - oldest
	}
}
