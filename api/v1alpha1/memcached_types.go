package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// OLM switches conversion off during an upgrade and after an uninstall. The API server then shows
// the stored v1 spec under this version's name. Preserving unknown fields keeps that spec whole
// through a write, and the rules on Memcached refuse the writes that would lose something. The last is
// for a typed client that read an empty spec in that time, and writes it back afterwards.
// This version has no defaults, since they would alter a spec that is only passing through.

// MemcachedSpec describes a cache. Use v1 for every other setting.
// +kubebuilder:pruning:PreserveUnknownFields
type MemcachedSpec struct {
	// Size is the number of shards, 1 if left out. It is replicas in v1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Shards",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:podCount"}
	// +optional
	Size *int32 `json:"size,omitempty"`

	// ContainerPort is the port that clients connect to, 11211 if left out. It is port in v1.
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Port",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	ContainerPort int32 `json:"containerPort,omitempty"`
}

// Status is that of v1. It has another name, since operator-sdk would take the embedded type for this one, without end.
type Status struct {
	cachev1.MemcachedStatus `json:",inline"`

	// V1Spec has the fields that only v1 has, as JSON, so that they are kept when a manifest replaces the object.
	// +optional
	V1Spec string `json:"v1Spec,omitempty"`
}

// Memcached is a cache in the shape of the Operator SDK tutorial. New manifests should use v1.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=memcacheds,shortName=mc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.serviceState`
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$')",message="metadata.name becomes part of Service names: start it with a letter, and use at most 54 lower-case letters, digits and hyphens"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec) || has(oldSelf.spec.size) || (has(self.spec) && self.spec == oldSelf.spec)",message="spec cannot change through v1alpha1 while the conversion webhook is off; use apiVersion cache.example.com/v1"
// +kubebuilder:validation:XValidation:rule="!has(self.spec) || size(dyn(self.spec)) == (has(self.spec.size) ? 1 : 0) + (has(self.spec.containerPort) ? 1 : 0) || (oldSelf.hasValue() && has(oldSelf.value().spec) && !has(oldSelf.value().spec.size))",optionalOldSelf=true,message="spec takes only size and containerPort in v1alpha1; for other fields use apiVersion cache.example.com/v1"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec) || !has(oldSelf.spec.size) || (has(self.spec) && has(self.spec.size) && has(self.spec.containerPort))",message="size and containerPort cannot be removed through v1alpha1; read the object again, or use apiVersion cache.example.com/v1"
// +operator-sdk:csv:customresourcedefinitions:displayName="Memcached",resources={{Deployment,v1,""},{Service,v1,""},{Secret,v1,""},{PodDisruptionBudget,v1,""},{ControllerRevision,v1,""},{Pod,v1,""},{Event,v1,""}}
type Memcached struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes the cache.
	// +optional
	Spec MemcachedSpec `json:"spec,omitzero"`

	// Status is what the operator last saw, as in v1.
	// +optional
	Status Status `json:"status,omitzero"`
}

// MemcachedList is a list of Memcacheds.
// +kubebuilder:object:root=true
type MemcachedList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Memcached `json:"items"`
}
