package plugin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/plugin/purge"
)

type purged struct {
	Prefix  string `json:"prefix"`
	Deleted int    `json:"deleted"`
}

func (o *options) flushPrefix(ctx context.Context, c *cache, prefix string) error {
	deleted, err := purge.Run(ctx, func(ctx context.Context) (purge.Placement, error) {
		now, err := o.openCache(ctx, c.cluster, c.Name)
		if err != nil {
			return purge.Placement{}, err
		}
		return now.placement(ctx, []byte(prefix))
	})
	if err != nil {
		return fmt.Errorf("%w. %d keys were deleted, and others may be left", err, deleted)
	}
	return o.print(purged{inert(prefix), deleted})
}

func (c *cache) placement(ctx context.Context, prefix []byte) (purge.Placement, error) {
	pods, err := c.pods(ctx, labels.Set{cachev1.NameLabel: c.Name})
	if err != nil {
		return purge.Placement{}, err
	}
	status := c.Status
	p := purge.Placement{
		Version: fmt.Sprint(c.Generation, status.ServiceState, status.Sharding),
		AtRest:  status.ServiceState == cachev1.StateReady && status.ObservedGeneration == c.Generation,
	}
	members := map[string]bool{}
	for _, shard := range status.Shards {
		members[shard.Pod] = true
		if shard.Backup != nil && shard.Backup.State == cachev1.BackupInSync {
			members[shard.Backup.Pod] = true
		}
		p.Version += shard.Pod
	}
	for _, pod := range pods {
		// A pod's status lags a restart, so a member is asked even if that shows no memcached.
		if pod.Status.Phase != corev1.PodRunning || !members[pod.Name] && !mayYetServe(&pod) {
			continue
		}
		p.AtRest = p.AtRest && members[pod.Name]
		for _, container := range containerStatuses(&pod) {
			p.Version += fmt.Sprint(pod.UID, container.RestartCount)
		}
		target, err := c.purgeTarget(pod, prefix)
		if err != nil {
			return p, err
		}
		p.Pods = append(p.Pods, target)
	}
	return p, nil
}

// mayYetServe holds for a pod whose memcached runs, unless it is deleted and not ready, and so has been given up.
func mayYetServe(pod *corev1.Pod) bool {
	isRunningServer := func(c corev1.ContainerStatus) bool {
		return c.Name == resources.ServerContainer && c.State.Running != nil
	}
	return slices.ContainsFunc(containerStatuses(pod), isRunningServer) &&
		(pod.DeletionTimestamp == nil || diagnosis.IsReady(pod))
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func (c *cache) purgeTarget(pod corev1.Pod, prefix []byte) (purge.Pod, error) {
	front := c.serverOf(pod)
	own, err := c.inText(front)
	if isBare(&pod) {
		list := func(ctx context.Context, visit func(memcache.Entry) bool) error {
			return own.ListPrefix(ctx, prefix, visit)
		}
		return purge.Pod{Name: pod.Name, List: list, Connect: own.Open}, err
	}
	// A pod that has yet to serve has no way to its keys' owner.
	if shard, _ := strconv.Atoi(pod.Labels[cachev1.ShardLabel]); len(c.servers) > 0 && !diagnosis.IsReady(&pod) {
		front = c.servers[min(shard, len(c.servers)-1)]
	}
	deleter, _ := c.inText(front)
	deleter.Login.Binary = true // which can name every key
	list := func(ctx context.Context, visit func(memcache.Entry) bool) error {
		return own.ListPod(ctx, prefix, visit)
	}
	return purge.Pod{Name: pod.Name, List: list, Connect: deleter.Open}, cmp.Or(err, needsAgents([]corev1.Pod{pod}))
}

func (p purged) writeText(w io.Writer) {
	_, _ = fmt.Fprintf(w, "Deleted %d keys that begin with \"%s\".\n", p.Deleted, p.Prefix)
}
