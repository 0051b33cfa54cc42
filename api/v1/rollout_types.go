package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutStrategy is a way to replace a shard's pod.
// +kubebuilder:validation:Enum=Replace;Handover
type RolloutStrategy string

const (
	// RolloutReplace runs bare memcached, whose successor starts empty.
	RolloutReplace RolloutStrategy = "Replace"
	// RolloutHandover moves the shard's contents to its successor, on every planned replacement of the pod.
	RolloutHandover RolloutStrategy = "Handover"
)

// FailurePolicy is what a rollout does when a shard's contents cannot be moved.
// +kubebuilder:validation:Enum=Stop;StartEmpty
type FailurePolicy string

const (
	// OnFailureStop leaves the old pod serving, and gives the state ERROR.
	OnFailureStop FailurePolicy = "Stop"
	// OnFailureStartEmpty ends the old pod, so that the successor starts empty.
	OnFailureStartEmpty FailurePolicy = "StartEmpty"
)

// Rollout says how a change reaches running shards: always one at a time, stopping at the first failure.
type Rollout struct {
	// Strategy is the way to replace a shard's pod. With Handover, the shard keeps its contents through changes,
	// restarts and drains. With Replace, it is bare memcached, and restarts empty. Changing the strategy restarts the
	// shards empty, one at a time.
	// +kubebuilder:default=Handover
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Strategy",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:select:Handover","urn:alm:descriptor:com.tectonic.ui:select:Replace"}
	// +optional
	Strategy RolloutStrategy `json:"strategy,omitempty"`

	// PauseSeconds is the time that a restarted shard gets to warm up before the next one restarts.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Pause between shards",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	PauseSeconds int32 `json:"pauseSeconds,omitempty"`

	// OnFailure is what a rollout does when a successor cannot take the contents, or has no room to start beside the
	// old pod. With Stop, the old pod serves on and the state is ERROR. With StartEmpty, the old pod is ended.
	// +kubebuilder:default=Stop
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="When contents cannot move",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:select:Stop","urn:alm:descriptor:com.tectonic.ui:select:StartEmpty"}
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`

	// TimeoutSeconds is, with Handover, how long an evicted or deleted pod waits for a successor, and how long a copy
	// may take. The pod's grace period is 30 seconds longer.
	// +kubebuilder:default=600
	// +kubebuilder:validation:Minimum=30
	// +kubebuilder:validation:Maximum=7200
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Handover timeout",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
}

// ShardState says in one word how a shard stands.
type ShardState string

const (
	// ShardStarting means that the shard has yet to serve for the first time.
	ShardStarting ShardState = "Starting"
	// ShardServing means that its only pod answers.
	ShardServing ShardState = "Serving"
	// ShardMoving means that it answers, while its pod is being replaced or keys move to or from it.
	ShardMoving ShardState = "Moving"
	// ShardDown means that it answers nothing.
	ShardDown ShardState = "Down"
)

// ShardStatus is how one shard stands.
type ShardStatus struct {
	// Name is that of the shard's Deployment and Service.
	Name string `json:"name"`

	// State is Starting, Serving, Moving or Down.
	State ShardState `json:"state"`

	// Pod is the last one known to hold the shard's contents.
	// +optional
	Pod string `json:"pod,omitempty"`

	// LastMove says what became of the contents when that pod took over, or why its successor cannot. It also
	// says what the shard was given in a scaling or a change of sharding, and that its memcached has crashed.
	// +optional
	LastMove *Move `json:"lastMove,omitempty"`

	// Backup is the shard's second copy, if it is to have one.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// Failover is the operator's record of which pod went on when the shard's pods last lost each other. Do not edit it.
	// +optional
	Failover *Failover `json:"failover,omitempty"`
}

// BackupState says how far a shard's second copy has come.
type BackupState string

const (
	// BackupInSync means that it has every acknowledged write.
	BackupInSync BackupState = "InSync"
	// BackupCopying means that it is being sent the contents.
	BackupCopying BackupState = "Copying"
	// BackupMissing means that no pod is.
	BackupMissing BackupState = "Missing"
)

// Backup is a shard's second copy.
type Backup struct {
	// Pod is the one that holds it, or is about to.
	// +optional
	Pod string `json:"pod,omitempty"`

	// State is InSync, Copying or Missing.
	State BackupState `json:"state"`
}

// Failover lets only one of a shard's pods go on alone.
type Failover struct {
	// Epoch names the contents that the pods shared.
	Epoch string `json:"epoch"`

	// Survivor is the UID of the pod that goes on, and the number of its run.
	// +optional
	Survivor string `json:"survivor,omitempty"`

	// Dropped are the UIDs of the pods that it had lost.
	// +listType=atomic
	// +optional
	Dropped []string `json:"dropped,omitempty"`
}

// MoveResult says what became of a shard's contents.
type MoveResult string

const (
	// MoveMoved means that no item was left behind.
	MoveMoved MoveResult = "Moved"
	// MovePartial means that some items were left behind.
	MovePartial MoveResult = "Partial"
	// MoveEmpty means that the shard started empty.
	MoveEmpty MoveResult = "Empty"
	// MoveFailed means that the contents are still with the old pod.
	MoveFailed MoveResult = "Failed"
)

// Move is the replacement of a shard's pod, with Handover.
type Move struct {
	// Result is Moved, Partial, Empty or Failed.
	Result MoveResult `json:"result"`

	// Reason says why the result is not Moved, or is FailedOver if a backup took over from a pod that failed.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Items is how many the successor held when it took over.
	// +optional
	Items int64 `json:"items"`

	// Time is when it took over, or began to fail.
	Time metav1.Time `json:"time"`
}
