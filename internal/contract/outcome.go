package contract

import "cmp"

// Outcome says how a handover ended. The old agent leaves it as its container's termination message, where
// operators of any later version read it: fields and values may be added, but never changed.
type Outcome struct {
	Result Result `json:"result"`
	// Reason is set unless Result is Moved as planned.
	Reason Reason `json:"reason,omitempty"`
	// Detail is a sentence for people. It never holds a key or a value.
	Detail string `json:"detail,omitempty"`
	// Items is how many the successor held when it took over.
	Items int64 `json:"items"`
	// Dropped is about how many had no room, the coldest.
	Dropped int64 `json:"dropped,omitempty"`
	// Seconds is how long the copy took, the pause included.
	Seconds float64 `json:"seconds"`
	// PauseSeconds is how long clients' commands were held.
	PauseSeconds float64 `json:"pauseSeconds"`
}

// Add makes it the outcome of two transfers together.
func (o *Outcome) Add(other Outcome) {
	if o.Result = cmp.Or(o.Result, other.Result); o.Result != other.Result {
		o.Result = Partial
	}
	o.Reason, o.Items = cmp.Or(o.Reason, other.Reason), o.Items+other.Items
	o.Dropped += other.Dropped
	o.Seconds, o.PauseSeconds = max(o.Seconds, other.Seconds), max(o.PauseSeconds, other.PauseSeconds)
}

// Result says whether the contents moved.
type Result string

// The results.
const (
	Moved Result = "Moved"
	// Partial means that some items were left behind, for one of the PartialReasons.
	Partial Result = "Partial"
	Empty   Result = "Empty"
	// Failed means that the contents are still with the old pod. Only a Report says so.
	Failed Result = "Failed"
)

// Reason is why a shard started empty, or without some of its items.
type Reason string

const (
	// NoPredecessor means that there was no pod to take over from, as in a new shard.
	NoPredecessor Reason = "NoPredecessor"
	// NoSuccessor means that no pod came to take over in time.
	NoSuccessor Reason = "NoSuccessor"
	// Unreachable means that the other pod did not answer, or does not use Handover.
	Unreachable Reason = "Unreachable"
	// WrongKey means that the two agents hold different keys.
	WrongKey Reason = "WrongKey"
	// OtherVersion means that the two agents have no protocol version in common.
	OtherVersion Reason = "OtherVersion"
	// Interrupted means that an agent, a memcached or their link failed along the way.
	Interrupted Reason = "Interrupted"
	// Unsupported means that a memcached is too old for the copy, or has its key listing turned off.
	Unsupported Reason = "Unsupported"
	// UntrackedChange means that every attempt met a flush_all, or a command whose effect is unknown.
	UntrackedChange Reason = "UntrackedChange"
	// TooBusy means that large values were written faster than they could be copied, or that no pause was to be had.
	TooBusy Reason = "TooBusy"
	// ShardingChanged means that the cache has gone from sharding: Server to Client.
	ShardingChanged Reason = "ShardingChanged"
	// OutOfTime means that the copy met its deadline.
	OutOfTime Reason = "OutOfTime"
	// NoRoom means that not all items fit where they went.
	NoRoom Reason = "NoRoom"
	// FailedOver goes with Moved, for a backup that has taken over from an owner that failed.
	FailedOver Reason = "FailedOver"
	// Crashed means that memcached has been restarted within its pod.
	Crashed Reason = "Crashed"
)

// PartialReasons lists every Reason for Partial.
var PartialReasons = []Reason{TooBusy, OutOfTime, NoRoom}

// Reasons lists every Reason for a pod's starting Empty, so that metrics can start at zero and keep their labels
// bounded.
var Reasons = []Reason{
	NoPredecessor, NoSuccessor, Unreachable, WrongKey, OtherVersion, Interrupted, Unsupported, UntrackedChange, TooBusy,
	Crashed,
}
