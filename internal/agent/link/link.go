// Package link is what a router and a relay say to each other: in one process as these values, and between pods as
// frames. A request comes with all that the router has parsed of it. The relay parses only one that it must rewrite.
//
// Replies may come in any order, and are always whole. A relay never waits for a router's client, and never keeps a
// request waiting for a move: it turns it away, and the router sends it again if its client is still there.
package link

import (
	"net/netip"
	"reflect"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Verb is the kind of a Request.
type Verb uint8

const (
	// One has a whole request as its Data, and at most one Key.
	One Verb = iota
	// Values is a get or a gat: Data is the command, and Key a list with a space before each.
	Values
	// List begins a listing or a watch, in place of any that the client has.
	List
	// More asks for its next lines.
	More
	// InheritFlush has a delayed flush_all's time left as its Data, in nanoseconds. It is for contents that are not Told.
	InheritFlush
	// ListPod is List for a protocol.PodDump, under any terms. Only the router of the relay's own pod sends it.
	ListPod
)

// Flags describe a Request.
type Flags uint16

// The flags. The first five are as in protocol.Request.
const (
	Binary Flags = 1 << iota
	Change
	Flush
	PlainSet
	Token
	// TooLarge is a storage command without its value, which memcached must refuse, since that removes the old one.
	TooLarge
	// Waited means that a change has waited for as long as the pace of a copy asks.
	Waited
	// Repeatable is a read that the router can ask for again.
	Repeatable
	// Bulk is one of several such reads, which are Cut beyond their Room. With Follows, it shares that with the last.
	Bulk
	Follows
	// Timed is a change whose client waits for the reply, and may give it up.
	Timed
	// Touch is a change that reads its keys too.
	Touch
)

// Has reports whether any of the flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// Request is a client's, or a part of it. Its bytes last only for the call that passes it on.
type Request struct {
	ID uint32
	// Client is a small number that the router reuses. Once a relay has turned a request away, it does the same to the
	// client's others of that Round, so that none overtakes it.
	Client, Round uint32
	// Terms is the Number of those by which it was routed.
	Terms uint32
	Room  uint32
	// Deadline, with the flag Timed, is when the request is too Late.
	Deadline  Clock
	Verb      Verb
	Flags     Flags
	Key, Data []byte
}

// Status is what became of a request.
type Status uint8

const (
	// Done has memcached's reply.
	Done Status = iota
	// Continued has some lines of a listing, or none.
	Continued
	// Cut has the first hits of a Repeatable read, or none. Hint is the size of the next, if that was too large.
	Cut
	// Again was not carried out, and may be sent again at once.
	Again
	// Late is the same for one that has come after its Deadline.
	Late
	// Later was not either, because of a move. It may be sent again after new Terms, or after Hint milliseconds if any.
	Later
	// Empty was not carried out, since memcached has ended. No copy of any of the shard's items is left.
	Empty
	// Down was not carried out, since memcached does not answer.
	Down
	// Lost may have been carried out.
	Lost

	newTerms
)

// Failed reports whether a request has not been answered, and is not to be sent again.
func (s Status) Failed() bool { return s >= Empty }

// Reply answers a Request. Data is nil or a buffer of the loop's pool, which goes to whoever is given the reply.
type Reply struct {
	ID     uint32
	Status Status
	Hint   uint32
	// Clock is the relay's, as it answered.
	Clock Clock
	Data  []byte
}

// Terms are what a relay serves. It states them as a link opens, and whenever they change or a wait is over.
type Terms struct {
	// Number changes with the keys that are served.
	Number uint32 `json:"number"`
	// Owner means that the pod owns the shard. If not, Via is the pod that does, if it knows one.
	Owner bool       `json:"owner"`
	Via   netip.Addr `json:"via,omitzero"`
	// Holdings are nil where clients do the hashing.
	Holdings *holdings.State `json:"holdings,omitempty"`
	// Down means that memcached does not answer. Silent means that it still has its contents, and that no request is worth
	// sending.
	Down   bool `json:"down,omitempty"`
	Silent bool `json:"silent,omitempty"`
	// FlushIn is the time left of a delayed flush_all, if any. Told is unset for contents that have had no flush_all of
	// any kind, and so may have missed one.
	FlushIn time.Duration `json:"flushIn,omitempty"`
	Told    bool          `json:"told,omitempty"`
	Server  Server        `json:"server"`
	// Copies is how many the shard is to have. Backups are the pods to ask for the owner, should this one fall silent.
	Copies  int              `json:"copies,omitempty"`
	Backups contract.Backups `json:"backups,omitzero"`
	// Takeover is zero unless the pod was a backup before.
	Takeover Takeover `json:"takeover,omitzero"`
	// Clock is the relay's, as it stated these.
	Clock Clock `json:"clock"`
}

// Takeover tells the items that a backup had as it became the owner from those that clients have stored since.
type Takeover struct {
	Since time.Duration `json:"since"`
	// Token is above the CAS tokens of the first, and below the others'.
	Token uint64 `json:"token"`
}

// Server describes a memcached. It is zero until that has first answered.
type Server struct {
	Dialect      protocol.Dialect `json:"dialect"`
	MaxItemBytes int              `json:"maxItemBytes"`
}

// Serves reports whether the relay carries out commands for a key.
func (t *Terms) Serves(key *holdings.Route) bool {
	return t.Owner && (t.Holdings == nil || key.EndsAt(t.Holdings))
}

// Keeps reports whether an item under a key would be no leftover.
func (t *Terms) Keeps(h holdings.Hash) bool {
	return t.Owner && (t.Holdings == nil || t.Holdings.Keeps(h))
}

// SameKeys reports whether two holdings are those of the same keys, in the same layout.
func SameKeys(a, b *holdings.State) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Void == b.Void && reflect.DeepEqual(a.Holdings, b.Holdings)
}

// Router is one end of a link.
type Router interface {
	Announce(Terms)
	Answer(Reply)
}

// Relay is the other. It answers each request once, perhaps before Submit returns.
type Relay interface {
	Submit(*Request)
}
