package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// MemcachedSpec describes a cache. Every field is optional. A change to the pods restarts the shards,
// one at a time; replicas, autoscaling, access, service, rollout.onFailure and rollout.pauseSeconds never do.
// +kubebuilder:validation:XValidation:rule="!has(self.tls) || !has(self.tls.allowPlaintext) || !self.tls.allowPlaintext || self.tls.port != self.port",fieldPath=".tls.port",message="must differ from spec.port while allowPlaintext is on"
// +kubebuilder:validation:XValidation:rule="!has(self.sharding) || self.sharding != 'Server' || !has(self.rollout) || !has(self.rollout.strategy) || self.rollout.strategy != 'Replace'",fieldPath=".sharding",message="Server needs spec.rollout.strategy: Handover; set that, or write Client"
// +kubebuilder:validation:XValidation:rule="!has(self.sharding) || self.sharding != 'Client' || !has(self.router)",fieldPath=".sharding",message="Client cannot have spec.router; remove that, or write Server"
// +kubebuilder:validation:XValidation:rule="!has(self.auth) || !has(self.auth.additionalSecretNames) || size(self.auth.additionalSecretNames) == 0 || !has(self.rollout) || !has(self.rollout.strategy) || self.rollout.strategy != 'Replace'",fieldPath=".auth.additionalSecretNames",message="needs spec.rollout.strategy: Handover, since bare memcached has one login"
// +kubebuilder:validation:XValidation:rule="!has(self.memory) || !has(self.maxItemSize) || [self.memory, self.maxItemSize].exists(s, type(s) == int ? s < 524288 : !s.matches('^[0-9]+[.]?[0-9]*([kMGT]|[KMGT]i)$|^[0-9]{7,}$|^[0-9]{9,}m$')) || [self.maxItemSize].map(s, type(s) == int ? quantity('0').add(s) : quantity(s)).all(item, item.add(item).compareTo(type(self.memory) == int ? quantity('0').add(self.memory) : quantity(self.memory)) <= 0)",fieldPath=".maxItemSize",message="must be at most half of spec.memory; lower it or raise spec.memory"
// +kubebuilder:validation:XValidation:rule="!has(self.copies) || self.copies == 1 || (!has(self.sharding) || self.sharding != 'Client') && (!has(self.rollout) || !has(self.rollout.strategy) || self.rollout.strategy != 'Replace')",fieldPath=".copies",message="2 needs spec.sharding: Server and spec.rollout.strategy: Handover; set those, or write 1"
// +kubebuilder:validation:XValidation:rule="!has(self.autoscaling) || (!has(self.sharding) || self.sharding != 'Client') && (!has(self.rollout) || !has(self.rollout.strategy) || self.rollout.strategy != 'Replace')",fieldPath=".autoscaling",message="needs spec.sharding: Server and spec.rollout.strategy: Handover; set those, or remove it"
type MemcachedSpec struct {
	// Replicas is the number of shards. Each key is on one of them. Scaling adds or removes the highest shards and
	// restarts no other. Keys move to their new shards, unless clients do the hashing; see sharding.
	// If it is left out, the operator fills in the cache's present size, which is 1 for a new cache.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Shards",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:podCount"}
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Autoscaling has the operator set replicas, by how much the hit rate would gain or lose. Leave replicas out of a
	// manifest that has it. It needs sharding: Server.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Autoscaling"
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// Memory is the room for items in each shard, from 16Mi to 1Ti, rounded down to whole MiB.
	// The pod needs more than this; see resources.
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

	// Sharding says who picks a key's shard. With Server, the cache has one address, and scaling keeps the keys. With
	// Client, it is a list of independent servers, and scaling can bring old values back. If it is left out, it is Server
	// with a router, Client with the strategy Replace, and otherwise what is in force, or Server for a new cache. Going
	// from Client to Server keeps the keys, and going back empties the cache.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Sharding",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:select:Server","urn:alm:descriptor:com.tectonic.ui:select:Client","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Sharding Sharding `json:"sharding,omitempty"`

	// Copies is how many pods hold each shard's contents: 1, as when it is left out, or 2. With 2, a crash or a lost node
	// loses no write, and each shard takes twice the memory, on two nodes. It needs sharding: Server. Changing it keeps
	// the keys.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Copies of each shard",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	Copies int32 `json:"copies,omitempty"`

	// Image is the memcached image, version 1.6 or later; SASL and Handover need 1.6.19. Without it, a
	// shard gets the operator's default and keeps that until the cache is next restarted.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:space:]]')",message="must be an image reference such as memcached:1.6.45, with no space or line break"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Image",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:text","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Image string `json:"image,omitempty"`

	// Port is the plaintext port that clients connect to. A new one takes effect once every shard has restarted.
	// +kubebuilder:default=11211
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Port",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Port int32 `json:"port,omitempty"`

	// MaxConnections is the number of client connections that each shard accepts at once, or with a router each router.
	// +kubebuilder:default=1024
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=262144
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Connections per shard",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	MaxConnections int32 `json:"maxConnections,omitempty"`

	// Threads is the number of worker threads in each shard.
	// +kubebuilder:default=4
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Threads",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Threads int32 `json:"threads,omitempty"`

	// MaxItemSize is the size of the largest item, with its key and header: from 512Ki to 1Gi, and at
	// most half of memory. It is rounded up to a multiple of 512Ki.
	// +kubebuilder:default="1Mi"
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int || !self.matches('^[0-9]{1,8}m$')",messageExpression="'%s means thousandths of a byte; write %sMi'.format([self, self.find('[0-9]+')])"
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 524288 && self <= 1073741824 : self.matches('^[0-9]{1,8}m$') || (self.matches('^[0-9]+([.][0-9]+)?([kMG]|[KMG]i)?$|^[0-9]+m$') && !quantity(self).isLessThan(quantity('512Ki')) && !quantity(self).isGreaterThan(quantity('1Gi')))",message="must be a size between 512Ki and 1Gi, such as 5Mi"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Largest item",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:text","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	MaxItemSize *resource.Quantity `json:"maxItemSize,omitempty"`

	// ExtraArgs are added to memcached's command line. A flag that a field sets gives the state ERROR, and
	// so do listener, TLS and authentication flags. With storage, they may tune extstore.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Extra arguments",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	ExtraArgs []string `json:"extraArgs,omitempty"`

	// Resources are those of the memcached container. The memory request and limit are derived from memory,
	// maxConnections, tls, rollout and storage unless given. A limit below the derived one gives the state ERROR.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Resources",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:resourceRequirements","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Resources Resources `json:"resources,omitzero"`

	// PodTemplate sets the metadata, placement and identity of the shards' pods.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Pod template",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	PodTemplate PodTemplate `json:"podTemplate,omitzero"`

	// Agent is the container beside memcached.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Agent",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Agent Agent `json:"agent,omitzero"`

	// CommonMetadata goes on every object that the cache owns, and on its pods.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Common metadata",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	CommonMetadata Metadata `json:"commonMetadata,omitzero"`

	// Service describes the Services that clients use.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Services"
	// +optional
	Service Service `json:"service,omitzero"`

	// Rollout says how a change reaches running shards.
	// +kubebuilder:default={}
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Rollout"
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`

	// Router has clients connect to pods of their own, so that no shard's restart closes a connection. Turning it on or
	// off keeps the keys. It needs rollout.strategy: Handover.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Router"
	// +optional
	Router *Router `json:"router,omitempty"`

	// Storage gives each shard a volume for the values that do not fit its memory, with memcached's extstore.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Storage"
	// +optional
	Storage *Storage `json:"storage,omitempty"`

	// TLS encrypts clients' connections. It closes the plaintext port, unless allowPlaintext is on.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="TLS"
	// +optional
	TLS *TLS `json:"tls,omitempty"`

	// Auth makes clients log in, on every port.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Authentication"
	// +optional
	Auth *Auth `json:"auth,omitempty"`

	// Access says who may connect. Without it, only pods of the cache's namespace may, unless every port asks for a login
	// or a client certificate.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Network access"
	// +optional
	Access *Access `json:"access,omitempty"`

	// Monitoring has Prometheus scrape the shards.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Monitoring"
	// +optional
	Monitoring Monitoring `json:"monitoring,omitzero"`
}

// Sharding is who picks a key's shard.
// +kubebuilder:validation:Enum=Server;Client
type Sharding string

const (
	// ShardingServer has the cache do it, behind one address.
	ShardingServer Sharding = "Server"
	// ShardingClient has each client do it, over a list of addresses.
	ShardingClient Sharding = "Client"
)

// The rules on sizes admit long numbers that end in m, because Go writes 1.1Gi as 1181116006400m.
//
// The schema of a quantity admits strings such as 1e1.5 that Go cannot decode, and one such object
// would fail every typed list of Memcacheds. Hence this type, with rules, in place of
// ResourceRequirements. The schema of an int32 admits 64 bits, hence the rules in PodTemplate.

// Resources are a container's compute resources.
type Resources struct {
	// Requests is what the scheduler reserves.
	// +kubebuilder:validation:MaxProperties=8
	// +kubebuilder:validation:XValidation:rule="self.all(k, type(self[k]) == int || (!self[k].matches('[eE]...') && isQuantity(self[k])))",message="must hold quantities such as 500m or 1Gi"
	// +optional
	Requests corev1.ResourceList `json:"requests,omitempty"`

	// Limits is the most that the container may use.
	// +kubebuilder:validation:MaxProperties=8
	// +kubebuilder:validation:XValidation:rule="self.all(k, type(self[k]) == int || (!self[k].matches('[eE]...') && isQuantity(self[k])))",message="must hold quantities such as 500m or 1Gi"
	// +optional
	Limits corev1.ResourceList `json:"limits,omitempty"`
}

// PodTemplate holds the pod fields that users may set.
type PodTemplate struct {
	// Labels are added to the pods. Of the operator's own, only app.kubernetes.io/name and
	// app.kubernetes.io/instance can be replaced.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are added to the pods.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// NodeSelector limits the pods to nodes with these labels.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Affinity holds the pods' scheduling rules. Unless it has a podAntiAffinity, shards prefer
	// separate nodes and zones.
	// +kubebuilder:validation:XValidation:rule="!has(self.nodeAffinity) || !has(self.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution) || self.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.all(t, t.weight >= 1 && t.weight <= 100)",message="each weight under nodeAffinity must be from 1 to 100"
	// +kubebuilder:validation:XValidation:rule="!has(self.podAffinity) || !has(self.podAffinity.preferredDuringSchedulingIgnoredDuringExecution) || self.podAffinity.preferredDuringSchedulingIgnoredDuringExecution.all(t, t.weight >= 1 && t.weight <= 100)",message="each weight under podAffinity must be from 1 to 100"
	// +kubebuilder:validation:XValidation:rule="!has(self.podAntiAffinity) || !has(self.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution) || self.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution.all(t, t.weight >= 1 && t.weight <= 100)",message="each weight under podAntiAffinity must be from 1 to 100"
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// Tolerations let the pods run on tainted nodes.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// PriorityClassName is the pods' priority class.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// TopologySpreadConstraints spread the pods. One without a labelSelector counts this cache's pods.
	// +listType=map
	// +listMapKey=topologyKey
	// +listMapKey=whenUnsatisfiable
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, [c.maxSkew, has(c.minDomains) ? c.minDomains : 1].all(n, n >= 1 && n <= 2147483647))",message="maxSkew and minDomains must be from 1 to 2147483647"
	// +optional
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// ImagePullSecrets name the Secrets to pull images with.
	// +listType=map
	// +listMapKey=name
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// ServiceAccountName is the pods' service account. Its token is never mounted.
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// SecurityContext is the pods' security context. Fields left out keep defaults that pass the
	// restricted Pod Security level.
	// +optional
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`

	// Patch is a strategic merge patch over the pod's spec, of at most 32 KiB: for sidecars, volumes, environment
	// variables, DNS or a runtime class. One that changes the operator's ports, probes, commands or volumes gives the
	// state ERROR.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Pod patch",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// MemcachedStatus is what the operator last saw of a cache.
type MemcachedStatus struct {
	// ServiceState is READY when every shard serves the current spec, ERROR when a person must act,
	// and PENDING otherwise.
	// +kubebuilder:default=PENDING
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="State",xDescriptors={"urn:alm:descriptor:io.kubernetes.phase"}
	// +optional
	ServiceState ServiceState `json:"serviceState,omitempty"`

	// ObservedGeneration is the generation that this status describes, or -1 before the operator has
	// seen the object.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling, Stalled and UpToDate. Degraded, CertificateIncomplete and AgentsUnheard are
	// there while they hold.
	// +listType=map
	// +listMapKey=type
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Conditions",xDescriptors={"urn:alm:descriptor:io.kubernetes.conditions"}
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Replicas is the number of shards that exist.
	// +kubebuilder:default=0
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Shards",xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	Replicas int32 `json:"replicas"`

	// ReadyReplicas is the number of shards that answer, with the current spec or an earlier one.
	// +kubebuilder:default=0
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Ready shards",xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// Selector is the label selector of the cache's pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// Sharding is the one in force.
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Sharding",xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	Sharding Sharding `json:"sharding,omitempty"`

	// Servers has the cache's one address, with the TLS port if there is one. With sharding: Client it has each shard's,
	// in shard order, and every client needs the whole list.
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Servers",xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	Servers []string `json:"servers,omitempty"`

	// Shards says how each shard stands, in shard order. Nothing in it changes while the cache is at rest.
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Each shard"
	// +optional
	Shards []ShardStatus `json:"shards,omitempty"`

	// Binding names the Secret that holds what a client needs to connect.
	// +operator-sdk:csv:customresourcedefinitions:type=status,displayName="Binding"
	// +optional
	Binding *corev1.LocalObjectReference `json:"binding,omitempty"`
}

// Memcached is a cache: memcached shards behind one address, which keep their keys through restarts and scaling.
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="servicebinding.io/provisioned-service=true"
// +kubebuilder:resource:path=memcacheds,shortName=mc
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.serviceState`
// +kubebuilder:printcolumn:name="Shards",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.spec.memory`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Up-To-Date",type=string,JSONPath=`.status.conditions[?(@.type=="UpToDate")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$')",message="metadata.name becomes part of Service names: start it with a letter, and use at most 54 lower-case letters, digits and hyphens"
// +operator-sdk:csv:customresourcedefinitions:displayName="Memcached",resources={{Deployment,v1,""},{Service,v1,""},{Secret,v1,""},{ConfigMap,v1,""},{PodDisruptionBudget,v1,""},{ControllerRevision,v1,""},{NetworkPolicy,v1,""},{PodMonitor,v1,""},{Pod,v1,""},{Event,v1,""}}
type Memcached struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes the cache. Without it, the cache has one shard of 64Mi.
	// +kubebuilder:default={}
	// +optional
	Spec MemcachedSpec `json:"spec,omitzero"`

	// Status is what the operator last saw.
	// +kubebuilder:default={}
	// +optional
	Status MemcachedStatus `json:"status,omitzero"`
}

// MemcachedList is a list of Memcacheds.
// +kubebuilder:object:root=true
type MemcachedList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Memcached `json:"items"`
}
