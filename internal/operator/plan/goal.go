package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// goal follows the spec, or says in fault why not. Any fault but a refusal to scale freezes the cache.
func (s *Snapshot) goal() (_ rollout.Goal, fault error) {
	if fault = s.fault(); fault == nil {
		target, _ := s.target()
		pause := time.Duration(s.Cache.Spec.Rollout.PauseSeconds) * time.Second
		replicas, refusal := s.refuseScaling()
		return rollout.Goal{Target: target, Replicas: replicas, Pause: pause}, refusal
	}
	goal := rollout.Goal{Target: s.newest(), Mode: rollout.Freeze}
	if goal.Target != nil {
		goal.Replicas = s.size()
	}
	return goal, fault
}

// fault is the first reason why the spec cannot be followed, as far as the snapshot knows.
func (s *Snapshot) fault() error {
	if err := cmp.Or(errors.Join(s.invalid, s.Refusal), s.unusableSecrets); err != nil {
		return err
	}
	return cmp.Or(s.checkSharding(), s.checkLayoutPorts(), s.checkExposure(), s.checkNames(), s.checkSelectors())
}

// checkLayoutPorts spares a cache of an earlier release until its next rollout.
func (s *Snapshot) checkLayoutPorts() error {
	err := resources.ValidateForLayout(s.Cache)
	if err == nil || s.sharding() != cachev1.ShardingServer {
		return nil
	}
	if target, _ := s.target(); !target.Closed {
		return nil
	}
	return invalidSpec(err)
}

func validate(cache *cachev1.Memcached, unreadable error) error {
	_, badAnnotation := isPaused(cache)
	return invalidSpec(errors.Join(unreadable, badAnnotation, resources.Validate(cache)))
}

func invalidSpec(faults error) error {
	if faults == nil {
		return nil
	}
	oneLine := strings.ReplaceAll(faults.Error(), "\n", ". ")
	return verdict.Stall(diagnosis.Problemf(cachev1.ReasonInvalidSpec, "%.8000s", oneLine))
}

// target is the revision of a valid spec.
func (s *Snapshot) target() (target *resources.Revision, untried bool) {
	return rollout.Target(s.today(), s.revisions, func(stored *resources.Revision) bool {
		return rollout.Outgrown(stored, s.observations(), s.routers(), s.Now)
	})
}

// today is what this operator builds from the spec. A stored revision of that name may have older defaults.
func (s *Snapshot) today() *resources.Revision {
	if s.built == nil {
		cache := rollout.WithLastRestart(s.withDistrust(s.specForNow()), s.revisions, s.shardPods())
		s.built = resources.NewRevision(cache, s.Defaults)
	}
	return s.built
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
