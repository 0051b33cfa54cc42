package memcached

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// lookForPodMonitors paces the question whether the kind exists. Watching CRDs would take a cluster role.
const lookForPodMonitors = 10 * time.Second

// podMonitorWatch adds PodMonitors to the manager's cache, and is the source of their events, for as long as
// the cluster has that kind. The manager's own cache must know its kinds from the start.
type podMonitorWatch struct {
	client.Reader // the manager's cache
	cluster       cluster.Cluster
	scope         kube.Scope
	toOwner       handler.EventHandler

	// monitors is nil until the kind is first seen. It then stays, for the reconciles that are under way.
	monitors atomic.Pointer[client.Reader]
	running  atomic.Bool
	stop     context.CancelFunc
}

// newPodMonitorWatch takes the handler of their events.
func newPodMonitorWatch(c cluster.Cluster, scope kube.Scope, toOwner handler.EventHandler) *podMonitorWatch {
	return &podMonitorWatch{Reader: c.GetCache(), cluster: c, scope: scope, toOwner: toOwner}
}

// served reports whether the cluster has the kind.
func (p *podMonitorWatch) served() bool { return p.running.Load() }

// Get reads any kind.
func (p *podMonitorWatch) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	if _, ours := object.(*monitoringv1.PodMonitor); !ours {
		return p.Reader.Get(ctx, key, object, options...)
	}
	if !p.served() {
		return apierrors.NewNotFound(monitoringv1.Resource(monitoringv1.PodMonitorName), key.Name)
	}
	return (*p.monitors.Load()).Get(ctx, key, object, options...)
}

// List reads any kind.
func (p *podMonitorWatch) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, ours := list.(*monitoringv1.PodMonitorList); ours {
		return (*p.monitors.Load()).List(ctx, list, options...)
	}
	return p.Reader.List(ctx, list, options...)
}

func (*podMonitorWatch) String() string { return "PodMonitors, while that kind exists" }

// Start follows the kind's coming and going.
func (p *podMonitorWatch) Start(ctx context.Context, q kube.Queue) error {
	kinds, err := discovery.NewDiscoveryClientForConfigAndClient(p.cluster.GetConfig(), p.cluster.GetHTTPClient())
	if err != nil {
		return err
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := p.follow(ctx, kinds, q); err != nil {
			log.FromContext(ctx).Error(err, "Cannot watch PodMonitors")
		}
	}, lookForPodMonitors)
	return nil
}

func (p *podMonitorWatch) follow(ctx context.Context, kinds discovery.ServerResourcesInterface, q kube.Queue) error {
	group, err := kinds.ServerResourcesForGroupVersion(monitoringv1.SchemeGroupVersion.String())
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	exists := err == nil && slices.ContainsFunc(group.APIResources, func(r metav1.APIResource) bool {
		return r.Name == monitoringv1.PodMonitorName
	})
	switch {
	case exists == p.served():
		return nil
	case exists:
		if err := p.open(ctx, q); err != nil {
			return err
		}
	default:
		p.stop()
	}
	p.running.Store(exists)
	log.FromContext(ctx).Info("The kind PodMonitor has changed", "installed", exists)
	return p.wakeAll(ctx, q)
}

func (p *podMonitorWatch) open(ctx context.Context, q kube.Queue) error {
	monitors, err := cache.New(p.cluster.GetConfig(), cache.Options{
		HTTPClient: p.cluster.GetHTTPClient(), Scheme: p.cluster.GetScheme(), Mapper: p.cluster.GetRESTMapper(),
		DefaultNamespaces: p.scope.CacheNamespaces(), DefaultLabelSelector: resources.Managed.AsSelector(),
		DefaultTransform: kube.Strip,
	})
	if err != nil {
		return err
	}
	kind := resources.PodMonitorKind().Object
	if err := monitors.IndexField(ctx, kind, byOwner, ownerOf); err != nil {
		return err
	}

	ctx, p.stop = context.WithCancel(ctx)
	go func() { _ = monitors.Start(ctx) }() // fails only when started twice
	events := source.Kind(monitors, kind, p.toOwner)
	deadline, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := cmp.Or(events.Start(ctx, q), events.WaitForSync(deadline)); err != nil {
		p.stop()
		return err
	}
	p.monitors.Store(new(client.Reader(monitors)))
	return nil
}

// wakeAll gives each cache a reconcile, in which it may make its PodMonitor or delete it.
func (p *podMonitorWatch) wakeAll(ctx context.Context, q kube.Queue) error {
	caches := kube.UntypedList(kube.MemcachedKind)
	// At start-up, the controller may not have asked for this informer yet.
	if _, err := p.cluster.GetCache().GetInformer(ctx, kube.Untyped(kube.MemcachedKind)); err != nil {
		return err
	}
	if err := p.Reader.List(ctx, caches, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for _, request := range kube.RequestsFor(caches) {
		q.Add(request)
	}
	return nil
}
