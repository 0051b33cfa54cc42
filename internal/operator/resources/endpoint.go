package resources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// Ports go by name, so that a Service reaches old and new pods while a new number rolls out.
const (
	plainPortName = "memcache"
	tlsPortName   = "memcache-tls"
)

// Endpoint is how clients get into a shard. It is stored with the revisions.
type Endpoint struct {
	// Port is 0 if plaintext is refused, and TLSPort is 0 without TLS.
	Port    int32 `json:"port,omitempty"`
	TLSPort int32 `json:"tlsPort,omitempty"`

	TLSSecret         string `json:"tlsSecret,omitempty"`
	RequireClientCert bool   `json:"requireClientCert,omitempty"`

	AuthSecret   string               `json:"authSecret,omitempty"`
	AuthProtocol cachev1.AuthProtocol `json:"authProtocol,omitempty"`

	// Routed means that routers stand in front of the shards, and are what clients get into.
	Routed bool `json:"routed,omitempty"`
	// Hashed means that clients get into any shard, whose own router finds their keys.
	Hashed bool `json:"hashed,omitempty"`
	// FirstShard gives the one address of either the name of shard 0, in place of the cache's. Only what is published has
	// it.
	FirstShard bool `json:"firstShard,omitempty"`
}

// HasOneAddress is the same as sharding: Server.
func (e Endpoint) HasOneAddress() bool { return e.Routed || e.Hashed }

// Sharding says who hashes.
func (e Endpoint) Sharding() cachev1.Sharding {
	if e.HasOneAddress() {
		return cachev1.ShardingServer
	}
	return cachev1.ShardingClient
}

// IsGuarded reports whether every port asks for a login or a certificate.
func (e Endpoint) IsGuarded() bool { return e.AuthSecret != "" || e.Port == 0 && e.RequireClientCert }

func (s settings) endpoint() Endpoint {
	e := Endpoint{Routed: s.Router != nil, Hashed: s.Hashed}
	if s.TLS == nil || s.TLS.AllowPlaintext {
		e.Port = s.Port
	}
	if s.TLS != nil {
		e.TLSPort, e.TLSSecret, e.RequireClientCert = s.TLS.Port, s.TLS.SecretName, s.TLS.RequireClientCert
	}
	if s.Auth != nil {
		e.AuthSecret, e.AuthProtocol = s.Auth.SecretName, s.Auth.Protocol
	}
	return e
}

// AsStrictAs reports whether e asks of clients all that other does.
func (e Endpoint) AsStrictAs(other Endpoint) bool {
	return (e.AuthSecret != "" || other.AuthSecret == "") && (e.Port == 0 || other.Port != 0) &&
		(e.RequireClientCert || !other.RequireClientCert)
}

// SecretNames are the users' Secrets that it needs.
func (e Endpoint) SecretNames() []string {
	return slices.DeleteFunc([]string{e.TLSSecret, e.AuthSecret}, func(name string) bool { return name == "" })
}

// EndpointOf is the one that a cache's spec asks for.
func EndpointOf(cache *cachev1.Memcached) Endpoint { return newSettings(cache).endpoint() }

// preferredPort is the one that clients are told of.
func (e Endpoint) preferredPort() int32 { return cmp.Or(e.TLSPort, e.Port) }

func (e Endpoint) containerPorts() []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	if e.Port != 0 {
		ports = append(ports, containerPort(plainPortName, e.Port))
	}
	if e.TLSPort != 0 {
		ports = append(ports, containerPort(tlsPortName, e.TLSPort))
	}
	return ports
}

func containerPort(name string, number int32) corev1.ContainerPort {
	return corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP}
}
