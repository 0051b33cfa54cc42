package contract

import (
	"cmp"
	"slices"
)

// LayoutKey is where the cache's ConfigMap has its Layout, as JSON.
const LayoutKey = "layout"

// Layout says over how many shards the routers spread a cache's keys. Only the operator makes one. Agents pass on the
// newest that they know, since a mounted ConfigMap lags.
type Layout struct {
	// Epoch grows by one with each move. After any larger step, no shard keeps a key.
	Epoch int64 `json:"epoch"`
	Step  Step  `json:"step"`
	// From and To count the shards before and after the last move.
	From int `json:"from"`
	To   int `json:"to"`
	// Converts marks the move from clients' hashes to the routers', in which From is To. Until it has begun, each shard
	// serves any key to its own clients. Going back to sharding: Client is announcing it again.
	Converts bool `json:"converts,omitempty"`
	// Turn is the last shard that may give its keys away in that move.
	Turn int `json:"turn,omitempty"`
	// Since is the Unix time of the step, or of the turn.
	Since int64 `json:"since"`
}

// Step is how far a move has come.
type Step string

const (
	// Announced means that no key may change shard yet, since some router may not know of the move.
	Announced Step = "Announced"
	// Begun means that the givers pass their keys on.
	Begun Step = "Begun"
	// Done means that no giver serves a key that has left it.
	Done Step = "Done"
)

var stepOrder = []Step{Announced, Begun, Done}

// MaxShards is the most that a cache has.
const MaxShards = 256

// Valid reports whether an operator can have made it. The zero value is not.
func (l Layout) Valid() bool {
	fewest := 1
	if l.Step == Done {
		fewest = 0
	}
	return l.Epoch > 0 && slices.Contains(stepOrder, l.Step) && min(l.From, l.To) >= fewest &&
		max(l.From, l.To) <= MaxShards && (!l.Converts || l.From == l.To)
}

// After reports whether it is newer than another.
func (l Layout) After(other Layout) bool {
	return l.Valid() && cmp.Or(cmp.Compare(l.Epoch, other.Epoch),
		cmp.Compare(slices.Index(stepOrder, l.Step), slices.Index(stepOrder, other.Step)),
		cmp.Compare(l.Turn, other.Turn)) > 0
}

// Moving reports whether a move is under way.
func (l Layout) Moving() bool { return l.Step == Announced || l.Step == Begun }

// Converting reports whether a key's shard may still depend on the shard that its client has connected to.
func (l Layout) Converting() bool { return l.Converts && l.Moving() }

// ClientsHash reports whether it does for every key.
func (l Layout) ClientsHash() bool { return l.Converts && l.Step == Announced }

// Shards is how many may serve keys.
func (l Layout) Shards() int {
	if l.Moving() {
		return max(l.From, l.To)
	}
	return l.To
}

// Givers are the shards that keys leave in the last move: the highest if the cache shrinks, and else all the old ones.
func (l Layout) Givers() []int { return l.movingShards(l.From, l.To) }

// Takers are the shards that those keys go to.
func (l Layout) Takers() []int { return l.movingShards(l.To, l.From) }

// Others are those of the givers or the takers that one shard deals with. In a conversion, it is among both.
func Others(shards []int, own int) []int {
	return slices.DeleteFunc(shards, func(shard int) bool { return shard == own })
}

func (l Layout) movingShards(count, other int) (shards []int) {
	for shard := range count {
		if l.Converts || count < other || shard >= other {
			shards = append(shards, shard)
		}
	}
	return shards
}

// Holdings say for which keys a shard carries out commands.
type Holdings struct {
	Shard int `json:"shard"`
	// Layout is the one that the shard follows.
	Layout Layout `json:"layout"`
	// Surrendered are the takers whose keys it has given up in this move, and Granted the givers whose keys it has got.
	Surrendered []int `json:"surrendered,omitempty"`
	Granted     []int `json:"granted,omitempty"`
	// Taken sums up what came with those grants.
	Taken Outcome `json:"taken,omitzero"`
}

// RouterReport is how a router stands.
type RouterReport struct {
	Layout Layout `json:"layout"`
	// Unreached counts the shards of that layout to which it has no link.
	Unreached int `json:"unreached"`
	// IsCutOff means that it has given up on every one. IsSteady means that it has had every link for long enough for
	// the other routers to have said so too, if they have.
	IsCutOff bool `json:"isCutOff,omitempty"`
	IsSteady bool `json:"isSteady,omitempty"`
	// Reconnected is the last Reconnect of a notice that it has carried out.
	Reconnected int64 `json:"reconnected,omitempty"`
}
