package resources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/cmdline"
	"github.com/example/memcached-operator/internal/sizing"
)

// settings is all that users choose about a pod, in normal form. Its JSON names a revision, so a new
// field must be left out while unset: otherwise an upgrade of the operator restarts every shard.
type settings struct {
	Image          string              `json:"image,omitempty"`
	MemoryMiB      int64               `json:"memoryMiB"`
	Port           int32               `json:"port"`
	MaxConnections int32               `json:"maxConnections"`
	Threads        int32               `json:"threads"`
	MaxItemBytes   int64               `json:"maxItemBytes"`
	ExtraArgs      []string            `json:"extraArgs,omitempty"`
	Resources      cachev1.Resources   `json:"resources"`
	PodTemplate    cachev1.PodTemplate `json:"podTemplate"`
	RestartedAt    string              `json:"restartedAt,omitempty"`
}

// newSettings repeats the schema's defaults, so that it also serves objects that no API server has seen.
func newSettings(cache *cachev1.Memcached) settings {
	spec := cache.Spec.DeepCopy()
	memoryMiB := cmp.Or(spec.Memory, mebibytes(64)).Value() / sizing.MiB
	return settings{
		Image:          spec.Image,
		MemoryMiB:      memoryMiB,
		Port:           cmp.Or(spec.Port, 11211),
		MaxConnections: cmp.Or(spec.MaxConnections, 1024),
		Threads:        cmp.Or(spec.Threads, 4),
		MaxItemBytes:   sizing.ItemBytes(cmp.Or(spec.MaxItemSize, mebibytes(1)).Value(), memoryMiB),
		ExtraArgs:      cmdline.Words(spec.ExtraArgs),
		Resources:      spec.Resources,
		PodTemplate:    spec.PodTemplate,
		RestartedAt:    cache.Annotations[cachev1.RestartedAtAnnotation],
	}
}

// Replicas is the number of shards that the spec asks for.
func Replicas(cache *cachev1.Memcached) int {
	return int(ptr.Deref(cache.Spec.Replicas, 1))
}

// Validate finds what the schema cannot. Its error names the field and the fix.
func Validate(cache *cachev1.Memcached) error {
	s := newSettings(cache)
	if err := cmdline.CheckExtra(s.ExtraArgs); err != nil {
		return fmt.Errorf("spec.extraArgs: %w", err)
	}
	if _, misplaced := s.PodTemplate.Annotations[cachev1.RestartedAtAnnotation]; misplaced {
		return fmt.Errorf("spec.podTemplate.annotations: move %s to metadata.annotations", cachev1.RestartedAtAnnotation)
	}
	return cmp.Or(s.validateMemory(), s.validateLabels(cache))
}

func (s settings) validateMemory() error {
	limit, given := s.Resources.Limits["memory"]
	if needed := s.neededMemory(); given && limit.Cmp(*needed) < 0 {
		return fmt.Errorf("spec.resources.limits.memory is %s, but %s of items and %d connections need %s: "+
			"raise the limit, remove it, or lower spec.memory", &limit, mebibytes(s.MemoryMiB), s.MaxConnections, needed)
	}
	if request := s.Resources.Requests.Memory(); given && request.Cmp(limit) > 0 {
		return fmt.Errorf("spec.resources.requests.memory is %s, above the limit of %s: lower it or remove it",
			request, &limit)
	}
	return nil
}

func (s settings) validateLabels(cache *cachev1.Memcached) error {
	ours := cacheLabels(cache)
	for _, key := range slices.Sorted(maps.Keys(s.PodTemplate.Labels)) {
		if key == cachev1.ShardLabel || ours.Has(key) && ours[key] != s.PodTemplate.Labels[key] {
			return fmt.Errorf("spec.podTemplate.labels: the operator sets %s; remove it", key)
		}
	}
	return nil
}

func (s settings) neededMemory() *resource.Quantity {
	return mebibytes(sizing.LimitMiB(s.MemoryMiB, s.MaxConnections))
}

func mebibytes(n int64) *resource.Quantity {
	return resource.NewQuantity(n*sizing.MiB, resource.BinarySI)
}
