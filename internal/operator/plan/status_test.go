package plan

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

func TestSummary(t *testing.T) {
	target := &resources.Revision{Name: "T"}
	var (
		done     = rollout.Shard{Revision: target, Serving: true, Complete: true}
		outdated = rollout.Shard{Revision: &resources.Revision{Name: "A"}, Serving: true, Complete: true}
		starting = rollout.Shard{Revision: target}
		rolling  = rollout.Shard{Revision: target, Serving: true, Replacing: true}
		broken   = rollout.Shard{Revision: target, Problem: &diagnosis.Problem{Reason: "CrashLoop", Message: "Broken."}}
	)
	invalid := verdict.Stall(&diagnosis.Problem{Reason: "InvalidSpec", Message: "Fix it."})
	type shards = []rollout.Shard
	for _, c := range []struct {
		shards  shards
		paused  bool
		trouble error
		want    string
	}{
		{shards: shards{done, done}, want: "READY Serving Every shard"},
		{want: "READY Serving The cache is scaled to zero"},
		{shards: shards{done, starting}, want: "PENDING Starting 1 of 2"},
		{shards: shards{done, rolling, outdated}, want: "PENDING RollingOut 1 of 3"},
		{shards: shards{done, broken, outdated}, want: "ERROR CrashLoop Shard pages-1: Broken."},
		{shards: shards{broken}, trouble: invalid, want: "ERROR InvalidSpec Fix it."},
		{shards: shards{broken}, trouble: errors.New("timeout"), want: "ERROR CrashLoop"},
		{shards: shards{done}, trouble: errors.New("timeout"), want: "PENDING Retrying"},
		{shards: shards{done}, paused: true, want: "READY Paused"},
		{shards: shards{done}, paused: true, trouble: ErrPaused, want: "PENDING Paused"},
		{shards: shards{outdated}, paused: true, want: "PENDING Paused"},
	} {
		cache := &cachev1.Memcached{}
		cache.Name, cache.Annotations = "pages", map[string]string{cachev1.PausedAnnotation: fmt.Sprint(c.paused)}
		got := summarize(cache, c.shards, rollout.Goal{Target: target, Replicas: len(c.shards)}, c.trouble)
		NewWithT(t).Expect(string(got.State)+" "+got.Reason+" "+got.Message).To(HavePrefix(c.want), "%+v", c)
	}
}

func TestOnlyANewCachesProgressCanWait(t *testing.T) {
	starting := func(serving int32, pod string) (status cachev1.MemcachedStatus) {
		status.ReadyReplicas, status.Shards = serving, []cachev1.ShardStatus{{Pod: pod}, {}}
		verdict.SetSummary(&status.Conditions, verdict.Pending(cachev1.ReasonStarting, "%d of 2", serving), 1)
		return status
	}
	first := starting(0, "")
	began := first.Conditions[0].LastTransitionTime.Time
	then := func(change func(*cachev1.MemcachedStatus)) cachev1.MemcachedStatus {
		next := first.DeepCopy()
		next.ReadyReplicas, next.Shards[0].Pod, next.Conditions[0].Message = 1, "pages-0-a", "1 of 2"
		change(next)
		return *next
	}
	progress := then(func(*cachev1.MemcachedStatus) {})
	g := NewWithT(t)

	g.Expect(CanWait(first, progress, began.Add(4*time.Second))).To(BeNumerically("~", 6*time.Second, time.Second))
	g.Expect(CanWait(first, progress, began.Add(time.Minute))).To(BeZero(), "a slow start")
	g.Expect(CanWait(progress, first, began)).To(BeZero(), "a shard that has served")
	for name, change := range map[string]func(*cachev1.MemcachedStatus){
		"ready":   func(s *cachev1.MemcachedStatus) { verdict.SetSummary(&s.Conditions, verdict.Ready("Serving", ""), 1) },
		"spec":    func(s *cachev1.MemcachedStatus) { s.ObservedGeneration++ },
		"address": func(s *cachev1.MemcachedStatus) { s.Servers = []string{"pages:11211"} },
	} {
		g.Expect(CanWait(first, then(change), began)).To(BeZero(), name)
	}
}
