package resources

import (
	"cmp"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

// RouterContainer is the name of a router pod's one container.
const RouterContainer = "router"

var layoutLabel = labels.Set{"cache.example.com/routed": "true"}

// HasLayout reports whether a shard's pod with these labels follows one.
func HasLayout(podLabels map[string]string) bool {
	return layoutLabel.AsSelector().Matches(labels.Set(podLabels))
}

// RouterName is that of the routers' Deployment.
func RouterName(cache *cachev1.Memcached) string { return cache.Name + "-router" }

// LayoutName is that of the ConfigMap from which routers and shards read the layout.
func LayoutName(cache *cachev1.Memcached) string { return cache.Name + "-layout" }

// RouterSelector matches a cache's routers, which no selector of its shards does.
func RouterSelector(cache *cachev1.Memcached) labels.Set {
	return labels.Set{cachev1.RouterLabel: cache.Name}
}

// shard has the settings for a shard's pod. Behind routers it needs no room for their many connections, and is
// otherwise the same, so that turning them on or off restarts no shard of a usual cache.
func (s settings) shard() settings {
	if s.Router != nil {
		s.MaxConnections = min(s.MaxConnections, defaultConnections)
	}
	return s
}

func (s settings) routerMemory() sizing.Memory {
	return sizing.Router(s.MaxConnections, s.TLS != nil, s.MaxItemBytes)
}

// routerTemplate takes the placement and identity of the shards' pods. Their anti-affinity and patch are about shards.
func routerTemplate(cache *cachev1.Memcached, s settings, defaults Defaults) *corev1.PodTemplateSpec {
	template := basePod(cache, s, defaults)
	pod := &template.Spec
	delete(template.Labels, cachev1.NameLabel)
	if template.Labels[nameLabel] == Memcached[nameLabel] {
		template.Labels[nameLabel] += "-router"
	}
	template.Labels = labels.Merge(template.Labels, RouterSelector(cache))
	pod.Subdomain = ""
	pod.Affinity.PodAntiAffinity = preferApart(metav1.LabelSelector{MatchLabels: RouterSelector(cache)})

	router, options := newAgent(contract.Router, pod, s, defaults)
	reachPeers(cache, pod, &router, &options, defaults)
	serveClients(s, &router, &options)
	options.Peers.Cache, options.Clients.MaxItemBytes = cache.Name, int(s.MaxItemBytes)
	options.Peers.LayoutFile = joinRouting(cache, pod, &router)
	router.Name, router.Args = RouterContainer, options.Args()
	_, limited := s.Router.Resources.Limits[corev1.ResourceCPU]
	giveMemory(&router, s.routerMemory(), limited, s.Router.Resources)
	pod.Containers = []corev1.Container{router}
	pod.TerminationGracePeriodSeconds = new(int64((options.Peers.Linger + contract.GraceAfterLinger).Seconds()))
	finishPod(&template, RouterSelector(cache))
	return &template
}

// joinRouting is for a router, or the agent of a shard with a layout. It returns the file that has the layout.
func joinRouting(cache *cachev1.Memcached, pod *corev1.PodSpec, agent *corev1.Container) string {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: LayoutName(cache)}}
	return path.Join(mount(pod, agent, "layout", corev1.VolumeSource{ConfigMap: source}), contract.LayoutKey)
}

func layoutConfigMap(cache *cachev1.Memcached, layout contract.Layout) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: objectMeta(cache, LayoutName(cache)), Data: map[string]string{contract.LayoutKey: string(encode(layout))},
	}
}

// RouterHold is what the routers run while they cannot have the target.
type RouterHold struct {
	// Revision is nil if its record is lost. Their Deployment then stays as it is.
	Revision *Revision
}

func routerObjects(cache *cachev1.Memcached, desired Desired) []client.Object {
	objects := []client.Object{disruptionBudget(objectMeta(cache, RouterName(cache)), RouterSelector(cache), 0)}
	revision := desired.Target
	if desired.RouterHold != nil {
		revision = desired.RouterHold.Revision
	}
	if revision != nil && revision.Router != nil {
		objects = append(objects, routerDeployment(cache, revision, desired.Routers))
	}
	return objects
}

func routerDeployment(cache *cachev1.Memcached, revision *Revision, present int32) *appsv1.Deployment {
	const usual = 2
	// Unless the spec has a number, the Deployment keeps what it has, so that an autoscaler can own that.
	replicas := cmp.Or(cmp.Or(cache.Spec.Router, &cachev1.Router{}).Replicas, present, usual)
	return deployment(objectMeta(cache, RouterName(cache)), revision, replicas, RouterSelector(cache),
		*revision.Router.DeepCopy())
}
