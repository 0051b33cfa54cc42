// Package watches is how the Memcached controller follows what it owns and uses, beyond what a manager gives it.
package watches

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/resources"
)

// ByOwner is the index of owned objects by their cache's UID, and of those with no owner reference by OrphanOf.
const ByOwner = "owner"

// IndexOwned adds it for each kind that every cluster has.
func IndexOwned(ctx context.Context, indexer client.FieldIndexer) error {
	for _, kind := range resources.Kinds() {
		if err := indexer.IndexField(ctx, kind.Object, ByOwner, ownerOf); err != nil {
			return err
		}
	}
	return nil
}

// OrphanOf takes a cache's name.
func OrphanOf(cache string) string { return "orphan of " + cache }

func ownerOf(object client.Object) []string {
	owner := resources.OwnerOf(object)
	if owner != "" && metav1.GetControllerOfNoCopy(object) == nil {
		return []string{owner, OrphanOf(CacheName(object))}
	}
	return []string{owner}
}
