package resources

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/example/memcached-operator/internal/contract"
)

// evictableAnnotation names the volumes that need not keep cluster-autoscaler from removing a node.
const evictableAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"

// store is only for settings that have Storage.
func (s settings) store() extstore {
	return newExtstore(*s.Storage, s.MaxItemBytes, s.ExtraArgs)
}

// addStorage gives the volume to memcached, and to the agent, which watches for its failure.
func addStorage(template *corev1.PodTemplateSpec, s settings) {
	if s.Storage.StorageClassName == "" && HandsOver(template.Labels) {
		template.Annotations = labels.Merge(labels.Set{evictableAnnotation: contract.StorageVolume}, template.Annotations)
	}
	pod := &template.Spec
	pod.Volumes = append(pod.Volumes, s.store().volume(metav1.ObjectMeta{
		Labels: s.CommonMetadata.Labels, Annotations: s.CommonMetadata.Annotations,
	}))
	for _, container := range []*corev1.Container{&pod.InitContainers[0], &pod.Containers[0]} {
		container.VolumeMounts = append(container.VolumeMounts, storageMount())
		if container.Name == AgentContainer {
			container.Args = append(container.Args, "--storage-dir="+contract.StorageDir)
		}
	}
	// A claim's file system belongs to root. Where the platform picks the user, it picks this group too.
	if security := pod.SecurityContext; s.Storage.StorageClassName != "" {
		security.FSGroup = cmp.Or(security.FSGroup, security.RunAsGroup)
	}
}
