package memcached

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/plan/scaling"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// planKeys fits the goal to a routed cache, whose shards come and go only with their keys, and to one whose router is
// being turned on or off.
func (p planner) planKeys(ctx context.Context, seen *inventory, goal rollout.Goal) (rollout.Goal, error) {
	if goal.Target == nil || !goal.Target.Endpoint.Routed && !seen.hasBeenRouted() {
		return goal, nil
	}
	goal.Routing, seen.wanted = seen.routing(), goal.Replicas
	if goal.Mode == rollout.Freeze {
		seen.wanted = goal.Routing.To
	} else if rollout.MustStop(seen.observations(), seen.routers(), goal.Target, seen.revisions, seen.now) {
		goal.Mode = rollout.Stop
		return goal, nil
	}
	if !goal.Target.Endpoint.Routed {
		goal.Routing = contract.Layout{}
		return goal, nil
	}
	if rollout.AnyBehind(seen.observations(), goal.Target, seen.now) {
		goal.RouterHold = seen.routers().Hold(goal.Target, seen.revisions)
		if min(seen.wanted, goal.Routing.To) > 0 {
			seen.wanted = goal.Routing.To
		}
	}
	if goal.Mode == rollout.Follow && seen.wanted < goal.Routing.To {
		shards, err := p.assess(ctx, seen, seen.size(), goal)
		if err != nil {
			return goal, err
		}
		if rollout.RollsBeforeShrinking(shards, seen.wanted, goal.Target, seen.startsEmpty()) {
			seen.wanted = goal.Routing.To
		}
	}

	keys := seen.keys()
	decision := scaling.Decide(keys, seen.now)
	if goal.Routing, goal.Scaling = decision.Layout, !keys.AtRest(); goal.Mode == rollout.Follow {
		goal.Replicas = decision.Shards
	}
	goal.RoutersRolling = !seen.routers().Assess(goal.Target, seen.now).Complete
	return goal, nil
}

func (inv *inventory) hasBeenRouted() bool {
	return inv.routing().Valid() || len(inv.routerPods) > 0 || inv.routers().Deployment != nil ||
		slices.ContainsFunc(inv.revisions, func(r *resources.Revision) bool { return r.Endpoint.Routed })
}

// routing is the layout on record. The ConfigMap is only a copy for the pods, unless the revisions are lost.
func (inv *inventory) routing() (layout contract.Layout) {
	for _, revision := range inv.revisions {
		if revision.Routing.After(layout) {
			layout = revision.Routing
		}
	}
	key := resources.Key{Kind: "ConfigMap", Name: resources.LayoutName(inv.cache)}
	if copied, exists := inv.owned[key].(*corev1.ConfigMap); exists && !layout.Valid() {
		_ = json.Unmarshal([]byte(copied.Data[contract.LayoutKey]), &layout)
	}
	return layout
}

func (inv *inventory) routers() rollout.Routers {
	deployment, _ := inv.owned[resources.Key{Kind: "Deployment", Name: resources.RouterName(inv.cache)}].(*appsv1.Deployment)
	return rollout.Routers{Deployment: deployment, Pods: inv.routerPods, Heard: inv.heard}
}

func (inv *inventory) keys() scaling.Observation {
	o := scaling.Observation{
		Layout: inv.routing(), Replicas: inv.wanted, Routers: inv.routers().Reports(), StartEmpty: inv.startsEmpty(),
		Timeout: cmp.Or(time.Duration(inv.cache.Spec.Rollout.TimeoutSeconds)*time.Second, contract.DefaultTimeout),
	}
	for shard := range max(inv.size(), o.Layout.Shards()) {
		o.Shards = append(o.Shards, inv.observation(shard, rollout.Goal{}).Keys(inv.now))
	}
	return o
}

// isScaling has every agent of the cache asked.
func (inv *inventory) isScaling() bool {
	newest := inv.newest()
	return newest != nil && newest.Endpoint.Routed && inv.routing().Valid() && !inv.keys().AtRest()
}

// awaitsRouters has them asked until the cache is ready, which it is only once each reaches every shard.
func (inv *inventory) awaitsRouters() bool {
	status := inv.cache.Status
	return status.ServiceState == cachev1.StatePending || status.ObservedGeneration != inv.cache.Generation
}

// routingTrouble is what keeps a cache from being ready, besides its shards.
func routingTrouble(seen *inventory, goal rollout.Goal) (pending *verdict.Summary, problem error) {
	switch {
	case goal.Mode == rollout.Stop:
		return new(verdict.Pending(cachev1.ReasonRollingOut,
			"The router is being turned on or off. Every shard stops first, and the cache starts again empty.")), nil
	case goal.Target == nil || !goal.Target.Endpoint.Routed:
		return nil, nil
	}
	routers := seen.routers().Assess(goal.Target, seen.now)
	problem = troubleOf("The routers", routers)
	switch keys := seen.keys(); {
	case !keys.AtRest():
		d, to := scaling.Decide(keys, seen.now), keys.Replicas
		from := keys.Layout.To
		if keys.Layout.Moving() || from == to {
			from, to = keys.Layout.From, keys.Layout.To
		}
		message := fmt.Sprintf("Scaling from %d to %d shards waits for %s.", from, to, cmp.Or(d.WaitsFor, "its next step"))
		pending = new(verdict.Pending(cachev1.ReasonScaling, "%s", message))
		stalled := diagnosis.Problemf(cachev1.ReasonMoveStalled, "%s", message)
		if rollout.AnyUnheard(slices.Concat(seen.allPods(), seen.routerPods), seen.heard) && d.WaitsFor != "" {
			problem = cmp.Or(problem, verdict.Stall(
				stalled.Advising("The operator must be able to forward ports to each of the cache's pods.")))
		} else if d.Stalled {
			problem = cmp.Or(problem, verdict.Stall(stalled.Advising("Read that pod's log, and delete the pod if it hangs.")))
		}
	case routers.Replacing:
		pending = new(verdict.Pending(cachev1.ReasonRollingOut, "The routers are being restarted."))
	case !routers.Complete && keys.Replicas > 0:
		pending = new(verdict.Pending(cachev1.ReasonStarting, "Not every router is serving."))
	case seen.awaitsRouters() && !seen.routers().ReachAll(keys.Layout):
		pending = new(verdict.Pending(cachev1.ReasonStarting, "Not every router reaches every shard, on port %d.",
			contract.LinkPort))
	}
	return pending, problem
}

// setMovedKeys shows the shards that are in a move, and what each taker has got once that is done.
func setMovedKeys(status *cachev1.MemcachedStatus, seen *inventory) {
	if !seen.routing().Valid() {
		return
	}
	keys := seen.keys()
	for i := range min(len(status.Shards), len(keys.Shards)) {
		shard, layout, heard := &status.Shards[i], keys.Layout, keys.Shards[i].Holdings
		switch since := metav1.Unix(layout.Since, 0); {
		case layout.Moving() && shard.State == cachev1.ShardServing && i < layout.Shards():
			shard.State = cachev1.ShardMoving
		case layout.Moving() || heard == nil || heard.Layout.Epoch != layout.Epoch || heard.Taken.Result == "":
		case shard.LastMove == nil || !since.Before(&shard.LastMove.Time):
			shard.LastMove = &cachev1.Move{
				Result: cachev1.MoveResult(heard.Taken.Result), Reason: string(heard.Taken.Reason), Items: heard.Taken.Items,
				Time: since,
			}
		}
	}
}
