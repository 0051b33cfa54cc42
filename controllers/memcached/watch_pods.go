package memcached

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
)

const byCache = "cache"

// podInformers hold the caches' pods between them. For the pod controller's sake, the manager's may
// select by the label app.kubernetes.io/name, which a cache can change.
type podInformers []cache.Cache

// newPodInformers adds to the manager what it lacks.
func newPodInformers(ctx context.Context, mgr ctrl.Manager, scope kube.Scope) (podInformers, error) {
	all := podInformers{mgr.GetCache()}
	if scope.AllMemcachedPods {
		options := scope.RelabelledPods()
		options.Scheme, options.Mapper, options.HTTPClient = mgr.GetScheme(), mgr.GetRESTMapper(), mgr.GetHTTPClient()
		rest, err := cache.New(mgr.GetConfig(), options)
		if err != nil {
			return nil, err
		}
		if err := mgr.Add(rest); err != nil {
			return nil, err
		}
		all = append(all, rest)
	}
	var err error
	for _, informers := range all {
		err = errors.Join(err, informers.IndexField(ctx, &corev1.Pod{}, byCache, func(pod client.Object) []string {
			return []string{resources.CacheOf(pod)}
		}))
	}
	return all, err
}

// sources send the events of each informer to a handler.
func (p podInformers) sources(events handler.EventHandler) (all []source.Source) {
	for i, informers := range p {
		all = append(all, podSource{source.Kind[client.Object](informers, &corev1.Pod{}, events), i})
	}
	return all
}

// podSource tells the two apart in the controller's log.
type podSource struct {
	source.SyncingSource
	index int
}

func (s podSource) String() string { return []string{"pods", "relabelled pods"}[s.index] }

// of returns a cache's pods: those of each shard, and the routers. They share their maps and slices with the informers.
func (p podInformers) of(
	ctx context.Context, cache client.ObjectKey,
) (byShard map[int][]*corev1.Pod, routers []*corev1.Pod, _ error) {
	var all []corev1.Pod
	for _, informers := range p {
		var pods corev1.PodList
		err := informers.List(ctx, &pods,
			client.InNamespace(cache.Namespace), client.UnsafeDisableDeepCopy, client.MatchingFields{byCache: cache.Name})
		if err != nil {
			return nil, nil, err
		}
		all = append(all, pods.Items...)
	}
	slices.SortFunc(all, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	byShard = map[int][]*corev1.Pod{}
	for i, pod := range all {
		if shard, err := strconv.Atoi(pod.Labels[cachev1.ShardLabel]); err == nil {
			byShard[shard] = append(byShard[shard], &all[i])
		} else if pod.Labels[cachev1.RouterLabel] != "" {
			routers = append(routers, &all[i])
		}
	}
	return byShard, routers, nil
}

// cacheOf maps a pod, or what makes pods, to its cache.
func cacheOf(_ context.Context, pod client.Object) []ctrl.Request {
	name := resources.CacheOf(pod)
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: name}}}
}
