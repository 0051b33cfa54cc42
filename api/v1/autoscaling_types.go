package v1

// Autoscaling has the operator set replicas to the fewest shards that keep the avoidable misses under a share of the
// reads. A miss is avoidable if the cache would not have had it at maxReplicas.
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",fieldPath=".minReplicas",message="must be at most maxReplicas; lower it, or raise that"
type Autoscaling struct {
	// MinReplicas is the fewest shards.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Fewest shards",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	MinReplicas int32 `json:"minReplicas,omitempty"`

	// MaxReplicas is the most shards.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Most shards",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +required
	MaxReplicas int32 `json:"maxReplicas"`

	// AvoidableMissPercent is the share of reads that may be avoidable misses, as a whole number.
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=99
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Avoidable misses, in percent",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	AvoidableMissPercent int32 `json:"avoidableMissPercent,omitempty"`

	// ScaleDownAfterSeconds is for how long fewer shards must have been enough, before any is removed.
	// +kubebuilder:default=1800
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=604800
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Seconds before scaling down",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	ScaleDownAfterSeconds *int32 `json:"scaleDownAfterSeconds,omitempty"`
}
