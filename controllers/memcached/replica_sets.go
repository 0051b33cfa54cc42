package memcached

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/plan"
)

// replicaSets asks the API server: they are needed too seldom for an informer.
func (r *Reconciler) replicaSets(ctx context.Context, deployment *appsv1.Deployment) ([]appsv1.ReplicaSet, error) {
	var sets appsv1.ReplicaSetList
	err := r.Live.List(ctx, &sets,
		client.InNamespace(deployment.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
	if err != nil {
		return nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	return slices.DeleteFunc(sets.Items, func(set appsv1.ReplicaSet) bool {
		return !metav1.IsControlledBy(&set, deployment)
	}), nil
}

func (r *Reconciler) readRefusals(ctx context.Context, s *plan.Snapshot) error {
	for _, deployment := range s.RefusedDeployments() {
		sets, err := r.replicaSets(ctx, deployment)
		if err != nil {
			return err
		}
		s.AddReplicaSets(deployment, sets)
	}
	return nil
}
