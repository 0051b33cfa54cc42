package resources

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/operator/sizing"
)

// ServerContainer is the name of the container that runs memcached.
const ServerContainer = "memcached"

func serverContainer(s settings, defaults Defaults, address string, security ...string) corev1.Container {
	connections := s.shape().serverConnections()
	args := append([]string{
		address,
		fmt.Sprintf("--memory-limit=%d", s.MemoryMiB),
		fmt.Sprintf("--conn-limit=%d", sizing.Descriptors(connections, s.Threads)),
		fmt.Sprintf("--threads=%d", s.Threads),
		fmt.Sprintf("--max-item-size=%d", s.MaxItemBytes),
		fmt.Sprintf("--extended=read_buf_mem_limit=%d", sizing.BuffersMiB(min(s.MaxConnections, connections))),
	}, security...)
	if s.Storage != nil {
		args = append(args, s.store().arg())
	}
	for _, arg := range s.ExtraArgs {
		args = append(args, strings.ReplaceAll(arg, "$", "$$")) // the kubelet would expand $(NAME)
	}
	return corev1.Container{
		Name:            ServerContainer,
		Image:           cmp.Or(s.Image, defaults.Image, DefaultImage),
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{"memcached"},
		Args:            args,
		Resources:       serverResources(s),
		// This puts memcached's last words in the pod's status, from where Stalled quotes them.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          containerSecurity(),
	}
}

// serverResources requests all the memory that a shard will use: a cache fills up by design.
func serverResources(s settings) corev1.ResourceRequirements {
	needed := *s.neededMemory()
	resources := corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceMemory: needed},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: needed},
	}
	if s.Storage != nil {
		maps.Copy(resources.Requests, s.store().request())
	}
	override(&resources, s.Resources)
	return resources
}
