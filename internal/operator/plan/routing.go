package plan

import (
	"cmp"
	"encoding/json"
	"time"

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

// fitToKeys fits the goal to a cache with a layout, whose shards come and go only with their keys. wanted is the number
// of shards that the keys are to be spread over next.
func (s *Snapshot) fitToKeys(goal rollout.Goal) (_ rollout.Goal, wanted int) {
	if goal.Target == nil || !s.needsLayout(goal.Target) {
		return goal, 0
	}
	goal.Routing, wanted = s.Layout(), goal.Replicas
	if goal.Mode == rollout.Freeze || s.rollsBeforeShrinking(goal, wanted) {
		wanted = goal.Routing.To
	}
	keys := s.keys(wanted)
	// A change of sharding begins only when the pods that are on record are those that the spec calls for.
	keys.Replacing = keys.Replacing || goal.Mode == rollout.Freeze ||
		s.newest() == nil || s.newest().Name != goal.Target.Name
	decision := scaling.Decide(keys, s.Now)
	goal.Routing, goal.OneAddress, goal.Scaling = decision.Layout, decision.OneAddress, keys.HoldsRollouts()
	if goal.Mode == rollout.Follow {
		goal.Replicas = decision.Shards
	} else if goal.Routing.Valid() && keys.Layout.Valid() {
		goal.OneAddress = keys.OneAddress
	}

	routers := s.routers()
	goal.RoutersLeaving = !goal.Target.Endpoint.Routed && routers.Remain(s.Now)
	switch {
	case goal.Target.Endpoint.Routed:
		if rollout.AnyBehind(s.observations(), goal.Target, s.Now) {
			goal.RouterHold = routers.Hold(goal.Target, s.revisions)
		}
		goal.RoutersRolling = !routers.Assess(goal.Target, s.Now).Complete
		goal.Scaling = goal.Scaling || !goal.Target.Published.Routed
	case goal.Target.Published.Routed:
		goal.RouterHold = routers.Stay(s.revisions)
	}
	return goal, wanted
}

func (s *Snapshot) rollsBeforeShrinking(goal rollout.Goal, wanted int) bool {
	if goal.Mode != rollout.Follow || wanted >= goal.Routing.To {
		return false
	}
	shards, _ := s.assess(s.size(), goal)
	return rollout.RollsBeforeShrinking(shards, wanted, goal.Target, s.startsEmpty())
}

// isRouted means that clients are sent to the routers' own pods.
func (s *Snapshot) isRouted() bool { return s.newest() != nil && s.newest().Published.Routed }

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
	deployment := s.deploymentNamed(resources.RouterName(s.Cache))
	return rollout.Routers{Deployment: deployment, Pods: s.RouterPods, Heard: s.Heard}
}

func (s *Snapshot) keys(wanted int) scaling.Observation {
	o := scaling.Observation{
		Layout: s.Layout(), Replicas: wanted, StartEmpty: s.startsEmpty(),
		Timeout: cmp.Or(time.Duration(s.Cache.Spec.Rollout.TimeoutSeconds)*time.Second, contract.DefaultTimeout),
	}
	shards := make([]rollout.Observation, max(s.size(), o.Layout.Shards()))
	for i := range shards {
		shards[i] = s.observation(i, rollout.Goal{})
		o.Shards = append(o.Shards, shards[i].Keys(s.Now))
	}
	for _, answer := range s.routerAnswers() {
		o.Routers = append(o.Routers, answer.Router)
	}
	o.Conversion = s.conversion(shards)
	return o
}

// routerAnswers include those of the shards' own routers. Behind others they have no clients to fail, and cannot reach
// a shard of an earlier release, so only what they know counts.
func (s *Snapshot) routerAnswers() rollout.RouterAnswers {
	answers := s.routers().Answers()
	for _, o := range s.observations() {
		for _, answer := range o.RouterAnswers(s.Now) {
			if s.isRouted() && answer.Router != nil {
				answer.Router = &contract.RouterReport{Layout: answer.Router.Layout}
			}
			answers = append(answers, answer)
		}
	}
	return answers
}

// Taken sums up what the shards have said of the last move.
func (s *Snapshot) Taken() contract.Outcome { return s.keys(s.Layout().To).Taken() }

// awaitsRouters has them asked until the cache is ready, which it is only once each reaches every shard.
func (s *Snapshot) awaitsRouters() bool {
	status := s.Cache.Status
	return status.ServiceState == cachev1.StatePending || s.isRouted() && status.ObservedGeneration != s.Cache.Generation
}

// routingTrouble is what keeps a cache from being ready, besides its shards.
func (p Plan) routingTrouble(s *Snapshot) (pending *verdict.Summary, problem error) {
	goal := p.Goal
	if goal.Target == nil || !goal.Routing.Valid() {
		return nil, nil
	}
	keys, routers, fronts := s.keys(p.wanted), rollout.Shard{Complete: true}, s.routerAnswers()
	if goal.Target.Endpoint.Routed {
		routers, fronts = s.routers().Assess(goal.Target, s.Now), s.routers().Answers()
		problem = troubleOf("The routers", routers)
	}
	if hold := goal.RouterHold; hold != nil && hold.Revision != nil {
		if held := s.routers().Assess(hold.Revision, s.Now); held.Problem != nil {
			problem = troubleOf("The routers, which stay as they are until every shard has the current spec", held)
		}
	}
	switch {
	case !keys.AtRest():
		summary, stalled := s.moveTrouble(keys)
		return &summary, cmp.Or(problem, stalled)
	case routers.Replacing:
		pending = new(verdict.Pending(cachev1.ReasonRollingOut, "The routers are being restarted."))
	case !routers.Complete && keys.Replicas > 0:
		pending = new(verdict.Pending(cachev1.ReasonStarting, "Not every router is serving."))
	case goal.Mode == rollout.Follow &&
		(s.isRouted() != (s.Cache.Spec.Router != nil) || s.sharding() != s.shardingInForce()):
		pending = new(verdict.Pending(cachev1.ReasonRollingOut, "The routers are being turned on or off."))
	case s.awaitsRouters() && !fronts.ReachAll(keys.Layout):
		pending = new(verdict.Pending(cachev1.ReasonStarting, "Not every router reaches every shard, on port %d.",
			contract.LinkPort))
	}
	return pending, problem
}

// moveTrouble is for a cache whose keys are not at rest.
func (s *Snapshot) moveTrouble(keys scaling.Observation) (pending verdict.Summary, problem error) {
	d := scaling.Decide(keys, s.Now)
	waitsFor := cmp.Or(d.WaitsFor, "its next step")
	if keys.Layout.Converting() || !keys.OneAddress || keys.ToClient {
		pending = verdict.Pending(cachev1.ReasonConverting,
			"The change to sharding: %s waits for %s.", s.sharding(), waitsFor)
	} else {
		from, to := keys.Layout.To, keys.Replicas
		if keys.Layout.Moving() || from == to {
			from, to = keys.Layout.From, keys.Layout.To
		}
		pending = verdict.Pending(cachev1.ReasonScaling, "Scaling from %d to %d shards waits for %s.", from, to, waitsFor)
	}
	switch stalled := diagnosis.Problemf(cachev1.ReasonMoveStalled, "%s", pending.Message); {
	case d.WaitsFor != "" && rollout.AnyUnheard(s.allPods(), s.Heard):
		problem = verdict.Stall(stalled.Advising(rollout.HowToBeHeard))
	case d.Stalled:
		problem = verdict.Stall(stalled.Advising("Read that pod's log, and delete the pod if it hangs."))
	}
	return pending, problem
}

// setMovedKeys shows the shards that are in a move, and what each taker has got once that is done.
func (p Plan) setMovedKeys(status *cachev1.MemcachedStatus, s *Snapshot) {
	if !s.Layout().Valid() {
		return
	}
	keys := s.keys(p.wanted)
	moving := keys.Layout.Moving() && !keys.Layout.ClientsHash()
	for i := range min(len(status.Shards), len(keys.Shards)) {
		shard, layout, heard := &status.Shards[i], keys.Layout, keys.Shards[i].Holdings
		switch since := metav1.Unix(layout.Since, 0); {
		case moving && shard.State == cachev1.ShardServing && i < layout.Shards():
			shard.State = cachev1.ShardMoving
		case layout.ClientsHash() && keys.ToClient && shard.LastMove != nil && wasEmptied(s.Cache.Status, i):
			// The handover that follows has only what was stored since.
			shard.LastMove.Result, shard.LastMove.Reason = cachev1.MoveEmpty, string(contract.ShardingChanged)
		case moving || heard == nil || heard.Layout.Epoch != layout.Epoch || heard.Taken.Result == "":
		case shard.LastMove == nil || !since.Before(&shard.LastMove.Time):
			shard.LastMove = &cachev1.Move{
				Result: cachev1.MoveResult(heard.Taken.Result), Reason: string(heard.Taken.Reason), Items: heard.Taken.Items,
				Time: since,
			}
		}
	}
}

func wasEmptied(status cachev1.MemcachedStatus, shard int) bool {
	return shard < len(status.Shards) && status.Shards[shard].LastMove != nil &&
		status.Shards[shard].LastMove.Reason == string(contract.ShardingChanged)
}
