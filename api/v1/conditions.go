package v1

// ServiceState sums up an object's conditions in one word.
// +kubebuilder:validation:Enum=PENDING;READY;ERROR
type ServiceState string

const (
	// StatePending means that the cache is on its way to the current spec.
	StatePending ServiceState = "PENDING"
	// StateReady means that every shard serves the current spec.
	StateReady ServiceState = "READY"
	// StateError means that a person must act. The Stalled condition says how.
	StateError ServiceState = "ERROR"
)

// Condition types. The first three follow kstatus, and exactly one of them is True.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	// ConditionUpToDate is True when every shard runs the pod that this operator would start today.
	ConditionUpToDate = "UpToDate"
	// ConditionCertificateIncomplete is there only while the certificate lacks the name of a shard.
	ConditionCertificateIncomplete = "CertificateIncomplete"
	// ConditionAgentsUnheard is there from when the operator fails to ask an agent, until it next hears all that it asks.
	ConditionAgentsUnheard = "AgentsUnheard"
	// ConditionDegraded is there while a shard that is to have two copies has lost one, or cannot get it.
	ConditionDegraded = "Degraded"
)

// ReasonOneCopy is that of ConditionDegraded.
const ReasonOneCopy = "OneCopy"

// ReasonUnreachable is that of ConditionAgentsUnheard.
const ReasonUnreachable = "Unreachable"

// ReasonHostNotNamed is that of ConditionCertificateIncomplete.
const ReasonHostNotNamed = "HostNotNamed"

// Reasons for the states READY and PENDING.
const (
	ReasonServing    = "Serving"
	ReasonStarting   = "Starting"
	ReasonRollingOut = "RollingOut"
	ReasonScaling    = "Scaling"
	ReasonConverting = "Converting"
	ReasonRetrying   = "Retrying"
	ReasonPaused     = "Paused"
)

// Reasons for the UpToDate condition, besides ReasonRollingOut.
const (
	ReasonCurrent        = "Current"
	ReasonRestartNeeded  = "RestartNeeded"
	ReasonSpecNotApplied = "SpecNotApplied"
)

// Reasons for the state ERROR. docs/troubleshooting.md explains each.
const (
	ReasonInvalidSpec      = "InvalidSpec"
	ReasonSecretMissing    = "SecretMissing"
	ReasonSecretInvalid    = "SecretInvalid"
	ReasonNameConflict     = "NameConflict"
	ReasonSelectorConflict = "SelectorConflict"
	ReasonObjectRejected   = "ObjectRejected"
	ReasonPodRejected      = "PodRejected"
	ReasonUnschedulable    = "Unschedulable"
	ReasonImagePullFailed  = "ImagePullFailed"
	ReasonStartFailed      = "StartFailed"
	ReasonCrashLoop        = "CrashLoop"
	ReasonOutOfMemory      = "OutOfMemory"
	ReasonNotReady         = "NotReady"
	ReasonDeploymentPaused = "DeploymentPaused"
	ReasonHandoverFailed   = "HandoverFailed"
	ReasonScalingRefused   = "ScalingRefused"
	ReasonMoveStalled      = "MoveStalled"
	ReasonStorageFailed    = "StorageFailed"
)

// Further reasons for the state ERROR of a Demo.
const (
	ReasonNamespaceNotAllowed = "NamespaceNotAllowed"
	ReasonNamespaceNotWatched = "NamespaceNotWatched"
)
