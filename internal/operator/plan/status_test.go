package plan

import (
	"errors"
	"fmt"
	"testing"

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
