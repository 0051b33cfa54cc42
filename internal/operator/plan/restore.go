package plan

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Purge is what a restore has brought from another cache, and must go before anything else is done.
type Purge struct {
	// Afresh means that the cache as a whole is a copy. It then starts as a new one does, since its pods may hold the
	// original's key, and its layout may be in the middle of the original's move.
	Afresh bool
	// Deployments go first, then the ReplicaSets that Ends, then the Pods, with no grace period.
	Deployments []client.Object
	Pods        []*corev1.Pod
	// Records go last, and in order, so that what shows the cache to be a copy outlasts the rest.
	Records []client.Object
}

// IsEmpty holds for any cache but one that has just been restored elsewhere.
func (p Purge) IsEmpty() bool { return len(p.Deployments)+len(p.Pods)+len(p.Records) == 0 }

// Ends reports whether pods like this must end.
func (p Purge) Ends(namespace string, pod *corev1.PodSpec) bool {
	return p.Afresh || Intrudes(namespace, pod)
}

// Intrudes reports whether a pod in a namespace would look for its peers in another, and take their shards over.
func Intrudes(namespace string, pod *corev1.PodSpec) bool {
	home := released.Home(pod)
	return home != "" && home != namespace
}

// PurgeOf takes all that bears a cache's name. cache is nil if there is no such Memcached, or it is paused. Only the
// pods that intrude are ended then, since it is another cache that they harm.
func PurgeOf(cache *cachev1.Memcached, objects []client.Object, pods []*corev1.Pod) (p Purge) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o client.Object) bool {
		return o.GetDeletionTimestamp() != nil
	})
	if cache != nil {
		p.Afresh, p.Records = foreignRecords(cache, objects, pods)
	}
	for _, object := range objects {
		if d, is := object.(*appsv1.Deployment); is && p.Ends(d.Namespace, &d.Spec.Template.Spec) {
			p.Deployments = append(p.Deployments, d)
		}
	}
	for _, pod := range pods {
		if p.Ends(pod.Namespace, &pod.Spec) && ptr.Deref(pod.DeletionGracePeriodSeconds, 1) > 0 {
			p.Pods = append(p.Pods, pod)
		}
	}
	return p
}

func (s *Snapshot) purge() Purge {
	cache, objects := s.Cache, slices.Collect(maps.Values(s.owned))
	for _, orphan := range s.Orphans {
		if s.Owned(orphan) == nil && resources.IsOrphanOf(cache, orphan) {
			objects = append(objects, orphan)
		}
	}
	if s.Paused() {
		cache = nil
	}
	return PurgeOf(cache, objects, s.allPods())
}

// homes says where the pods and templates that name a namespace come from.
type homes struct{ here, elsewhere bool }

func (h *homes) add(namespace string, pod *corev1.PodSpec) {
	h.here, h.elsewhere = h.here || released.Home(pod) == namespace, h.elsewhere || Intrudes(namespace, pod)
}

func foreignRecords(
	cache *cachev1.Memcached, objects []client.Object, pods []*corev1.Pod,
) (afresh bool, records []client.Object) {
	var from homes
	var layouts, usable, keys, intruding []client.Object
	// The cache has pods of its own, which a key that comes from elsewhere must not cost their contents.
	runs := false
	add := func(object client.Object, pod *corev1.PodSpec) {
		from.add(cache.Namespace, pod)
		runs = runs || !Intrudes(cache.Namespace, pod) && !resources.IsInherited(cache, object)
	}
	for _, pod := range pods {
		from.add(cache.Namespace, &pod.Spec)
	}
	for _, object := range objects {
		switch object := object.(type) {
		case *appsv1.Deployment:
			add(object, &object.Spec.Template.Spec)
		case *appsv1.ControllerRevision:
			revision, err := resources.ReadRevision(object)
			if err != nil {
				continue
			}
			add(object, &revision.Template.Spec)
			if Intrudes(cache.Namespace, &revision.Template.Spec) {
				intruding = append(intruding, object)
			} else {
				usable = append(usable, object)
			}
		case *corev1.ConfigMap:
			layouts = append(layouts, object)
		case *corev1.Secret:
			if object.Name == resources.HandoverSecretName(cache) {
				keys = append(keys, object)
			}
		}
	}
	keys = slices.DeleteFunc(keys, func(key client.Object) bool { return !isForeign(cache, key.(*corev1.Secret), from) })
	if !runs && (len(keys) > 0 || len(intruding) > 0 && len(usable) == 0) {
		return true, slices.Concat(layouts, usable, keys, intruding)
	}
	return false, slices.Concat(keys, intruding)
}

// isForeign reports whether a handover key was made for another cache. One that does not say is judged by the pods
// that use it. With none of those to show that it belongs here, an earlier Memcached's key is not trusted.
func isForeign(cache *cachev1.Memcached, key *corev1.Secret, from homes) bool {
	if madeFor := string(key.Data[resources.MadeForKey]); madeFor != "" {
		return madeFor != resources.Identity(cache)
	}
	return !from.here && (from.elsewhere || resources.IsInherited(cache, key))
}

// isUnnamedKey holds for a handover Secret that is yet to say which cache it was made for. That is no difference from
// the spec, so it does not keep a paused cache from being ready.
func (s *Snapshot) isUnnamedKey(desired client.Object) bool {
	live, isSecret := s.Owned(desired).(*corev1.Secret)
	return isSecret && live.Name == resources.HandoverSecretName(s.Cache) && live.Data[resources.MadeForKey] == nil
}
