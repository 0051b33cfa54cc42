package plan

import (
	"cmp"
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

// fitToKeys fits the goal to a routed cache, whose shards come and go only with their keys, and to one whose router is
// being turned on or off. wanted is the number of shards that the keys are to be spread over next.
func (s *Snapshot) fitToKeys(goal rollout.Goal) (_ rollout.Goal, wanted int) {
	if goal.Target == nil || !goal.Target.Endpoint.Routed && !s.hasBeenRouted() {
		return goal, 0
	}
	shards := s.observations()
	goal.Routing, wanted = s.Layout(), goal.Replicas
	if goal.Mode == rollout.Freeze {
		wanted = goal.Routing.To
	} else if rollout.MustStop(shards, s.routers(), goal.Target, s.revisions, s.Now) {
		goal.Mode = rollout.Stop
		return goal, wanted
	}
	if !goal.Target.Endpoint.Routed {
		goal.Routing = contract.Layout{}
		return goal, wanted
	}
	if rollout.AnyBehind(shards, goal.Target, s.Now) {
		goal.RouterHold = s.routers().Hold(goal.Target, s.revisions)
	}
	if s.rollsBeforeShrinking(goal, wanted) {
		wanted = goal.Routing.To
	}

	keys := s.keys(wanted)
	decision := scaling.Decide(keys, s.Now)
	if goal.Routing, goal.Scaling = decision.Layout, !keys.AtRest(); goal.Mode == rollout.Follow {
		goal.Replicas = decision.Shards
	}
	goal.RoutersRolling = !s.routers().Assess(goal.Target, s.Now).Complete
	return goal, wanted
}

func (s *Snapshot) rollsBeforeShrinking(goal rollout.Goal, wanted int) bool {
	if goal.Mode != rollout.Follow || wanted >= goal.Routing.To {
		return false
	}
	shards, _ := s.assess(s.size(), goal)
	return rollout.RollsBeforeShrinking(shards, wanted, goal.Target, s.startsEmpty())
}

func (s *Snapshot) hasBeenRouted() bool {
	return s.Layout().Valid() || len(s.RouterPods) > 0 || s.routers().Deployment != nil ||
		slices.ContainsFunc(s.revisions, func(r *resources.Revision) bool { return r.Endpoint.Routed })
}

// Layout is the one on record. The ConfigMap is only a copy for the pods, unless the revisions are lost.
func (s *Snapshot) Layout() (layout contract.Layout) {
	for _, revision := range s.revisions {
		if revision.Routing.After(layout) {
			layout = revision.Routing
		}
	}
	key := resources.Key{Kind: "ConfigMap", Name: resources.LayoutName(s.Cache)}
	if copied, exists := s.owned[key].(*corev1.ConfigMap); exists && !layout.Valid() {
		_ = json.Unmarshal([]byte(copied.Data[contract.LayoutKey]), &layout)
	}
	return layout
}

func (s *Snapshot) routers() rollout.Routers {
	deployment, _ := s.owned[resources.Key{Kind: "Deployment", Name: resources.RouterName(s.Cache)}].(*appsv1.Deployment)
	return rollout.Routers{Deployment: deployment, Pods: s.RouterPods, Heard: s.Heard}
}

func (s *Snapshot) keys(wanted int) scaling.Observation {
	o := scaling.Observation{
		Layout: s.Layout(), Replicas: wanted, Routers: s.routers().Reports(), StartEmpty: s.startsEmpty(),
		Timeout: cmp.Or(time.Duration(s.Cache.Spec.Rollout.TimeoutSeconds)*time.Second, contract.DefaultTimeout),
	}
	for shard := range max(s.size(), o.Layout.Shards()) {
		o.Shards = append(o.Shards, s.observation(shard, rollout.Goal{}).Keys(s.Now))
	}
	return o
}

// Taken sums up what the shards have said of the last move.
func (s *Snapshot) Taken() contract.Outcome { return s.keys(s.Layout().To).Taken() }

// awaitsRouters has them asked until the cache is ready, which it is only once each reaches every shard.
func (s *Snapshot) awaitsRouters() bool {
	status := s.Cache.Status
	return status.ServiceState == cachev1.StatePending || status.ObservedGeneration != s.Cache.Generation
}

// routingTrouble is what keeps a cache from being ready, besides its shards.
func (p Plan) routingTrouble(s *Snapshot) (pending *verdict.Summary, problem error) {
	goal := p.Goal
	switch {
	case goal.Mode == rollout.Stop:
		return new(verdict.Pending(cachev1.ReasonRollingOut,
			"The router is being turned on or off. Every shard stops first, and the cache starts again empty.")), nil
	case goal.Target == nil || !goal.Target.Endpoint.Routed:
		return nil, nil
	}
	routers := s.routers().Assess(goal.Target, s.Now)
	problem = troubleOf("The routers", routers)
	if hold := goal.RouterHold; hold != nil && hold.Revision != nil {
		if held := s.routers().Assess(hold.Revision, s.Now); held.Problem != nil {
			problem = troubleOf("The routers, which get the current spec once every shard has", held)
		}
	}
	switch keys := s.keys(p.wanted); {
	case !keys.AtRest():
		d, to := scaling.Decide(keys, s.Now), keys.Replicas
		from := keys.Layout.To
		if keys.Layout.Moving() || from == to {
			from, to = keys.Layout.From, keys.Layout.To
		}
		message := fmt.Sprintf("Scaling from %d to %d shards waits for %s.", from, to, cmp.Or(d.WaitsFor, "its next step"))
		pending = new(verdict.Pending(cachev1.ReasonScaling, "%s", message))
		stalled := diagnosis.Problemf(cachev1.ReasonMoveStalled, "%s", message)
		if rollout.AnyUnheard(slices.Concat(s.allPods(), s.RouterPods), s.Heard) && d.WaitsFor != "" {
			problem = cmp.Or(problem, verdict.Stall(
				stalled.Advising("The operator must be able to forward ports to each of the cache's pods.")))
		} else if d.Stalled {
			problem = cmp.Or(problem, verdict.Stall(stalled.Advising("Read that pod's log, and delete the pod if it hangs.")))
		}
	case routers.Replacing:
		pending = new(verdict.Pending(cachev1.ReasonRollingOut, "The routers are being restarted."))
	case !routers.Complete && keys.Replicas > 0:
		pending = new(verdict.Pending(cachev1.ReasonStarting, "Not every router is serving."))
	case s.awaitsRouters() && !s.routers().ReachAll(keys.Layout):
		pending = new(verdict.Pending(cachev1.ReasonStarting, "Not every router reaches every shard, on port %d.",
			contract.LinkPort))
	}
	return pending, problem
}

// setMovedKeys shows the shards that are in a move, and what each taker has got once that is done.
func (p Plan) setMovedKeys(status *cachev1.MemcachedStatus, s *Snapshot) {
	if !s.Layout().Valid() {
		return
	}
	keys := s.keys(p.wanted)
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
