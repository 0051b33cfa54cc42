package memcached

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// planner gathers what rollout.Plan decides on. Its only writes are dry runs.
type planner struct {
	find     finder
	applier  *kube.Applier
	defaults resources.Defaults
}

// goal follows the spec, or freezes the cache and says in specErr why.
func (p planner) goal(ctx context.Context, seen *inventory, unreadable error) (goal rollout.Goal, specErr, err error) {
	if goal, specErr = p.followSpec(ctx, seen, unreadable); specErr != nil {
		if goal, err = p.freeze(ctx, seen); err != nil {
			return goal, specErr, err
		}
	}
	goal, err = p.planKeys(ctx, seen, goal)
	return goal, specErr, err
}

// followSpec returns the goal that the spec asks for, or why that cannot be followed.
func (p planner) followSpec(ctx context.Context, seen *inventory, unreadable error) (rollout.Goal, error) {
	cache := seen.cache
	paused, badAnnotation := isPaused(cache)
	if faults := errors.Join(unreadable, badAnnotation, resources.Validate(cache)); faults != nil {
		oneLine := strings.ReplaceAll(faults.Error(), "\n", ". ")
		return rollout.Goal{}, verdict.Stall(diagnosis.Problemf(cachev1.ReasonInvalidSpec, "%.8000s", oneLine))
	}

	today, replicas := p.todaysRevision(seen), resources.Replicas(cache)
	if err := p.find.checkSecrets(ctx, seen, today.Endpoint); err != nil {
		return rollout.Goal{}, err
	}
	known := len(seen.revisions)
	foreign, err := p.find.lookUpAll(ctx, seen, replicas, today)
	if err := cmp.Or(err, nameConflict(cache, foreign)); err != nil {
		return rollout.Goal{}, err
	}
	if len(seen.revisions) > known {
		today = p.todaysRevision(seen) // an adopted revision may tell of a restart
	}
	if err := p.find.checkSelectors(ctx, seen, today); err != nil {
		return rollout.Goal{}, err
	}

	target, untried := seen.target(today)
	if untried && target.Name != today.Name {
		foreign, err := p.find.lookUpAll(ctx, seen, replicas, target)
		if err := cmp.Or(err, nameConflict(cache, foreign)); err != nil {
			return rollout.Goal{}, err
		}
		target, untried = seen.target(today)
	}
	if untried && !paused && replicas > 0 {
		err = p.tryOut(ctx, seen, target)
	}
	pause := time.Duration(cache.Spec.Rollout.PauseSeconds) * time.Second
	return rollout.Goal{Target: target, Replicas: replicas, Pause: pause}, err
}

func (inv *inventory) target(today *resources.Revision) (target *resources.Revision, untried bool) {
	return rollout.Target(today, inv.revisions, func(stored *resources.Revision) bool {
		return rollout.Outgrown(stored, inv.observations(), inv.routers(), inv.now)
	})
}

// todaysRevision is what this operator builds from the spec. A stored one of that name may have older defaults.
func (p planner) todaysRevision(seen *inventory) *resources.Revision {
	return resources.NewRevision(rollout.WithLastRestart(seen.cache, seen.revisions, seen.allPods()), p.defaults)
}

// tryOut is a dry run of a new revision. A shard on record for one that the API server refuses could no
// longer be repaired.
func (p planner) tryOut(ctx context.Context, seen *inventory, revision *resources.Revision) error {
	desired := resources.Deployment(seen.cache, 0, revision)
	change, err := p.applier.Compare(desired, seen.owned[resources.KeyOf(desired)])
	if change != nil {
		_, err = p.applier.Try(ctx, change)
	}
	// A duplicate is left over from a repair, and a real apply clears it.
	if err == nil || apierrors.HasStatusCause(err, metav1.CauseTypeFieldValueDuplicate) {
		return nil
	}
	return kube.WriteError(resources.KeyOf(desired), err)
}

// freeze returns the goal of keeping the cache as it is.
func (p planner) freeze(ctx context.Context, seen *inventory) (rollout.Goal, error) {
	goal := rollout.Goal{Target: seen.newest(), Mode: rollout.Freeze}
	if goal.Target == nil {
		return goal, nil
	}
	goal.Replicas = seen.size()
	foreign, err := p.find.lookUpAll(ctx, seen, goal.Replicas, goal.Target)
	for _, object := range foreign {
		seen.taken = append(seen.taken, resources.KeyOf(object))
	}
	return goal, err
}

// isPaused errs on the side of leaving the cache alone.
func isPaused(cache *cachev1.Memcached) (bool, error) {
	value, ok := cache.Annotations[cachev1.PausedAnnotation]
	if !ok {
		return false, nil
	}
	paused, err := strconv.ParseBool(value)
	if err != nil {
		return true, fmt.Errorf(`annotation %s is %.40q; write "true" or "false"`, cachev1.PausedAnnotation, value)
	}
	return paused, nil
}

// paused forbids any write but the status.
func (inv *inventory) paused() bool {
	paused, _ := isPaused(inv.cache)
	return paused
}
