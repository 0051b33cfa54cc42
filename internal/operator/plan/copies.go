package plan

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

func (s *Snapshot) hasBackups() bool { return s.newest().Copies() > 1 }

// WithFailovers is the cache with the records that its shards now need, or nil if it has them. They must be stored
// before anything else is done, and only if the cache has not changed.
func (s *Snapshot) WithFailovers() (next *cachev1.Memcached) {
	for shard := range s.Cache.Status.Shards {
		if record := s.observation(shard, rollout.Goal{}).NextFailover(); record != nil {
			if next == nil {
				next = s.Cache.DeepCopy()
			}
			next.Status.Shards[shard].Failover = record
		}
	}
	return next
}

// Dropped are the pods that the shards' records name as lost.
func (s *Snapshot) Dropped() (pods []types.UID) {
	for _, shard := range s.Cache.Status.Shards {
		for _, uid := range ptr.Deref(shard.Failover, cachev1.Failover{}).Dropped {
			pods = append(pods, types.UID(uid))
		}
	}
	return pods
}

// setDegraded leaves out a shard that is getting its second copy for the first time, and has no trouble with that.
func setDegraded(status *cachev1.MemcachedStatus, cache *cachev1.Memcached, shards []rollout.Shard) {
	last, wasDegraded := cache.Status.Shards, meta.IsStatusConditionTrue(status.Conditions, cachev1.ConditionDegraded)
	var names []string
	for i, shard := range status.Shards {
		hadTwo := i < len(last) && last[i].Backup != nil && last[i].Backup.State == cachev1.BackupInSync
		if shard.Backup != nil && shard.Backup.State != cachev1.BackupInSync &&
			(hadTwo || wasDegraded || shards[i].Problem != nil) {
			names = append(names, shard.Name)
		}
	}
	if len(names) == 0 {
		meta.RemoveStatusCondition(&status.Conditions, cachev1.ConditionDegraded)
		return
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: cachev1.ConditionDegraded, Status: metav1.ConditionTrue, ObservedGeneration: cache.Generation,
		Reason: cachev1.ReasonOneCopy,
		Message: fmt.Sprintf("No backup is in sync for %.500s, so a crash there would empty the shard.",
			strings.Join(names, ", ")),
	})
}
