package v1

import networkingv1 "k8s.io/api/networking/v1"

// TLS encrypts clients' connections, with TLS 1.2 or later.
type TLS struct {
	// SecretName names a Secret with tls.crt, tls.key and, optionally, ca.crt, as cert-manager writes it.
	// A renewed certificate takes effect with no restart.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be the name of a Secret in the cache's namespace"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Certificate",xDescriptors={"urn:alm:descriptor:io.kubernetes:Secret"}
	// +required
	SecretName string `json:"secretName"`

	// Port is the port that TLS clients connect to.
	// +kubebuilder:default=11212
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="TLS port",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	Port int32 `json:"port,omitempty"`

	// AllowPlaintext keeps spec.port open beside the TLS port, while clients move over.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Allow plaintext",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	AllowPlaintext bool `json:"allowPlaintext,omitempty"`

	// RequireClientCert admits to the TLS port only clients with a certificate that the Secret's ca.crt has signed.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Require client certificates",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	RequireClientCert bool `json:"requireClientCert,omitempty"`
}

// AuthProtocol is a way to log in.
// +kubebuilder:validation:Enum=SASL;Text
type AuthProtocol string

const (
	// AuthSASL is SASL PLAIN, in the binary protocol.
	AuthSASL AuthProtocol = "SASL"
	// AuthText is memcached's own login, in the text and meta protocols.
	AuthText AuthProtocol = "Text"
)

// Auth makes clients log in.
type Auth struct {
	// SecretName names a Secret with the keys username and password. A changed login takes effect with no restart.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be the name of a Secret in the cache's namespace"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Login",xDescriptors={"urn:alm:descriptor:io.kubernetes:Secret"}
	// +required
	SecretName string `json:"secretName"`

	// AdditionalSecretNames name more such Secrets, each of which is a login too. Only the first is in the binding. They
	// need rollout.strategy: Handover.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.all(n, n.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'))",message="must be names of Secrets in the cache's namespace"
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Further logins",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	AdditionalSecretNames []string `json:"additionalSecretNames,omitempty"`

	// OverlapSeconds is for how long a replaced password still counts: 600 if it is left out. Bare memcached has no
	// overlap.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2592000
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Overlap of passwords",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number","urn:alm:descriptor:com.tectonic.ui:advanced"}
	// +optional
	OverlapSeconds *int32 `json:"overlapSeconds,omitempty"`

	// Protocol is the one that the binding names: SASL, for clients of the binary protocol, or Text, for those of the text
	// and meta protocols. Both work, except on bare memcached, which then speaks only that one.
	// +kubebuilder:default=SASL
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Login protocol",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:select:SASL","urn:alm:descriptor:com.tectonic.ui:select:Text"}
	// +optional
	Protocol AuthProtocol `json:"protocol,omitempty"`
}

// Access limits who may connect, with a NetworkPolicy.
// +kubebuilder:validation:XValidation:rule="has(self.from) && size(self.from) > 0",fieldPath=".from",message="must name at least one peer, because a NetworkPolicy with none admits everyone; remove spec.access to admit the cache's own namespace"
type Access struct {
	// From are the peers that may reach the client ports, as in a NetworkPolicy. At least one is needed.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(p, has(p.ipBlock) != (has(p.podSelector) || has(p.namespaceSelector)))",message="each peer needs either an ipBlock, or a podSelector, a namespaceSelector or both"
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Admitted peers"
	// +optional
	From []networkingv1.NetworkPolicyPeer `json:"from,omitempty"`

	// MetricsFrom are the peers that may scrape port 9150, with monitoring. Without any, everyone may.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(p, has(p.ipBlock) != (has(p.podSelector) || has(p.namespaceSelector)))",message="each peer needs either an ipBlock, or a podSelector, a namespaceSelector or both"
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Admitted scrapers"
	// +optional
	MetricsFrom []networkingv1.NetworkPolicyPeer `json:"metricsFrom,omitempty"`

	// Egress lets the pods reach DNS and each other, and nothing else. Handover needs that where a policy denies
	// outgoing traffic.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Limit outgoing traffic",xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	Egress bool `json:"egress,omitempty"`
}
