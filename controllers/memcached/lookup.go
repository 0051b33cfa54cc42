package memcached

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// lookUpsAtOnce covers the stubs of a cache of three shards.
const lookUpsAtOnce = 10

// finder asks the API server for what the informers do not hold.
type finder struct{ live client.Reader }

// lookUpAll finds every object that a cache of this size needs, and the revisions that its shards name.
func (f finder) lookUpAll(
	ctx context.Context, seen *inventory, replicas int, target *resources.Revision,
) ([]client.Object, error) {
	foreign, err := f.lookUp(ctx, seen, seen.stubs(replicas, target)...)
	if err != nil {
		return nil, err
	}
	names := []string{target.Name}
	for shard := range replicas {
		if deployment := seen.deployment(shard); deployment != nil {
			if name := deployment.Annotations[resources.RevisionAnnotation]; name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		stub := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: seen.cache.Namespace, Name: name}}
		taken, err := f.lookUp(ctx, seen, stub)
		if err != nil {
			return nil, err
		}
		if name == target.Name {
			foreign = append(foreign, taken...)
		}
	}
	return foreign, nil
}

// lookUp asks the API server for the objects that the informers lack. They see neither ours with
// their labels removed, nor orphans, which lookUp adds, nor foreign ones, which it returns.
func (f finder) lookUp(
	ctx context.Context, seen *inventory, stubs ...client.Object,
) (foreign []client.Object, err error) {
	stubs = slices.DeleteFunc(stubs, func(stub client.Object) bool { return seen.owned[resources.KeyOf(stub)] != nil })
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(lookUpsAtOnce)
	for _, stub := range stubs {
		reads.Go(func() error { return f.fillIn(ctx, stub) })
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}

	for _, object := range stubs {
		switch {
		case object.GetUID() == "":
		case resources.OwnerOf(object) != string(seen.cache.UID) && !resources.IsOrphanOf(seen.cache, object):
			foreign = append(foreign, object)
		default:
			seen.add(object)
		}
	}
	return foreign, nil
}

// fillIn leaves the stub of an object that does not exist as it is.
func (f finder) fillIn(ctx context.Context, stub client.Object) error {
	if err := f.live.Get(ctx, client.ObjectKeyFromObject(stub), stub); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading %s: %w", resources.KeyOf(stub), err)
	}
	return nil
}

// nameConflict only waits if all that is in the way belongs to a deleted Memcached of the same name, and so is about to
// be collected.
func nameConflict(cache *cachev1.Memcached, foreign []client.Object) error {
	for _, object := range foreign {
		if controllingCache(object) != cache.Name {
			return &verdict.StalledError{Poll: true, Problem: diagnosis.Problemf(cachev1.ReasonNameConflict,
				"%s exists and does not belong to this cache. Delete it, or give the cache another name.", resources.KeyOf(object))}
		}
	}
	if len(foreign) > 0 {
		return &verdict.WaitingError{
			Reason: cachev1.ReasonStarting, Poll: true,
			Message: "Waiting for the objects of an earlier cache of this name to be deleted.",
		}
	}
	return nil
}

// controllingCache is the name of the Memcached that controls an object, if one does.
func controllingCache(object client.Object) string {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil ||
		schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != kube.MemcachedKind.GroupKind() {
		return ""
	}
	return owner.Name
}
