package memcached

import (
	"context"
	"io"
	"net"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/agents"
	"github.com/example/memcached-operator/internal/operator/plan"
	"github.com/example/memcached-operator/internal/operator/portforward"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func (r *Reconciler) waysToPods(config *rest.Config) (ways agents.Ways) {
	ways.Forward = func(ctx context.Context, pod client.ObjectKey, port int) (io.ReadWriteCloser, error) {
		return portforward.Dial(ctx, config, pod, port)
	}
	if r.InCluster {
		ways.Direct = new(net.Dialer).DialContext
	}
	return ways
}

// hasCaughtUp is false until a new operator has each agent's first answer, or has given it up. Without those, a copy
// under way would pass for a pod that hangs, and a lost pod for a blocked port.
func (r *Reconciler) hasCaughtUp(s *plan.Snapshot, p plan.Plan) bool {
	return r.agents.HasCaughtUp(client.ObjectKeyFromObject(s.Cache), func() bool {
		known := sets.KeySet(s.Heard).Insert(s.Dropped()...)
		return known.IsSuperset(sets.KeySet(p.Asking(s).Questions(false, s.Now)))
	})
}

// ask tells the poller which agents to ask from now on, and ends the pods that would hold up a namespace's deletion.
func (r *Reconciler) ask(ctx context.Context, cache client.ObjectKey, asking plan.Asking) error {
	ending := asking.AnyAbandoned() && r.namespaceIsEnding(ctx, cache.Namespace)
	r.agents.Ask(cache, asking.Keys, asking.Questions(ending, time.Now()))
	if !ending {
		return nil
	}
	for _, pod := range asking.NotWaiting() {
		if err := r.deletePod(ctx, pod, 0); err != nil {
			return err
		}
	}
	return nil
}

// askLastAgents is for a cache that has gone. Its Deployments stay if it was deleted without them.
func (r *Reconciler) askLastAgents(ctx context.Context, cache client.ObjectKey) error {
	byShard, _, err := r.pods.of(ctx, cache)
	if err != nil {
		return err
	}
	r.agents.Forget(cache, len(byShard) > 0)
	var shards [][]*corev1.Pod
	for _, pods := range byShard {
		var deployment appsv1.Deployment
		name := client.ObjectKey{Namespace: cache.Namespace, Name: resources.ShardNameOf(pods[0])}
		err := r.Cached.Get(ctx, name, &deployment)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err != nil || deployment.DeletionTimestamp != nil {
			shards = append(shards, pods)
		}
	}
	return r.ask(ctx, cache, plan.AskingLast(shards, r.agents.Heard(cache)))
}

// namespaceIsEnding asks by a dry run, since an operator for one namespace has no right to read it. Its pods are
// deleted first, while all else still looks as it does in an eviction.
func (r *Reconciler) namespaceIsEnding(ctx context.Context, namespace string) bool {
	probe := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "probe-"}}
	return apierrors.HasStatusCause(r.Client.Create(ctx, probe, client.DryRunAll), corev1.NamespaceTerminatingCause)
}
