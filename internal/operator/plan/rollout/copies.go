package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/plan/failover"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// hasBackups holds from before a shard's first pod with two copies, until after its last.
func (o Observation) hasBackups() bool {
	return o.Revision.Copies() > 1 || slices.ContainsFunc(o.Pods, func(pod *corev1.Pod) bool {
		return resources.HasBackups(pod.Labels) && !diagnosis.Ended(pod) && !o.isFenced(pod)
	})
}

// sides has the shard as each of its Deployments sees it.
func (o Observation) sides() (first, second Observation) {
	isSecond := func(pod *corev1.Pod) bool { return resources.IsSecond(pod.Labels) }
	first, second = o, o
	first.Pods = slices.DeleteFunc(slices.Clone(o.Pods), isSecond)
	second.Deployment = o.Second
	second.Pods = slices.DeleteFunc(slices.Clone(o.Pods), func(pod *corev1.Pod) bool { return !isSecond(pod) })
	return first, second
}

// SecondWaits has a shard replace one pod at a time. An old pod of the first Deployment stays until two others have the
// contents, so it does not hold up a second that has none.
func (o Observation) SecondWaits(next *resources.Revision, now time.Time) bool {
	first, second := o.sides()
	pods := first.running(now)
	isNext := func(pod *corev1.Pod) bool { return next.Matches(pod.Annotations) }
	switch {
	case next == nil:
		return true
	case o.Second != nil && next.Matches(o.Second.Spec.Template.Annotations), o.Deployment == nil,
		o.Second == nil && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !isNext(pod) }):
		return false
	}
	return !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return isNext(pod) && isServing(pod) }) ||
		len(pods) > 1 && slices.ContainsFunc(second.running(now), isServing)
}

// hasItsSecond reports whether the second Deployment is as the revision wants it, or absent.
func (o Observation) hasItsSecond(now time.Time) bool {
	if o.Revision.Copies() == 1 {
		return o.Second == nil
	}
	return o.Second != nil && isAvailable(o.Second, 1) && o.backup(now).State == cachev1.BackupInSync
}

// backup goes by the agents' word. Where none can be asked, a pod is ready once it has been in sync.
func (o Observation) backup(now time.Time) cachev1.Backup {
	pods := o.running(now)
	inSync, isAnyHeard := o.members().InSync()
	backup := cachev1.Backup{State: cachev1.BackupMissing}
	for _, pod := range pods {
		switch heard := o.Heard[pod.UID]; {
		case backup.State == cachev1.BackupInSync && leaving(pod):
		case slices.Contains(inSync, string(pod.UID)),
			!isAnyHeard && isServing(pod) && pod.Name != o.Last.Pod && len(pods) > 1:
			backup = cachev1.Backup{Pod: pod.Name, State: cachev1.BackupInSync}
		case heard.Receiving && backup.State == cachev1.BackupMissing:
			backup = cachev1.Backup{Pod: pod.Name, State: cachev1.BackupCopying}
		}
	}
	return backup
}

func (o Observation) members() failover.Pods {
	pods := failover.Pods{}
	for _, pod := range o.Pods {
		if !diagnosis.Ended(pod) && !o.isFenced(pod) {
			pods[string(pod.UID)] = o.Heard[pod.UID].Membership
		}
	}
	return pods
}

// roster is nil for a shard that has no use for one.
func (o Observation) roster() *contract.Roster {
	if !o.hasBackups() {
		return nil
	}
	return &contract.Roster{Pods: slices.Sorted(maps.Keys(o.members())), Failover: readFailover(o.Last.Failover)}
}

// decideFailover leaves a shard alone that is being removed.
func (o Observation) decideFailover() (next contract.Failover, drop []string) {
	last := readFailover(o.Last.Failover)
	if !o.hasBackups() || o.noSuccessor() {
		return last, nil
	}
	return failover.Decide(last, o.members())
}

// NextFailover is the record that the shard's status should have, or nil if that is the one it has.
func (o Observation) NextFailover() *cachev1.Failover {
	last := readFailover(o.Last.Failover)
	next, _ := o.decideFailover()
	if next.Equal(last) {
		return nil
	}
	record := &cachev1.Failover{Epoch: fmt.Sprintf("%x/%d", next.Epoch.Line, next.Epoch.Number), Dropped: next.Dropped}
	if next.Survivor.UID != "" {
		record.Survivor = fmt.Sprint(next.Survivor.UID, "/", next.Survivor.Run)
	}
	return record
}

// readFailover takes a record that someone has spoilt for none.
func readFailover(stored *cachev1.Failover) (record contract.Failover) {
	if stored == nil {
		return record
	}
	if _, err := fmt.Sscanf(stored.Epoch, "%x/%d", &record.Epoch.Line, &record.Epoch.Number); err != nil {
		return contract.Failover{}
	}
	uid, run, _ := strings.Cut(stored.Survivor, "/")
	record.Survivor.UID, record.Dropped = uid, stored.Dropped
	record.Survivor.Run, _ = strconv.ParseUint(run, 10, 64)
	return record
}

// Unreachable is a router to delete, or nil: one that is cut off, and yet in the Service, while another can serve.
func (r Routers) Unreachable(now time.Time) (cutOff *corev1.Pod) {
	anyServes := false
	for _, pod := range r.running(now) {
		switch heard := r.Heard[pod.UID]; {
		case leaving(pod):
			return nil
		case !diagnosis.IsReady(pod):
		case heard.Err != nil, heard.Router != nil && heard.Router.IsCutOff:
			cutOff = pod
		case heard.Router != nil && heard.Router.IsSteady:
			anyServes = true
		}
	}
	if !anyServes {
		return nil
	}
	return cutOff
}
