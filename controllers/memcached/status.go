package memcached

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// reporter keeps a cache's status.
type reporter struct {
	kube.Clients
	plan     planner
	announce announcer
	recent   *memory
}

// report writes the status, if it has changed. trouble is what kept the reconcile from its goal, if anything.
func (r reporter) report(ctx context.Context, seen *inventory, goal rollout.Goal, trouble error) error {
	shards, err := r.plan.assess(ctx, seen, seen.size(), goal)
	if err != nil {
		return err
	}
	before, after := seen.cache, seen.cache.DeepCopy()
	status, progress := &after.Status, rollout.ProgressOf(shards, goal.Target)
	status.ObservedGeneration, status.Selector = before.Generation, resources.Selector(before).String()
	status.Replicas, status.ReadyReplicas = int32(progress.Existing), int32(progress.Serving)
	moves := setShards(status, seen, shards, goal)
	setMovedKeys(status, seen)
	setAddresses(status, seen, goal, r.plan.defaults.ClusterDomain, trouble)
	setCertificateIncomplete(status, seen)

	pending, problem := routingTrouble(seen, goal)
	summary := summarize(before, shards, goal, errors.Join(trouble, problem))
	if pending != nil && summary.State != cachev1.StateError && trouble == nil &&
		(summary.State == cachev1.StateReady || goal.Mode == rollout.Stop || goal.Routing.Moving()) {
		summary = *pending
	}
	status.ServiceState = summary.State
	verdict.SetSummary(&status.Conditions, summary, before.Generation)
	current := r.upToDate(seen, progress, goal)
	current.Type, current.ObservedGeneration = cachev1.ConditionUpToDate, before.Generation
	meta.SetStatusCondition(&status.Conditions, current)

	r.announce.metrics.Observe(after, goal.Replicas)
	if !equality.Semantic.DeepEqual(before.Status, after.Status) {
		if err := r.PatchStatus(ctx, kube.MemcachedKind, before, after); err != nil {
			return err
		}
		r.announce.status(ctx, before, after)
		r.announce.moves(ctx, after, moves)
		r.announce.unheard(before, after, seen)
		seen.cache = after
	}
	r.recent.DropDepartures(after, seen.recent)
	return nil
}

// setShards returns the moves that are new to the status, by shard.
func setShards(
	status *cachev1.MemcachedStatus, seen *inventory, shards []rollout.Shard, goal rollout.Goal,
) []*contract.Move {
	status.Shards = make([]cachev1.ShardStatus, len(shards))
	moves := make([]*contract.Move, len(shards))
	for i, s := range shards {
		status.Shards[i], moves[i] = rollout.StatusOf(seen.observation(i, goal), s, seen.now)
	}
	return moves
}

// setAddresses keeps the last list of servers while a shard may have no address.
func setAddresses(
	status *cachev1.MemcachedStatus, seen *inventory, goal rollout.Goal, clusterDomain string, trouble error,
) {
	shards := seen.size()
	if goal.Mode == rollout.Stop && !seen.paused() {
		shards = goal.Replicas
	}
	if newest := seen.newest(); !lacksAddress(trouble) && verdict.Retriable(trouble) == nil {
		if status.Servers = nil; newest != nil {
			status.Servers = resources.Servers(seen.cache, shards, newest.Published, clusterDomain)
		}
	}
	status.Binding = nil
	if name := resources.BindingName(seen.cache); seen.ownedSecret(name) != nil {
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
		return verdict.SummaryOf(errPaused)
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

func (r reporter) upToDate(seen *inventory, p rollout.Progress, goal rollout.Goal) metav1.Condition {
	no := func(reason, message string) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
	}
	switch {
	case goal.Mode == rollout.Freeze, seen.paused() && p.Shards != goal.Replicas:
		return no(cachev1.ReasonSpecNotApplied, "The current spec has not been applied.")
	case p.Arrived < p.Shards, goal.Mode == rollout.Stop,
		goal.RoutersRolling && seen.routers().Assess(goal.Target, seen.now).Replacing:
		return no(cachev1.ReasonRollingOut, "Some shards still run an earlier pod.")
	}
	today := r.plan.todaysRevision(seen)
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
