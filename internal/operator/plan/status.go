package plan

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// Status is the cache's, once the snapshot has the writes that were made for the plan. trouble is what kept those from
// the goal, if anything. moves are those that are new to the status, by shard.
func (p Plan) Status(s *Snapshot, trouble error) (_ cachev1.MemcachedStatus, moves []*contract.Move) {
	status, goal, generation := s.Cache.Status.DeepCopy(), p.Goal, s.Cache.Generation
	shards, _ := s.assess(s.size(), goal)
	progress := rollout.ProgressOf(shards, goal.Target)
	status.ObservedGeneration, status.Selector = generation, resources.Selector(s.Cache).String()
	status.Replicas, status.ReadyReplicas = int32(progress.Existing), int32(progress.Serving)
	moves = setShards(status, s, shards, goal)
	p.setMovedKeys(status, s)
	setAddresses(status, s, goal, trouble)
	setCertificateIncomplete(status, s)

	pending, problem := p.routingTrouble(s)
	summary := summarize(s.Cache, shards, goal, errors.Join(trouble, problem))
	if pending != nil && summary.State != cachev1.StateError && trouble == nil &&
		(summary.State == cachev1.StateReady || goal.Mode == rollout.Stop || goal.Routing.Moving()) {
		summary = *pending
	}
	status.ServiceState = summary.State
	verdict.SetSummary(&status.Conditions, summary, generation)
	current := upToDate(s, progress, goal)
	current.Type, current.ObservedGeneration = cachev1.ConditionUpToDate, generation
	meta.SetStatusCondition(&status.Conditions, current)
	return *status, moves
}

// setShards returns the moves that are new to the status, by shard.
func setShards(
	status *cachev1.MemcachedStatus, s *Snapshot, shards []rollout.Shard, goal rollout.Goal,
) []*contract.Move {
	status.Shards = make([]cachev1.ShardStatus, len(shards))
	moves := make([]*contract.Move, len(shards))
	for i, shard := range shards {
		status.Shards[i], moves[i] = rollout.StatusOf(s.observation(i, goal), shard, s.Now)
	}
	return moves
}

// setAddresses keeps the last list of servers while a shard may have no address.
func setAddresses(status *cachev1.MemcachedStatus, s *Snapshot, goal rollout.Goal, trouble error) {
	shards := s.size()
	if goal.Mode == rollout.Stop && !s.Paused() {
		shards = goal.Replicas
	}
	if newest := s.newest(); !LacksAddress(trouble) && verdict.Retriable(trouble) == nil {
		if status.Servers = nil; newest != nil {
			status.Servers = resources.Servers(s.Cache, shards, newest.Published, s.Defaults.ClusterDomain)
		}
	}
	status.Binding = nil
	if name := resources.BindingName(s.Cache); s.ownedSecret(name) != nil {
		status.Binding = &corev1.LocalObjectReference{Name: name}
	}
}

// troubleOf is nil without a Problem.
func troubleOf(name string, s rollout.Shard) error {
	if s.Problem == nil {
		return nil
	}
	problem := diagnosis.Problemf(s.Problem.Reason, "%s: %s", name, s.Problem.Message)
	if s.AwaitsNode {
		return &verdict.WaitingError{Reason: problem.Reason, Message: problem.Message}
	}
	return verdict.Stall(problem)
}

func summarize(cache *cachev1.Memcached, shards []rollout.Shard, goal rollout.Goal, trouble error) verdict.Summary {
	paused, _ := isPaused(cache)
	for i, s := range shards {
		trouble = errors.Join(trouble, troubleOf("Shard "+resources.ShardName(cache, i), s))
	}
	switch p := rollout.ProgressOf(shards, goal.Target); {
	case trouble != nil:
		return verdict.SummaryOf(trouble)
	case paused && p.Arrived < p.Shards:
		return verdict.SummaryOf(ErrPaused)
	case p.Arrived < p.Shards:
		return verdict.Pending(cachev1.ReasonRollingOut, "%d of %d shards have been restarted.", p.Arrived, p.Shards)
	case p.Shards != goal.Replicas || p.Serving < p.Shards:
		return verdict.Pending(cachev1.ReasonStarting, "%d of %d shards are serving.", p.Serving, goal.Replicas)
	case p.Complete < p.Shards:
		return verdict.Pending(cachev1.ReasonStarting, "Every shard is serving, but one's Deployment is still changing pods.")
	case paused:
		return verdict.Ready(cachev1.ReasonPaused, "Every shard serves the current spec. "+rollout.HowToResume)
	case p.Shards == 0:
		return verdict.Ready(cachev1.ReasonServing, "The cache is scaled to zero.")
	}
	return verdict.Ready(cachev1.ReasonServing, "Every shard serves the current spec.")
}

func upToDate(s *Snapshot, p rollout.Progress, goal rollout.Goal) metav1.Condition {
	no := func(reason, message string) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
	}
	switch {
	case goal.Mode == rollout.Freeze, s.Paused() && p.Shards != goal.Replicas:
		return no(cachev1.ReasonSpecNotApplied, "The current spec has not been applied.")
	case p.Arrived < p.Shards, goal.Mode == rollout.Stop,
		goal.RoutersRolling && s.routers().Assess(goal.Target, s.Now).Replacing:
		return no(cachev1.ReasonRollingOut, "Some shards still run an earlier pod.")
	}
	today := s.today()
	if goal.Target.Matches(today.Template.Annotations) {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: cachev1.ReasonCurrent}
	}
	news := "This version of the operator builds a newer pod than the shards run."
	if goal.Target.Image() != today.Image() {
		news = fmt.Sprintf("The shards run %s, and the default image is now %s.", goal.Target.Image(), today.Image())
	}
	return no(cachev1.ReasonRestartNeeded, fmt.Sprintf(
		"%s To restart them, one at a time, set the annotation %s to a new value.", news, cachev1.RestartedAtAnnotation))
}
