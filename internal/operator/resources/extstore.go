package resources

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/cmdline"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

const (
	// With less memory, the share that is kept free cannot take even a few large values.
	leastMiBForStorage = 64
	// memcached writes to this many pages at once, each through a buffer, and compacts through one more.
	openPages = 6
	// pageCacheMiB is for the data that the kernel has yet to write, which counts against the container.
	pageCacheMiB = 64
	// mostPages is what an item's header can name.
	mostPages = 1<<16 - 1
)

// extstore is one shard's spec.storage: memcached's options, the memory that they take, and a volume.
type extstore struct {
	cachev1.Storage
	fileMiB, bufferMiB, pageMiB int64
}

// newExtstore takes memcached's -I, and the user's arguments, whose tuning wins.
func newExtstore(storage cachev1.Storage, maxItemBytes int64, extraArgs []string) extstore {
	s := extstore{Storage: storage, fileMiB: storage.Size.Value() / sizing.MiB * 9 / 10}
	s.bufferMiB = cmp.Or(cmdline.Option(extraArgs, "ext_wbuf_size"), max(4, powerOfTwo(wholeMiB(maxItemBytes))))
	s.pageMiB = cmp.Or(cmdline.Option(extraArgs, "ext_page_size"), max(64, s.bufferMiB))
	return s
}

func wholeMiB(bytes int64) int64 { return (bytes + sizing.MiB - 1) / sizing.MiB }

func powerOfTwo(atLeast int64) int64 { return 1 << bits.Len64(uint64(atLeast-1)) }

// arg goes before the user's arguments.
func (s extstore) arg() string {
	return fmt.Sprintf("--extended=ext_page_size=%d,ext_wbuf_size=%d,ext_path=%s/extstore:%dm,%s",
		s.pageMiB, s.bufferMiB, contract.StorageDir, s.fileMiB, contract.StorageTuning)
}

// memoryMiB is what memcached needs on top of a server without storage.
func (s extstore) memoryMiB() int64 { return (openPages+1)*s.bufferMiB + pageCacheMiB }

// validate finds what memcached would refuse, or take and not work with.
func (s extstore) validate(memoryMiB, maxItemBytes int64) error {
	var faults []error
	refuse := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }
	if memoryMiB < leastMiBForStorage {
		refuse("spec.storage needs a spec.memory of at least %dMi; raise that", leastMiBForStorage)
	}
	if s.bufferMiB < wholeMiB(maxItemBytes) {
		refuse("spec.extraArgs: ext_wbuf_size is below spec.maxItemSize; raise it to %d, or remove it",
			powerOfTwo(wholeMiB(maxItemBytes)))
	}
	if s.pageMiB%s.bufferMiB != 0 {
		refuse("spec.extraArgs: ext_wbuf_size=%d does not divide ext_page_size=%d; use powers of two, or remove them",
			s.bufferMiB, s.pageMiB)
	}
	switch pages := s.fileMiB / s.pageMiB; {
	case pages < 2*openPages:
		refuse("spec.storage.size holds only %d pages of %dMi, and needs %d: raise it, or lower spec.maxItemSize or "+
			"ext_page_size", pages, s.pageMiB, 2*openPages)
	case pages >= mostPages:
		refuse("spec.storage.size holds more pages of %dMi than memcached can count; raise ext_page_size", s.pageMiB)
	}
	return errors.Join(faults...)
}

// request is what the node's own disk must have room for.
func (s extstore) request() corev1.ResourceList {
	if s.StorageClassName != "" {
		return nil
	}
	return corev1.ResourceList{corev1.ResourceEphemeralStorage: s.Size}
}

// storageMount is for both memcached and the agent.
func storageMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: contract.StorageVolume, MountPath: contract.StorageDir}
}

// volume takes the labels and annotations for a claim.
func (s extstore) volume(meta metav1.ObjectMeta) corev1.Volume {
	volume := corev1.Volume{Name: contract.StorageVolume}
	if s.StorageClassName == "" {
		volume.EmptyDir = &corev1.EmptyDirVolumeSource{SizeLimit: &s.Size}
		return volume
	}
	volume.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{
		ObjectMeta: meta,
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &s.StorageClassName,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			VolumeMode:       new(corev1.PersistentVolumeFilesystem),
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: s.Size}},
		},
	}}
	return volume
}

// canonicalSize gives a size one spelling, in whole MiB.
func canonicalSize(size resource.Quantity) resource.Quantity {
	return *resource.NewQuantity(size.Value()/sizing.MiB*sizing.MiB, resource.BinarySI)
}
