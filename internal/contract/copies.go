package contract

import (
	"net/netip"
	"reflect"
	"slices"
)

// MaxBackups is how many pods may follow one owner: its backup, and a successor of each.
const MaxBackups = 3

// Backups are the addresses of those that may take over. The unused places come last.
type Backups [MaxBackups]netip.Addr

// Any reports whether there is one.
func (b Backups) Any() bool { return b[0].IsValid() }

// Epoch tells one reign over a shard's contents from another. A claim starts a new Line, and a grant passes the Epoch
// on unchanged. A Failover begins the next Number.
type Epoch struct {
	Line   uint64 `json:"line"`
	Number uint64 `json:"number"`
}

// After reports whether it is later in the same line.
func (e Epoch) After(other Epoch) bool { return e.Line == other.Line && e.Number > other.Number }

// Member is one run of a pod as a shard's owner or backup. Its pod counts the runs, so a higher one shows that it has
// ended for good.
type Member struct {
	UID string `json:"uid"`
	Run uint64 `json:"run"`
}

// Outlives reports whether it is a later run of the same pod.
func (m Member) Outlives(other Member) bool { return m.UID == other.UID && m.Run > other.Run }

// Failover is the operator's record of which member goes on alone after a silence. An epoch has one at a time.
type Failover struct {
	Epoch Epoch `json:"epoch"`
	// Survivor is zero once the last one has refused.
	Survivor Member `json:"survivor,omitzero"`
	// Dropped are the UIDs of the pods that it had lost.
	Dropped []string `json:"dropped,omitempty"`
}

// Equal reports whether two are the same.
func (f Failover) Equal(other Failover) bool {
	return f.Epoch == other.Epoch && f.Survivor == other.Survivor && slices.Equal(f.Dropped, other.Dropped)
}

// Roster is what the operator tells the pods of a shard with backups.
type Roster struct {
	// Pods are the UIDs of those that exist, and are not fenced.
	Pods     []string `json:"pods"`
	Failover Failover `json:"failover,omitzero"`
}

// Membership is a pod's part in a shard with backups, as it tells the operator.
type Membership struct {
	Member
	// Epoch is the last in which the pod was a member.
	Epoch Epoch `json:"epoch"`
	// Owner or InSync is set while it has every acknowledged write.
	Owner  bool `json:"owner,omitempty"`
	InSync bool `json:"inSync,omitempty"`
	// Backups are the UIDs of an owner's that are in sync.
	Backups []string `json:"backups,omitempty"`
	// Of the pods without which it cannot serve, these are the ones that it does not hear, and that the Roster lacks.
	Silent   []string `json:"silent,omitempty"`
	Unlisted []string `json:"unlisted,omitempty"`
	// Refused is the survivor of the Roster's Failover, if that can no longer accept it, and has not.
	Refused Member `json:"refused,omitzero"`
}

// Equal reports whether two are the same.
func (m Membership) Equal(other Membership) bool { return reflect.DeepEqual(m, other) }
