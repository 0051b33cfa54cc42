package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/plugin/warm"
)

// origin is where an import reads.
type origin struct{ object, namespace, context string }

func (o *options) findSources(ctx context.Context, into *cache, from origin) (_ []warm.Source, err error) {
	in := into.cluster
	if from.context != "" {
		other := genericclioptions.NewConfigFlags(true)
		other.KubeConfig, other.Namespace, other.Context = o.kube.KubeConfig, o.kube.Namespace, &from.context
		if in, err = openCluster(other); err != nil {
			return nil, fmt.Errorf("--from-context: %w", err)
		}
	}
	in.namespace = cmp.Or(from.namespace, in.namespace)

	switch kind, name, _ := strings.Cut(strings.ToLower(from.object), "/"); {
	case name != "" && slices.Contains([]string{"mc", "memcached", "memcacheds", "memcached.cache.example.com"}, kind):
		return o.sourcesOfCache(ctx, in, name, nil, into)
	case name != "" && slices.Contains([]string{"svc", "service", "services"}, kind):
		return o.sourcesOfService(ctx, in, name, into)
	}
	return nil, fmt.Errorf("--from is %q; name the old cache's Service as svc/NAME, or a Memcached as mc/NAME",
		from.object)
}

// sourcesOfCache has only the shards of these pods, if it is given any and clients hash.
func (o *options) sourcesOfCache(
	ctx context.Context, in cluster, name string, only []corev1.Pod, into *cache,
) (sources []warm.Source, _ error) {
	old, err := o.openCache(ctx, in, name)
	switch {
	case err != nil:
		return nil, err
	case old.UID == into.UID:
		return nil, errors.New("--from already leads to the new cache; name only the old one")
	case len(old.servers) == 0:
		return nil, fmt.Errorf("%s: %w", name, errNoPod)
	}
	for i, s := range old.servers {
		isOfShard := func(pod corev1.Pod) bool { return pod.Labels[cachev1.ShardLabel] == strconv.Itoa(i) }
		if only != nil && !old.hasOneAddress() && !slices.ContainsFunc(only, isOfShard) {
			continue
		}
		server, err := old.inText(s)
		if err != nil {
			return nil, err
		}
		sources = append(sources, warm.Source{Name: s.name, Server: server})
	}
	return sources, nil
}

func (o *options) sourcesOfService(ctx context.Context, in cluster, name string, into *cache) ([]warm.Source, error) {
	var service corev1.Service
	if err := in.get(ctx, "services", name, &service); err != nil {
		return nil, err
	}
	if len(service.Spec.Selector) == 0 || len(service.Spec.Ports) == 0 {
		return nil, fmt.Errorf("svc/%s has no selector or no port; name a Service that leads to the old pods", name)
	}
	pods, err := in.readyPods(ctx, service.Spec.Selector)
	if err != nil {
		return nil, err
	} else if len(pods) == 0 {
		return nil, fmt.Errorf("svc/%s: %w", name, errNoPod)
	}

	var sources []warm.Source
	for _, pod := range pods {
		if resources.CacheOf(&pod) != resources.CacheOf(&pods[0]) {
			return nil, fmt.Errorf("svc/%s leads to more than one cache; name a Service that selects only the old pods", name)
		}
		port := targetPort(&pod, service.Spec.Ports)
		sources = append(sources, warm.Source{Name: pod.Name, Server: transfer.Server{
			Stall: patience, Connect: func(ctx context.Context) (net.Conn, error) { return in.dial(ctx, pod.Name, port) },
		}})
	}
	if ours := resources.CacheOf(&pods[0]); ours != "" {
		return o.sourcesOfCache(ctx, in, ours, pods, into)
	}
	return sources, nil
}

// targetPort passes over an exporter's.
func targetPort(pod *corev1.Pod, ports []corev1.ServicePort) int {
	target := ports[max(0, slices.IndexFunc(ports, func(p corev1.ServicePort) bool {
		return !strings.Contains(p.Name, "metrics")
	}))].TargetPort
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name != "" && port.Name == target.StrVal {
				return int(port.ContainerPort)
			}
		}
	}
	return target.IntValue()
}
