package plugin

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/plugin/warm"
)

// findSources takes a Service of the cache's namespace, as svc/NAME.
func (c *cache) findSources(ctx context.Context, from string) ([]warm.Source, error) {
	kind, name, _ := strings.Cut(from, "/")
	if !slices.Contains([]string{"svc", "service", "services"}, kind) || name == "" {
		return nil, fmt.Errorf("--from is %q; name the old cache's Service, as svc/NAME", from)
	}
	var service corev1.Service
	if err := c.get(ctx, "services", name, &service); err != nil {
		return nil, err
	}
	if len(service.Spec.Selector) == 0 || len(service.Spec.Ports) == 0 {
		return nil, fmt.Errorf("%s has no selector or no port; name a Service that leads to the old pods", from)
	}
	pods, err := c.readyPods(ctx, service.Spec.Selector)
	if err != nil {
		return nil, err
	} else if len(pods) == 0 {
		return nil, fmt.Errorf("%s: %w", from, errNoPod)
	}

	var sources []warm.Source
	for _, pod := range pods {
		if pod.Labels[cachev1.NameLabel] == c.Name || pod.Labels[cachev1.RouterLabel] == c.Name {
			return nil, fmt.Errorf("%s already leads to the new cache; name a Service that selects only the old pods", from)
		}
		port := targetPort(&pod, service.Spec.Ports)
		sources = append(sources, warm.Source{Name: pod.Name, Server: transfer.Server{
			Stall: patience, Connect: func(ctx context.Context) (net.Conn, error) { return c.dial(ctx, pod.Name, port) },
		}})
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
