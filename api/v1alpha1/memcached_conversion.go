package v1alpha1

import (
	"cmp"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// V1SpecAnnotation carries the fields that only v1 has through a client that reads and writes
// v1alpha1. It is never stored. The status has them too: the API server keeps the one through a write of the other.
const V1SpecAnnotation = "cache.example.com/v1-spec"

// ConvertTo converts this Memcached to v1.
func (m *Memcached) ConvertTo(hub conversion.Hub) error {
	src, dst := m.DeepCopy(), hub.(*cachev1.Memcached)
	dst.ObjectMeta, dst.Spec, dst.Status = src.ObjectMeta, cachev1.MemcachedSpec{}, src.Status.MemcachedStatus

	if carried := cmp.Or(dst.Annotations[V1SpecAnnotation], src.Status.V1Spec); carried != "" {
		if err := json.Unmarshal([]byte(carried), &dst.Spec); err != nil {
			return fmt.Errorf("annotation %s is damaged; read the object again, or use v1: %w", V1SpecAnnotation, err)
		}
		delete(dst.Annotations, V1SpecAnnotation)
	}
	dst.Spec.Replicas, dst.Spec.Port = src.Spec.Size, src.Spec.ContainerPort
	return nil
}

// ConvertFrom converts a v1 Memcached to this version.
func (m *Memcached) ConvertFrom(hub conversion.Hub) error {
	src := hub.(*cachev1.Memcached).DeepCopy()
	m.ObjectMeta, m.Status = src.ObjectMeta, Status{MemcachedStatus: src.Status}
	m.Spec = MemcachedSpec{Size: src.Spec.Replicas, ContainerPort: src.Spec.Port}

	src.Spec.Replicas, src.Spec.Port = nil, 0
	carried, err := json.Marshal(src.Spec)
	if err != nil {
		return fmt.Errorf("encoding the v1 spec: %w", err)
	}
	delete(m.Annotations, V1SpecAnnotation)
	if string(carried) != "{}" {
		m.Status.V1Spec = string(carried)
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, V1SpecAnnotation, m.Status.V1Spec)
	}
	return nil
}
