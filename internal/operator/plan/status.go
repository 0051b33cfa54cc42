package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	setAddresses(status, s, trouble)
	setCertificateIncomplete(status, s)
	setAgentsUnheard(status, s)
	setDegraded(status, s.Cache, shards)

	pending, problem := p.routingTrouble(s)
	summary := summarize(s.Cache, shards, goal, errors.Join(trouble, problem))
	if pending != nil && summary.State != cachev1.StateError && trouble == nil &&
		(summary.State == cachev1.StateReady || goal.Routing.Moving() && !goal.Routing.ClientsHash()) {
		summary = *pending
	}
	if newest := s.newest(); summary.State == cachev1.StateReady && newest != nil && newest.Published.FirstShard {
		summary.Message += fmt.Sprintf(" The address is %s, since the name %s was taken, or not in the certificate.",
			resources.ShardName(s.Cache, 0), s.Cache.Name)
	}
	status.ServiceState = summary.State
	verdict.SetSummary(&status.Conditions, summary, generation)
	current := upToDate(s, progress, goal)
	current.Type, current.ObservedGeneration = cachev1.ConditionUpToDate, generation
	meta.SetStatusCondition(&status.Conditions, current)
	return *status, moves
}

// quietStart is how long a new cache's status does not count its shards as they come up.
const quietStart = 10 * time.Second

// CanWait says for how long a status need not be written. Most caches are ready by then, and have spared the API server
// a write for each step of each pod.
func CanWait(last, next cachev1.MemcachedStatus, now time.Time) time.Duration {
	starting := verdict.ConditionOf(last.Conditions, cachev1.ConditionReconciling)
	if starting.Reason != cachev1.ReasonStarting ||
		slices.ContainsFunc(last.Shards, func(s cachev1.ShardStatus) bool { return s.Pod != "" }) ||
		!equality.Semantic.DeepEqual(withoutProgress(last), withoutProgress(next)) {
		return 0
	}
	return max(starting.LastTransitionTime.Add(quietStart).Sub(now), 0)
}

func withoutProgress(status cachev1.MemcachedStatus) cachev1.MemcachedStatus {
	status.ReadyReplicas, status.Shards, status.Conditions = 0, nil, slices.Clone(status.Conditions)
	for i := range status.Conditions {
		status.Conditions[i].Message = ""
	}
	return status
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
func setAddresses(status *cachev1.MemcachedStatus, s *Snapshot, trouble error) {
	if newest := s.newest(); !LacksAddress(trouble) && verdict.Retriable(trouble) == nil {
		status.Servers = nil
		if newest != nil {
			status.Servers = resources.Servers(s.Cache, s.size(), newest.Published, s.Defaults.ClusterDomain)
			status.Sharding = newest.Published.Sharding()
		}
	}
	status.Binding = nil
	if name := resources.BindingName(s.Cache); s.ownedSecret(name) != nil {
		status.Binding = &corev1.LocalObjectReference{Name: name}
	}
}

// setAgentsUnheard leaves the condition as it is while no agent is asked, as at rest.
func setAgentsUnheard(status *cachev1.MemcachedStatus, s *Snapshot) {
	var unheard *corev1.Pod
	anyHeard := false
	for _, pod := range s.servingPods() {
		switch heard, asked := s.Heard[pod.UID]; {
		case asked && heard.Err == nil:
			anyHeard = true
		case asked && diagnosis.IsReady(pod):
			unheard = pod
		}
	}
	if unheard == nil && anyHeard {
		meta.RemoveStatusCondition(&status.Conditions, cachev1.ConditionAgentsUnheard)
	}
	if unheard != nil && !meta.IsStatusConditionTrue(status.Conditions, cachev1.ConditionAgentsUnheard) {
		problem := diagnosis.Problemf(cachev1.ReasonUnreachable, "The operator cannot ask every agent, so it cannot "+
			"scale the cache, change its sharding, fence a lost pod or carry out StartEmpty. %s", rollout.HowToBeHeard).
			Quoting("The last attempt", s.Heard[unheard.UID].Err.Error())
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: cachev1.ConditionAgentsUnheard, Status: metav1.ConditionTrue, ObservedGeneration: s.Cache.Generation,
			Reason: problem.Reason, Message: problem.Message,
		})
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
		return verdict.Pending(cachev1.ReasonStarting, "Every shard is serving, but one is still changing pods.")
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
	case p.Arrived < p.Shards, s.sharding() != s.shardingInForce(),
		goal.RoutersRolling && s.routers().Assess(goal.Target, s.Now).Replacing:
		return no(cachev1.ReasonRollingOut, "Some shards still run an earlier pod.")
	}
	news := s.newDefaults(goal.Target)
	if len(news) == 0 {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: cachev1.ReasonCurrent}
	}
	return no(cachev1.ReasonRestartNeeded, fmt.Sprintf(
		"%s To restart the shards, one at a time, set the annotation %s to a new value.",
		strings.Join(news, " "), cachev1.RestartedAtAnnotation))
}

// newDefaults says what the cache's next rollout will change, whatever that is for.
func (s *Snapshot) newDefaults(running *resources.Revision) (news []string) {
	switch today := s.today(); {
	case running.Image() != today.Image():
		news = append(news,
			fmt.Sprintf("The shards run %s, and the default image is now %s.", running.Image(), today.Image()))
	case !running.Matches(today.Template.Annotations):
		news = append(news, "This version of the operator builds a newer pod than the shards run.")
	}
	switch {
	case running.Closed || s.Cache.Spec.Access != nil || running.Endpoint.IsGuarded():
	case s.isOpenToTheWorld():
		news = append(news, fmt.Sprintf("The next rollout needs spec.access or a login, since the cache is a %s.",
			s.Cache.Spec.Service.Type))
	default:
		news = append(news,
			"After the next rollout only the cache's own namespace can connect, unless spec.access says more.")
	}
	return news
}
