package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// checkNames finds what has a name that the spec needs.
func (s *Snapshot) checkNames() error {
	if len(s.foreign) == 0 {
		return nil
	}
	var foreign []client.Object
	target, _ := s.target()
	for _, stub := range append(s.stubs(resources.Replicas(s.Cache), target), s.revisionStub(target.Name)) {
		if object := s.foreign[resources.KeyOf(stub)]; object != nil {
			foreign = append(foreign, object)
		}
	}
	return nameConflict(s.Cache, foreign)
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
	if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() !=
		cachev1.GroupVersion.WithKind("Memcached").GroupKind() {
		return ""
	}
	return owner.Name
}
