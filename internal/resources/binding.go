package resources

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// binding tells clients how to connect, in the form of the Service Binding specification.
func binding(cache *cachev1.Memcached, shards int, port int32) *corev1.Secret {
	data := map[string][]byte{
		"type":     []byte("memcached"),
		"provider": []byte("memcached-operator"),
		"servers":  []byte(strings.Join(Servers(cache, shards, port), ",")),
		"port":     []byte(strconv.Itoa(int(port))),
	}
	// With more shards, a client that reads only host would quietly use one of them.
	if shards == 1 {
		data["host"] = []byte(shardHost(cache, 0))
	}
	return &corev1.Secret{
		ObjectMeta: objectMeta(cache, BindingName(cache)),
		Type:       "servicebinding.io/memcached",
		Data:       data,
	}
}
