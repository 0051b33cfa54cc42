package memcached

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/example/memcached-operator/internal/operator/kube"
)

// secretWatches is a source that wakes a cache when a Secret that it names changes. Like the kubelet, it
// watches each by name: an informer would have to list every Secret in the cluster. It sees only metadata,
// and keeps none.
type secretWatches struct {
	secrets metadata.Getter

	mutex   sync.Mutex
	ctx     context.Context
	queue   kube.Queue
	byCache map[client.ObjectKey]followed
}

type followed struct {
	names []string
	stop  context.CancelFunc
}

// newSecretWatches watches none yet.
func newSecretWatches(mgr ctrl.Manager) (*secretWatches, error) {
	objects, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &secretWatches{
		secrets: objects.Resource(corev1.SchemeGroupVersion.WithResource("secrets")),
		byCache: map[client.ObjectKey]followed{},
	}, nil
}

// Start is called before the first reconcile.
func (w *secretWatches) Start(ctx context.Context, q kube.Queue) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.ctx, w.queue = ctx, q
	return nil
}

func (*secretWatches) String() string { return "users' Secrets, by name" }

// follow replaces the Secrets that are watched for a cache.
func (w *secretWatches) follow(cache client.ObjectKey, names ...string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	last, following := w.byCache[cache]
	if slices.Equal(last.names, names) {
		return
	}
	if following {
		last.stop()
		delete(w.byCache, cache)
	}
	if len(names) == 0 {
		return
	}

	ctx, stop := context.WithCancel(w.ctx)
	w.byCache[cache] = followed{names: names, stop: stop}
	for _, name := range names {
		const afterItEnds = 5 * time.Second
		go wait.JitterUntilWithContext(ctx, func(ctx context.Context) { w.watch(ctx, cache, name) }, afterItEnds, 1, true)
	}
}

func (w *secretWatches) watch(ctx context.Context, cache client.ObjectKey, name string) {
	// Any version will do to start from, since each event leads to a fresh read.
	only := metav1.SingleObject(metav1.ObjectMeta{Name: name, ResourceVersion: "0"})
	changes, err := w.secrets.Namespace(cache.Namespace).Watch(ctx, only)
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot watch a Secret", "cache", cache, "secret", name, "error", err)
		return
	}
	defer changes.Stop()
	w.queue.Add(ctrl.Request{NamespacedName: cache}) // a deletion from before the watch began gives no event
	for range changes.ResultChan() {
		w.queue.Add(ctrl.Request{NamespacedName: cache})
	}
}
