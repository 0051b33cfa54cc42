package v1

// Router describes the pods that clients connect to in place of the shards.
type Router struct {
	// Replicas is the number of routers. They hold no data. If it is left out, there are 2 at first, and an
	// autoscaler may scale the Deployment NAME-router.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Routers",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// Resources replace those that the operator derives for each router, one by one. A memory limit that is too low to
	// work with gives the state ERROR.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Router's resources",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:resourceRequirements","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Resources Resources `json:"resources,omitzero"`
}
