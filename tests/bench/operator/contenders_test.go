//go:build bench

package operator_test

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// contender is one way to get caches.
type contender struct {
	name string
	// start is nil if there is no operator.
	start func(*Cluster) manager
	// ask makes one cache, or asks for it.
	ask   func(*Cluster, client.ObjectKey) error
	ready gauge
}

// gauge tells how far a trial has come from the objects of one kind.
type gauge struct {
	kind client.ObjectList
	// shards is how many an object stands for, as it is now.
	shards func(client.Object) int
}

var (
	readyCaches = gauge{&cachev1.MemcachedList{}, func(object client.Object) int {
		if object.(*cachev1.Memcached).Status.ServiceState == cachev1.StateReady {
			return shards
		}
		return 0
	}}
	readyPods = gauge{&appsv1.DeploymentList{}, func(object client.Object) int {
		return int(object.(*appsv1.Deployment).Status.ReadyReplicas)
	}}
	// The binding is the last of a cache's objects to be written.
	bindings = gauge{&corev1.SecretList{}, func(object client.Object) int {
		if strings.HasSuffix(object.GetName(), "-binding") {
			return shards
		}
		return 0
	}}
)

var ours = contender{
	name: "this operator", ready: readyCaches,
	start: func(cluster *Cluster) manager { return startOperator(cluster) },
	ask:   func(cluster *Cluster, name client.ObjectKey) error { return cluster.Create(ctx, newCache(name)) },
}

// bare creates the Memcached and the objects that the operator would. It reads nothing and writes no status.
var bare = contender{
	name: "bare client", ready: readyPods,
	ask: func(cluster *Cluster, name client.ObjectKey) error {
		cache := newCache(name)
		if err := cluster.Create(ctx, cache); err != nil {
			return err
		}
		cache.Spec.Sharding = cachev1.ShardingServer
		revision := resources.NewRevision(cache, resources.Defaults{})
		revision.Number = 1
		for _, object := range resources.Build(cache, resources.Desired{
			Target: revision, Shards: slices.Repeat([]*resources.Revision{revision}, shards), Published: revision.Endpoint,
			HandoverKey: make([]byte, 32), Routing: contract.Layout{Epoch: 1, Step: contract.Done, From: shards, To: shards},
		}) {
			if err := cluster.Create(ctx, object); err != nil {
				return err
			}
		}
		return nil
	},
}

// scaffold makes one Deployment of three pods, and nothing else.
var scaffold = contender{
	name: "SDK scaffold", ready: readyPods, start: startScaffold,
	ask: func(cluster *Cluster, name client.ObjectKey) error {
		return cluster.Create(ctx, Namespace{Cluster: cluster, Name: name.Namespace}.Object(fmt.Sprintf(
			`{apiVersion: cache.example.org/v1alpha1, kind: Memcached, metadata: {name: %s},
			spec: {size: %d, containerPort: 11211}}`, name.Name, shards)))
	},
}

func newCache(name client.ObjectKey) *cachev1.Memcached {
	return &cachev1.Memcached{
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
		Spec:       cachev1.MemcachedSpec{Replicas: new(int32(shards))},
	}
}
