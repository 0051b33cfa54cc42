package contract

import (
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// ReportPath is where the operator posts a Notice, and gets a Report. An agent with Handover serves it at
// OperatorPort: on its pod's address to one who proves the cache's key, and on loopback to a forwarded port. Operators
// of any later version meet this agent: fields may be added to both, but never changed.
const ReportPath = "/report"

// AwaitPath is where it posts an Await. So it hears of a silence at once, and asks little at rest.
const AwaitPath = "/await"

// Await is answered, with nothing, once Known is no longer the pod's, or Within has passed.
type Await struct {
	Known  Membership    `json:"known"`
	Within time.Duration `json:"within"`
}

// Notice is what the operator knows, and an agent cannot.
type Notice struct {
	// UID, if set, is that of the pod that it is for. Another may have its address by now.
	UID string `json:"uid,omitempty"`
	// Pods are the shard's pods that use Handover and have not ended. The list stands in for that of DNS.
	Pods []netip.Addr `json:"pods"`
	// Excused are those of them that cannot own the shard, so that their silence is no bar to a claim.
	Excused []netip.Addr `json:"excused,omitempty"`
	// Unstarted are those whose kubelet has yet to report an agent. They are excused unless another pod knows better.
	Unstarted []netip.Addr `json:"unstarted,omitempty"`
	// Fenced are the shard's pods whose contents must not be taken, nor their word.
	Fenced Fenced `json:"fenced,omitempty"`
	// GraceSeconds, if set, is how long the pod has from being told to stop.
	GraceSeconds int64 `json:"graceSeconds,omitempty"`
	// NoSuccessor tells a leaving pod not to wait for one.
	NoSuccessor bool `json:"noSuccessor,omitempty"`
	// Layout is that of a routed cache at this moment.
	Layout Layout `json:"layout,omitzero"`
	// Logins are those that count, sooner than the mounted Secret has them.
	Logins credentials.Record `json:"logins,omitzero"`
	// Reconnect, if set, has the router close its connections once, as soon as no more can come through the cache's one
	// address. It is the generation of the spec that has withdrawn that.
	Reconnect int64 `json:"reconnect,omitempty"`
	// Roster is set for a shard that has backups, or may get some.
	Roster *Roster `json:"roster,omitempty"`
}

// Report is how an agent stands.
type Report struct {
	// Owner means that the pod answers from its own memory.
	Owner bool `json:"owner"`
	// Serving means that it does so, or forwards to a pod that does.
	Serving bool `json:"serving"`
	// Receiving means that the owner's contents are on their way to it.
	Receiving bool `json:"receiving"`
	// Stopping means that it has been told to stop.
	Stopping bool `json:"stopping,omitempty"`
	// Move is how it last came by the shard.
	Move Move `json:"move,omitzero"`
	// Failure says why it cannot take the shard over, once that is more than a passing fault. It goes on trying.
	Failure Move `json:"failure,omitzero"`
	// Holdings are set by the owner of a shard that has a layout. Leftovers means that it has a sweep to finish.
	Holdings  *Holdings `json:"holdings,omitempty"`
	Leftovers bool      `json:"leftovers,omitempty"`
	// Membership answers a Roster.
	Membership *Membership `json:"membership,omitempty"`
	// Logins is the Version of those that it goes by.
	Logins int64 `json:"logins,omitempty"`
	// Router is set by any pod whose router has a layout.
	Router *RouterReport `json:"router,omitempty"`
}

// Move is an Outcome, and when that came about.
type Move struct {
	Outcome
	Time time.Time `json:"time"`
}
