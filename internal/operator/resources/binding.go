package resources

import (
	"bytes"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// Credentials is what the binding passes on from users' Secrets.
type Credentials struct {
	Login credentials.Login
	// CA verifies the shards. It is empty if the certificate's Secret has none.
	CA []byte
}

// ReadCredentials returns those that a binding holds.
func ReadCredentials(binding *corev1.Secret) Credentials {
	return Credentials{
		Login: credentials.Login{
			Username: string(binding.Data[credentials.UsernameKey]), Password: string(binding.Data[credentials.PasswordKey]),
		},
		CA: binding.Data[credentials.AuthorityKey],
	}
}

// WithLiveAddresses returns the desired binding with the addresses of the live one.
func WithLiveAddresses(cache *cachev1.Memcached, live *corev1.Secret, desired Desired) *corev1.Secret {
	secret := binding(cache, desired)
	for _, key := range []string{"servers", "host", "port", "tls"} {
		delete(secret.Data, key)
		if value, ok := live.Data[key]; ok {
			secret.Data[key] = value
		}
	}
	return secret
}

// binding tells clients how to connect, in the form of the Service Binding specification.
func binding(cache *cachev1.Memcached, desired Desired) *corev1.Secret {
	endpoint, shards := desired.Published, len(desired.Shards)
	data := map[string][]byte{
		"type":     []byte("memcached"),
		"provider": []byte("memcached-operator"),
		"servers":  []byte(strings.Join(Servers(cache, shards, endpoint, desired.ClusterDomain), ",")),
		"port":     []byte(strconv.Itoa(int(endpoint.preferredPort()))),
	}
	// With more shards, a client that reads only host would quietly use one of them.
	if shards == 1 || endpoint.HasOneAddress() {
		data["host"], _, _ = bytes.Cut(data["servers"], []byte(":"))
	}
	if endpoint.TLSPort != 0 {
		data["tls"] = []byte("true")
		if ca := desired.Credentials.CA; len(ca) > 0 {
			data[credentials.AuthorityKey] = ca
		}
	}
	if endpoint.AuthSecret != "" {
		data["auth-protocol"] = []byte(endpoint.AuthProtocol)
		if login := desired.Credentials.Login; login.Password != "" {
			data[credentials.UsernameKey], data[credentials.PasswordKey] = []byte(login.Username), []byte(login.Password)
		}
	}
	return &corev1.Secret{
		ObjectMeta: objectMeta(cache, BindingName(cache)),
		Type:       "servicebinding.io/memcached",
		Data:       data,
	}
}
