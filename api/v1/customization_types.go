package v1

import corev1 "k8s.io/api/core/v1"

// Agent is the container beside memcached, which a pod has with tls, auth, monitoring, storage or Handover.
type Agent struct {
	// Resources replace those that the operator derives, one by one. A memory limit that is too low for a handover
	// gives the state ERROR.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Agent's resources",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:resourceRequirements","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Resources Resources `json:"resources,omitzero"`
}

// Metadata are labels and annotations.
type Metadata struct {
	// Labels are added to the operator's own. Of those, only app.kubernetes.io/name and app.kubernetes.io/instance
	// can be replaced.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are added to the operator's own.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Service describes the Services that clients use.
type Service struct {
	// Type is that of each published address: ClusterIP, which is the default, NodePort or LoadBalancer. The last two need
	// access, a login or client certificates.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Service type",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:select:ClusterIP","urn:alm:descriptor:com.tectonic.ui:select:NodePort","urn:alm:descriptor:com.tectonic.ui:select:LoadBalancer"}
	// +optional
	Type corev1.ServiceType `json:"type,omitempty"`

	// TrafficDistribution is that of the cache's one address, such as PreferClose. An API server that does not know the
	// field leaves it out.
	// +kubebuilder:validation:Enum=PreferClose;PreferSameZone;PreferSameNode
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Traffic distribution",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	TrafficDistribution string `json:"trafficDistribution,omitempty"`

	// Metadata goes on the Services of the cache and its shards, and on the headless one.
	Metadata `json:",inline"`
}

// Monitoring has Prometheus scrape the shards.
type Monitoring struct {
	// Enabled serves each shard's metrics on port 9150, and makes a PodMonitor if the cluster has that kind.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Enabled",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// Labels are added to the PodMonitor, for a Prometheus that selects by them.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="PodMonitor labels",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}
