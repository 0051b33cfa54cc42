package resources

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// shardService gives a shard a name and an IP that outlive its pod. Several clients resolve a name once.
func shardService(cache *cachev1.Memcached, shard int, port int32) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: shardMeta(cache, shard),
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: ShardSelector(cache, shard),
			Ports:    servicePorts(port),
		},
	}
}

// headlessService is for clients that discover by DNS. It has no IP, so it cannot scatter keys.
func headlessService(cache *cachev1.Memcached, port int32) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: objectMeta(cache, headlessName(cache)),
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  Selector(cache),
			Ports:     servicePorts(port),
		},
	}
}

func servicePorts(port int32) []corev1.ServicePort {
	return []corev1.ServicePort{
		{Name: portName, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromString(portName)},
	}
}
