package memcached

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/agents"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// asker tells the poller which agents to ask, and ends the pods that would hold up a namespace's deletion.
type asker struct {
	kube.Clients
	pods   podInformers
	agents *agents.Poller
}

// askAgents has the agents of the shards that are changing asked from now on, and all of a cache that is scaling.
func (a asker) askAgents(ctx context.Context, seen *inventory) error {
	shards, ofRouters := seen.toAsk()
	return a.ask(ctx, client.ObjectKeyFromObject(seen.cache), shards, ofRouters)
}

// hasCaughtUp is false until a new operator has each agent's first answer, or has given it up. Without those, a copy
// under way would pass for a pod that hangs, and a lost pod for a blocked port.
func (a asker) hasCaughtUp(seen *inventory) bool {
	return a.agents.HasCaughtUp(client.ObjectKeyFromObject(seen.cache), func() bool {
		shards, questions := seen.toAsk()
		for _, o := range shards {
			maps.Copy(questions, rollout.Questions(o, seen.now))
		}
		return sets.KeySet(seen.heard).IsSuperset(sets.KeySet(questions))
	})
}

func (inv *inventory) toAsk() (shards []rollout.Observation, ofRouters map[types.UID]rollout.Question) {
	shards, ofRouters = inv.observations(), map[types.UID]rollout.Question{}
	scaling := inv.isScaling()
	if scaling || inv.awaitsRouters() {
		ofRouters = inv.routers().Questions(inv.routing())
	}
	for i := range shards {
		shards[i].Scaling = scaling
	}
	return shards, ofRouters
}

// ask adds the shards' questions to others.
func (a asker) ask(
	ctx context.Context, cache client.ObjectKey, shards []rollout.Observation, questions map[types.UID]rollout.Question,
) error {
	ending := slices.ContainsFunc(shards, rollout.Observation.Abandoned) && a.namespaceIsEnding(ctx, cache.Namespace)
	for _, o := range shards {
		o.NamespaceEnding = ending
		maps.Copy(questions, rollout.Questions(o, time.Now()))
	}
	a.agents.Ask(cache, questions)
	if !ending {
		return nil
	}

	// A namespace that still has a pod after 5 s is next looked at in half of that pod's grace period.
	for _, o := range shards {
		for _, pod := range o.NotWaiting() {
			if err := deletePod(ctx, a.Client, pod, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// askLastAgents is for a cache that has gone. Its Deployments stay if it was deleted without them.
func (a asker) askLastAgents(ctx context.Context, cache client.ObjectKey) error {
	byShard, _, err := a.pods.Of(ctx, cache)
	if err != nil {
		return err
	}
	var shards []rollout.Observation
	heard := a.agents.Heard(cache)
	for _, pods := range byShard {
		var deployment appsv1.Deployment
		name := client.ObjectKey{Namespace: cache.Namespace, Name: resources.ShardNameOf(pods[0])}
		err := a.Cached.Get(ctx, name, &deployment)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err != nil || deployment.DeletionTimestamp != nil {
			shards = append(shards, rollout.Observation{Pods: pods, Heard: heard})
		}
	}
	return a.ask(ctx, cache, shards, map[types.UID]rollout.Question{})
}

// namespaceIsEnding asks by a dry run, since an operator for one namespace has no right to read it. Its pods are
// deleted first, while all else still looks as it does in an eviction.
func (a asker) namespaceIsEnding(ctx context.Context, namespace string) bool {
	probe := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "probe-"}}
	return apierrors.HasStatusCause(a.Client.Create(ctx, probe, client.DryRunAll), corev1.NamespaceTerminatingCause)
}
