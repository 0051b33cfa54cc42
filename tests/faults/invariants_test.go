//go:build chaos

package faults_test

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// An invariant is shown each change in turn, and returns an error for one that must never happen.
type invariant func(change) error

// violations returns the first of each invariant.
func violations(changes []change) (found []string) {
	for _, holds := range []invariant{
		oneShardRolls(), addressesHold(), bystandersUntouched, conditionsAgree, demoOutlivesCache(),
	} {
		for _, c := range changes {
			if err := holds(c); err != nil {
				found = append(found, fmt.Sprintf("%v (%s %T %s, version %d)",
					err, c.kind, c.object, c.object.GetName(), c.version()))
				break
			}
		}
	}
	return found
}

// oneShardRolls counts a shard as rolling from the change of its Deployment until the last pod that served
// something else has gone.
func oneShardRolls() invariant {
	templates := map[int]string{}
	pods := map[int]map[types.UID]*corev1.Pod{} // of each shard's present Deployment
	return func(c change) error {
		shard := ShardOf(c.object)
		switch object := c.object.(type) {
		case *appsv1.Deployment:
			templates[shard] = object.Spec.Template.Annotations[resources.TemplateAnnotation]
			switch c.kind {
			case watch.Added:
				pods[shard] = map[types.UID]*corev1.Pod{}
			case watch.Deleted:
				delete(pods, shard)
			}
		case *corev1.Pod:
			if c.kind == watch.Deleted {
				delete(pods[shard], object.UID)
			} else if c.kind == watch.Added && pods[shard] != nil || pods[shard][object.UID] != nil {
				pods[shard][object.UID] = object
			}
		}

		rolling := sets.New[int]()
		for shard, own := range pods {
			for _, pod := range own {
				if pod.Status.Phase == corev1.PodRunning && pod.Annotations[resources.TemplateAnnotation] != templates[shard] {
					rolling.Insert(shard)
				}
			}
		}
		if rolling.Len() > 1 {
			return fmt.Errorf("shards %v roll at once", sets.List(rolling))
		}
		return nil
	}
}

// addressesHold lets a shard's Service go only if, at some time in its life, the spec had no place for it.
func addressesHold() invariant {
	replicas := 0
	fewest := map[types.UID]int{} // replicas, since each Service was made
	return func(c change) error {
		switch object := c.object.(type) {
		case *cachev1.Memcached:
			if replicas = int(*object.Spec.Replicas); c.kind == watch.Deleted {
				replicas = 0
			}
			for service := range fewest {
				fewest[service] = min(fewest[service], replicas)
			}
		case *corev1.Service:
			_, ofShard := object.Labels[cachev1.ShardLabel]
			if c.kind == watch.Added {
				fewest[object.UID] = replicas
			} else if c.kind == watch.Deleted && ofShard && !strings.HasSuffix(object.Name, "-peer") &&
				ShardOf(object) < fewest[object.UID] {
				return fmt.Errorf("shard %d lost its Service", ShardOf(object))
			}
		}
		return nil
	}
}

func bystandersUntouched(c change) error {
	if slices.Contains(bystanders, c.object.GetName()) && c.kind != watch.Added {
		return fmt.Errorf("%s is someone else's", c.object.GetName())
	}
	return nil
}

func demoOutlivesCache() invariant {
	cacheExists := false
	return func(c change) error {
		switch c.object.(type) {
		case *cachev1.Memcached:
			cacheExists = c.kind != watch.Deleted
		case *cachev1.Demo:
			if c.kind == watch.Deleted && cacheExists {
				return fmt.Errorf("the Demo %s went before its cache", c.object.GetName())
			}
		}
		return nil
	}
}

func conditionsAgree(c change) error {
	switch object := c.object.(type) {
	case *cachev1.Demo:
		return stateAgrees(object.Status.ServiceState, object.Status.ObservedGeneration, object.Status.Conditions)
	case *cachev1.Memcached:
		s := object.Status
		if err := stateAgrees(s.ServiceState, s.ObservedGeneration, s.Conditions); err != nil {
			return err
		}
		addresses := int(s.Replicas)
		if s.Sharding == cachev1.ShardingServer {
			addresses = 1
		}
		whole := s.ReadyReplicas == s.Replicas && len(s.Servers) == addresses && s.Sharding != "" && s.Binding != nil &&
			(s.ObservedGeneration != object.Generation || s.Replicas == *object.Spec.Replicas) &&
			meta.IsStatusConditionTrue(s.Conditions, cachev1.ConditionUpToDate) && len(s.Shards) == int(s.Replicas) &&
			!slices.ContainsFunc(s.Shards, func(shard cachev1.ShardStatus) bool { return shard.State != cachev1.ShardServing })
		if s.ServiceState == cachev1.StateReady && !whole {
			return fmt.Errorf("READY contradicts the rest of %+v", s)
		}
	}
	return nil
}

func stateAgrees(state cachev1.ServiceState, generation int64, conditions []metav1.Condition) error {
	if len(conditions) == 0 && state == cachev1.StatePending {
		return nil
	}
	for kind, trueIn := range map[string]cachev1.ServiceState{
		cachev1.ConditionReady:       cachev1.StateReady,
		cachev1.ConditionReconciling: cachev1.StatePending,
		cachev1.ConditionStalled:     cachev1.StateError,
	} {
		condition := meta.FindStatusCondition(conditions, kind)
		if condition == nil || condition.ObservedGeneration != generation ||
			(condition.Status == metav1.ConditionTrue) != (state == trueIn) {
			return fmt.Errorf("%s at generation %d contradicts %s: %+v", state, generation, kind, condition)
		}
	}
	return nil
}
