package plan

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func routedCache(namespace string, uid types.UID) *cachev1.Memcached {
	return &cachev1.Memcached{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "pages", UID: uid},
		Spec: cachev1.MemcachedSpec{
			Rollout: cachev1.Rollout{Strategy: cachev1.RolloutHandover}, Router: &cachev1.Router{},
		},
	}
}

// backUp returns a cache's objects and pods, as informers hold them after a restore into a namespace. With old, they
// are a released operator's.
func backUp(cache *cachev1.Memcached, old bool, into string) (objects []client.Object, pods []*corev1.Pod) {
	revision, domain := resources.NewRevision(cache, resources.Defaults{}), "--handover-domain="+cache.Namespace+".svc"
	objects = resources.Build(cache, resources.Desired{Target: revision, Shards: []*resources.Revision{revision}})
	for _, object := range objects {
		object.SetNamespace(into)
		switch object := object.(type) {
		case *appsv1.Deployment:
			if old {
				object.Spec.Template.Spec.Containers[0].Args[0] = domain
			}
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: into}, Spec: *object.Spec.Template.Spec.DeepCopy()}
			_, _ = kube.Strip(pod)
			pods = append(pods, pod)
		case *appsv1.ControllerRevision:
			if old {
				object.Data.Raw = bytes.Replace(object.Data.Raw, []byte(`["shard"`), []byte(`["`+domain+`"`), 1)
			}
		case *corev1.Secret:
			if old {
				delete(object.Data, resources.MadeForKey)
			}
		}
	}
	return objects, pods
}

func TestWhatIsPurgedAfterARestore(t *testing.T) {
	const (
		workloads = "Deployment Deployment Pod Pod"
		all       = workloads + " ConfigMap ControllerRevision Secret"
		allOfOld  = workloads + " ConfigMap Secret ControllerRevision"
	)
	original, again, copied := routedCache("shop", "1"), routedCache("shop", "2"), routedCache("staging", "2")
	for name, c := range map[string]struct {
		cache      *cachev1.Memcached
		old        bool
		only, want string
	}{
		"a live cache":                         {cache: original},
		"a released one, after an upgrade":     {cache: original, old: true},
		"its key, with all else deleted":       {cache: original, old: true, only: "Secret"},
		"a restore in place":                   {cache: again},
		"a released cache, restored in place":  {cache: again, old: true},
		"a copy":                               {cache: copied, want: all},
		"a copy of a released cache":           {cache: copied, old: true, want: allOfOld},
		"one that a released operator adopted": {cache: routedCache("staging", "1"), old: true, want: allOfOld},
		"only its key so far":                  {cache: copied, old: true, only: "Secret", want: "Secret"},
		"only its records so far": {
			cache: copied, old: true, only: "ControllerRevision ConfigMap", want: "ConfigMap ControllerRevision",
		},
		"only its pods so far":            {cache: copied, old: true, only: "Pod", want: "Pod Pod"},
		"all but its Memcached":           {old: true, want: workloads},
		"today's pods, which are no harm": {},
	} {
		t.Run(name, func(t *testing.T) {
			into := "staging"
			if c.cache != nil {
				into = c.cache.Namespace
			}
			objects, pods := backUp(original, c.old, into)
			left := func(kind string) bool { return c.only != "" && !strings.Contains(c.only, kind) }
			objects = slices.DeleteFunc(objects, func(o client.Object) bool { return left(resources.KeyOf(o).Kind) })
			pods = slices.DeleteFunc(pods, func(*corev1.Pod) bool { return left("Pod") })

			purge := PurgeOf(c.cache, objects, pods)
			kinds := slices.Concat(kindsOf(purge.Deployments), kindsOf(purge.Pods), kindsOf(purge.Records))
			NewWithT(t).Expect(strings.Join(kinds, " ")).To(Equal(c.want))
		})
	}
}

func TestWhatIsRestoredLateCostsARunningCopyNothing(t *testing.T) {
	g, copied := NewWithT(t), routedCache("staging", "2")
	own, pods := backUp(copied, false, "staging")
	late, latePods := backUp(routedCache("shop", "1"), true, "staging")
	purge := PurgeOf(copied, append(own, late[0]), append(pods, latePods...))
	g.Expect(purge).To(Equal(Purge{Pods: latePods, Records: late[:1]}))
}

func TestAKeyFromElsewhereCostsARunningCacheOnlyThatKey(t *testing.T) {
	routed, bare := routedCache("staging", "2"), routedCache("staging", "2")
	bare.Spec = cachev1.MemcachedSpec{}
	isKey := func(o client.Object) bool { return o.GetName() == "pages-handover" }
	for name, c := range map[string]struct {
		cache, from *cachev1.Memcached
		old         bool
	}{
		"bare memcached, which has none":         {bare, routedCache("shop", "1"), false},
		"the same, with a released one":          {bare, routedCache("shop", "1"), true},
		"another cache's, written over its own":  {routed, routedCache("shop", "1"), false},
		"its own, from an earlier release's day": {routed, routedCache("staging", "1"), true},
	} {
		t.Run(name, func(t *testing.T) {
			own, pods := backUp(c.cache, false, "staging")
			others, _ := backUp(c.from, c.old, "staging")
			key := others[slices.IndexFunc(others, isKey)]
			NewWithT(t).Expect(PurgeOf(c.cache, append(slices.DeleteFunc(own, isKey), key), pods)).
				To(Equal(Purge{Records: []client.Object{key}}))
		})
	}
}

func kindsOf[T client.Object](objects []T) (kinds []string) {
	for _, object := range objects {
		kinds = append(kinds, resources.KeyOf(object).Kind)
	}
	return kinds
}
