package resources

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// Managed are the labels on all that the operator makes, and so the scope of its informers.
var Managed = labels.Set{"app.kubernetes.io/managed-by": "memcached-operator"}

// Memcached is the label that memcached pods carry by convention, whoever made them.
var Memcached = labels.Set{nameLabel: "memcached"}

// The labels that a spec may replace.
const (
	nameLabel     = "app.kubernetes.io/name"
	instanceLabel = "app.kubernetes.io/instance"
)

// ownerAnnotation holds the owner's UID and the object's own name. With it, a removed owner reference is
// drift to repair rather than a name conflict, and a user's copy under another name is not ours to prune.
const ownerAnnotation = "cache.example.com/owner"

// OwnerOf returns the UID of an object's owner, if any.
func OwnerOf(object metav1.Object) string {
	uid, name, annotated := strings.Cut(object.GetAnnotations()[ownerAnnotation], "/")
	if annotated && name != object.GetName() {
		return ""
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return string(owner.UID)
	}
	return uid
}

// CacheOf names the cache whose labels an object has, or is empty.
func CacheOf(object metav1.Object) string {
	return cmp.Or(object.GetLabels()[cachev1.NameLabel], object.GetLabels()[cachev1.RouterLabel])
}

// IsForACache reports whether the operator has made an object, for any cache.
func IsForACache(object metav1.Object) bool {
	return object.GetAnnotations()[ownerAnnotation] != "" && OwnerOf(object) != ""
}

// IsOrphanOf reports whether an object was made for a cache of this name, and has lost its owner, as in a restore.
func IsOrphanOf(cache *cachev1.Memcached, object metav1.Object) bool {
	return metav1.GetControllerOfNoCopy(object) == nil && OwnerOf(object) != "" && object.GetDeletionTimestamp() == nil &&
		labels.Merge(Managed, Selector(cache)).AsSelector().Matches(labels.Set(object.GetLabels()))
}

// IsInherited reports whether an object was last written for another Memcached than this one.
func IsInherited(cache *cachev1.Memcached, object metav1.Object) bool {
	uid, _, annotated := strings.Cut(object.GetAnnotations()[ownerAnnotation], "/")
	return annotated && uid != string(cache.UID)
}

// ShardName is the name of a shard's Deployment and Service.
func ShardName(cache *cachev1.Memcached, shard int) string {
	return fmt.Sprintf("%s-%d", cache.Name, shard)
}

// CacheOfShardName returns the cache that would give one of its shards this name.
func CacheOfShardName(name string) (cache string, is bool) {
	return strings.CutSuffix(strings.TrimRight(name, "0123456789"), "-")
}

// ShardNameOf is the ShardName of a pod's shard.
func ShardNameOf(pod metav1.Object) string {
	return pod.GetLabels()[cachev1.NameLabel] + "-" + pod.GetLabels()[cachev1.ShardLabel]
}

// BindingName is the name of the Secret that tells clients how to connect.
func BindingName(cache *cachev1.Memcached) string { return cache.Name + "-binding" }

func headlessName(cache *cachev1.Memcached) string { return cache.Name + "-headless" }

// Domain holds a cache's Services.
func Domain(cache *cachev1.Memcached, clusterDomain string) string {
	return strings.TrimSuffix(cache.Namespace+".svc."+clusterDomain, ".")
}

// Selector matches a cache's pods. It uses only our own label, so a chart's pods never match.
func Selector(cache *cachev1.Memcached) labels.Set {
	return labels.Set{cachev1.NameLabel: cache.Name}
}

// ShardSelector matches one shard's pods.
func ShardSelector(cache *cachev1.Memcached, shard int) labels.Set {
	return labels.Merge(Selector(cache), labels.Set{cachev1.ShardLabel: strconv.Itoa(shard)})
}

// commonMeta is on every object and pod.
func commonMeta(cache *cachev1.Memcached) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Labels: labels.Merge(labels.Merge(Managed, Memcached),
			labels.Set{instanceLabel: cache.Name, cachev1.NameLabel: cache.Name}),
	}
	addMetadata(&meta, cache.Spec.CommonMetadata)
	return meta
}

func objectMeta(cache *cachev1.Memcached, name string) metav1.ObjectMeta {
	meta := commonMeta(cache)
	meta.Namespace, meta.Name = cache.Namespace, name
	owner := metav1.NewControllerRef(cache, cachev1.GroupVersion.WithKind("Memcached"))
	meta.OwnerReferences = []metav1.OwnerReference{*owner}
	metav1.SetMetaDataAnnotation(&meta, ownerAnnotation, string(cache.UID)+"/"+name)
	return meta
}

func shardMeta(cache *cachev1.Memcached, shard int) metav1.ObjectMeta {
	meta := objectMeta(cache, ShardName(cache, shard))
	meta.Labels = labels.Merge(meta.Labels, ShardSelector(cache, shard))
	return meta
}

// encode is json.Marshal for this package's own types, none of which can fail it.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}

func digest[T any](value T) string {
	sum := sha256.Sum256(encode(value))
	return hex.EncodeToString(sum[:8])
}
