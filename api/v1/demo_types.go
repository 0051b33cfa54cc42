package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DemoSpec describes a throwaway cache. It has no image, argument or pod field, so a Demo cannot run
// code in another namespace.
// +kubebuilder:validation:XValidation:rule="has(self.name) && has(oldSelf.name) ? self.name == oldSelf.name : (has(self.name) ? size(self.name) : 0) + (has(oldSelf.name) ? size(oldSelf.name) : 0) == 0",fieldPath=".name",message="cannot be changed; make another Demo"
// +kubebuilder:validation:XValidation:rule="has(self.targetNamespace) && has(oldSelf.targetNamespace) ? self.targetNamespace == oldSelf.targetNamespace : (has(self.targetNamespace) ? size(self.targetNamespace) : 0) + (has(oldSelf.targetNamespace) ? size(oldSelf.targetNamespace) : 0) == 0",fieldPath=".targetNamespace",message="cannot be changed; make another Demo"
type DemoSpec struct {
	// Name is the name of the Memcached, by default the Demo's own. It cannot be changed.
	// +kubebuilder:validation:MaxLength=54
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z]([-a-z0-9]*[a-z0-9])?)?$')",message="must start with a letter, and have only lower-case letters, digits and hyphens"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Cache name",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:text"}
	// +optional
	Name string `json:"name,omitempty"`

	// Lifetime is the time from the Demo's creation until it deletes itself and its cache, such as 90m,
	// 1h30m or 2d. It may be changed.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == string && self.matches('[1-9]') && self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,6}([.][0-9]{1,3})?h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')",message="must be a time above zero in d, h, m and s, such as 90m, 1h30m or 2d"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Lifetime",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:text"}
	// +optional
	Lifetime Lifetime `json:"lifetime,omitempty"`

	// TargetNamespace is the namespace of the Memcached, by default the Demo's own. Another namespace
	// must consent with the annotation cache.example.com/allow-demos-from. It cannot be changed.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')",message="must be a namespace's name: lower-case letters, digits and hyphens"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Target namespace",xDescriptors={"urn:alm:descriptor:io.kubernetes:Namespace"}
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`

	// Replicas is the number of shards.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Shards",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:podCount"}
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Memory is the room for items in each shard, from 16Mi to 1Ti.
	// +kubebuilder:default="64Mi"
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self <= 0 || self >= 1048576 : !self.matches('^[1-9][0-9]{0,5}$')",messageExpression="'%s means %s bytes; write %sMi'.format([self, self, self])"
	// +kubebuilder:validation:XValidation:rule="type(self) == int || !self.matches('^[0-9]{1,8}m$')",messageExpression="'%s means thousandths of a byte; write %sMi'.format([self, self.find('[0-9]+')])"
	// +kubebuilder:validation:XValidation:rule="type(self) == int || self.matches('^[0-9]+(m|([.][0-9]+)?([kMGT]|[KMGT]i)?)$')",message="must be a size such as 512Mi or 1.5Gi, with no space and no B"
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self > 0 && self < 1048576) || (self >= 16777216 && self <= 1099511627776) : self.matches('^[1-9][0-9]{0,5}$') || !self.matches('^[0-9]+([.][0-9]+)?([kMGT]|[KMGT]i)?$|^[0-9]{9,}m$') || !(quantity(self).isLessThan(quantity('16Mi')) || quantity(self).isGreaterThan(quantity('1Ti')))",message="must be between 16Mi and 1Ti"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Memory per shard",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:text"}
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
}

// DemoStatus is what the operator last saw of a Demo and its cache.
type DemoStatus struct {
	// ServiceState is READY when the cache serves, ERROR when a person must act, and PENDING otherwise.
	// +kubebuilder:default=PENDING
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="State",xDescriptors={"urn:alm:descriptor:io.kubernetes.phase"}
	// +optional
	ServiceState ServiceState `json:"serviceState,omitempty"`

	// ObservedGeneration is the generation that this status describes, or -1 before the operator has
	// seen the object.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Conditions",xDescriptors={"urn:alm:descriptor:io.kubernetes.conditions"}
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// ExpiresAt is when the Demo deletes itself and its cache.
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Expires at",xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// Servers are the shards' addresses, in shard order.
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Servers",xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	Servers []string `json:"servers,omitempty"`
}

// Demo is a throwaway cache for a preview or a CI run. It owns one Memcached, in its own namespace or
// another, and deletes itself when its lifetime ends.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=demos
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.serviceState`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.targetNamespace`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.expiresAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="(has(self.spec) && has(self.spec.name) && size(self.spec.name) > 0) || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$')",message="metadata.name cannot be a cache's name, which starts with a letter and has at most 54 lower-case letters, digits and hyphens; set spec.name"
// +operator-sdk:csv:customresourcedefinitions:displayName="Demo",resources={{Memcached,v1,""},{Event,v1,""}}
type Demo struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes the cache. Without it, the cache has one shard of 64Mi and lasts an hour.
	// +kubebuilder:default={}
	// +optional
	Spec DemoSpec `json:"spec,omitzero"`

	// Status is what the operator last saw.
	// +kubebuilder:default={}
	// +optional
	Status DemoStatus `json:"status,omitzero"`
}

// DemoList is a list of Demos.
// +kubebuilder:object:root=true
type DemoList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Demo `json:"items"`
}
