package history

import "time"

// Habit is what a client does.
type Habit int

const (
	// SharedKeys clients send every kind of command, mostly for keys that they share.
	SharedKeys Habit = iota
	// Counters clients each increment a counter of their own.
	Counters
	// OwnKeys clients each set, read, delete and read a key of their own.
	OwnKeys
	// NewKeys clients set or add one new key after another, and read them all at the end.
	NewKeys
	// Locks clients take locks with add, for 2, 3 or 5 s, and ask for each until it is granted again.
	Locks
)

type habit interface {
	// step sends a command.
	step()
	// finish looks at what the steps have left.
	finish()
}

func (h Habit) of(c *client) habit {
	switch h {
	case Counters:
		return &counter{client: c, key: c.run.prefix + "counter" + c.unique()}
	case OwnKeys:
		return &ownKey{client: c, key: c.run.prefix + "own" + c.unique(), turn: c.id}
	case NewKeys:
		return &newKeys{client: c}
	case Locks:
		return &locker{client: c}
	}
	return &sharedKeys{client: c}
}

// restIfUnanswered keeps a client from filling the history with failures while the server is down.
func restIfUnanswered(op operation) {
	if !op.result.answered() {
		time.Sleep(backOff)
	}
}

type counter struct {
	*client
	key    string
	exists bool
}

func (c *counter) step() {
	op := operation{key: c.key, verb: incr}
	if !c.exists {
		op.verb, op.value = add, "0"
	}
	if op = c.perform(op, nil); op.result.answered() {
		c.exists = op.result != missing
	}
	restIfUnanswered(op)
}

func (c *counter) finish() { c.readBack(c.key) }

// ownKey reads after every change. So without Retry, nothing hides a failed change that took effect.
type ownKey struct {
	*client
	key      string
	turn     int
	failures int
}

func (o *ownKey) step() {
	verbs := []verb{set, get, set, get, remove, get}
	op := operation{key: o.key, verb: verbs[o.turn%len(verbs)]}
	o.turn++
	if op.verb == set {
		op.value = o.unique()
		op.padding = int32(max(o.load.ValueBytes-len(op.value), 0))
	}
	if op = o.perform(op, nil); op.result.answered() {
		o.failures = 0
	} else if o.failures++; o.failures > 1 {
		time.Sleep(backOff)
	}
}

func (o *ownKey) finish() { o.readBack(o.key) }

type newKeys struct {
	*client
	keys []string
}

func (n *newKeys) step() {
	op := operation{verb: []verb{set, add}[n.random.IntN(2)], value: n.unique()}
	op.key, op.padding = n.run.prefix+"new"+op.value, int32(max(n.load.ValueBytes-len(op.value), 0))
	n.keys = append(n.keys, op.key)
	restIfUnanswered(n.perform(op, nil))
}

func (n *newKeys) finish() { n.readBack(n.keys...) }
