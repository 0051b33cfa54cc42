package resources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// HandoverKey is the key of the Secret with which a cache's agents know each other.
const HandoverKey = "key"

// MadeForKey is where that Secret has the Identity of the cache that it was made for. As data, it is copied as it is by
// any backup tool, and by a search and replace in the manifests.
const MadeForKey = "cache"

// Identity is the same for a cache that is restored in its own place.
func Identity(cache *cachev1.Memcached) string { return cache.Namespace + "/" + cache.Name }

const peerSuffix = "-peer"

// HandoverSecretName is the name of that Secret.
func HandoverSecretName(cache *cachev1.Memcached) string { return cache.Name + "-handover" }

func peerServiceName(cache *cachev1.Memcached, shard int) string {
	return ShardName(cache, shard) + peerSuffix
}

func handoverSecret(cache *cachev1.Memcached, desired Desired) *corev1.Secret {
	const remembered = 256 // one node's worth of the largest cache
	data := map[string][]byte{HandoverKey: desired.HandoverKey, MadeForKey: []byte(Identity(cache))}
	if fenced := desired.Fenced; len(fenced) > 0 {
		data[contract.FencedKey] = encode(fenced[max(len(fenced)-remembered, 0):])
	}
	if len(desired.LastKeys) > 0 {
		data[contract.LastKeysFile] = encode(desired.LastKeys)
	}
	if desired.Logins.Version > 0 {
		data[credentials.RecordKey] = encode(desired.Logins)
	}
	return &corev1.Secret{
		ObjectMeta: objectMeta(cache, HandoverSecretName(cache)), Type: corev1.SecretTypeOpaque, Data: data,
	}
}

// peerService lists a shard's pods in DNS for as long as they run, ready or not. It is how an agent, which has
// no Kubernetes client, knows that an old pod is gone rather than unreachable.
func peerService(cache *cachev1.Memcached, shard int) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: objectMeta(cache, peerServiceName(cache, shard)),
		Spec: corev1.ServiceSpec{
			Type:                     corev1.ServiceTypeClusterIP,
			ClusterIP:                corev1.ClusterIPNone,
			PublishNotReadyAddresses: true,
			// An agent looks for its pod's first address, which may not be of the Services' first family.
			IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
			Selector:       labels.Merge(ShardSelector(cache, shard), handoverLabel),
			Ports:          []corev1.ServicePort{servicePort(peerPortName, contract.PeerPort)},
		},
	}
}
