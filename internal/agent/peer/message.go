package peer

import (
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/contract"
)

// Purpose is what a connection is for.
type Purpose string

// The purposes.
const (
	ToAsk   Purpose = "ask"   // the answer is all
	ToTake  Purpose = "take"  // the called pod goes on with the orders of a handover
	ToGive  Purpose = "give"  // the caller goes on with the orders of a move
	ToRoute Purpose = "route" // the connection goes on as a router's link
	// ToFollow goes on with the called pod's rounds for a backup, and ToBeat with the caller's heartbeats.
	ToFollow Purpose = "follow"
	ToBeat   Purpose = "beat"
)

// Hello opens every connection.
type Hello struct {
	Purpose Purpose `json:"purpose"`
	// UID is the caller's pod's. The Directory fills it in.
	UID string `json:"uid,omitempty"`
	// From is set by a pod that surveys its own shard, or would take it over.
	From role.Status `json:"from,omitzero"`
	// Layout is the newest that the caller knows.
	Layout contract.Layout `json:"layout,omitzero"`

	// Unix and Memory, with ToTake or ToFollow, are the clock of the caller's memcached, and its room for items in bytes.
	Unix   int64 `json:"unix,omitempty"`
	Memory int64 `json:"memory,omitempty"`
	// Giver, with ToGive, is the caller's shard.
	Giver int `json:"giver,omitempty"`
	// Link, with ToRoute, names the link, which replaces any other of that name. Binary is a released router's protocol.
	Link   string `json:"link,omitempty"`
	Binary bool   `json:"binary,omitempty"`
}

// Answer is the reply to a Hello.
type Answer struct {
	// Accepted means that the connection goes on.
	Accepted bool        `json:"accepted"`
	UID      string      `json:"uid,omitempty"`
	Status   role.Status `json:"status"`
	// State is set by the owner of a shard that has a layout.
	State *holdings.State `json:"state,omitempty"`

	// Unix, for ToGive, is the clock of the pod's memcached.
	Unix int64 `json:"unix,omitempty"`
	// MaxItemBytes and Swallows, for a released router, are as in link.Server.
	MaxItemBytes int  `json:"maxItemBytes,omitempty"`
	Swallows     bool `json:"swallows,omitempty"`
}

// fits reports whether a pod of this name may say so to one of its cache.
func (h Hello) fits(caller, called Name) bool {
	switch {
	case h.Purpose == ToGive && h.Giver != caller.Shard:
		return false
	case h.From.Pod.IsValid():
		return caller == called
	}
	return h.Purpose != ToTake && h.Purpose != ToFollow && h.Purpose != ToBeat
}
