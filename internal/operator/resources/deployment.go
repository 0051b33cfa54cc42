package resources

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// RevisionAnnotation names the revision that a Deployment was built from.
const RevisionAnnotation = "cache.example.com/revision"

// The values of cachev1.CopyLabel.
const firstCopy, secondCopy = "a", "b"

// HasBackups reports whether a pod with these labels is one of two copies.
func HasBackups(podLabels map[string]string) bool { return podLabels[cachev1.CopyLabel] != "" }

// IsSecond reports whether a pod with these labels is of its shard's second Deployment.
func IsSecond(podLabels map[string]string) bool { return podLabels[cachev1.CopyLabel] == secondCopy }

// SecondName is the name of a shard's second Deployment.
func SecondName(cache *cachev1.Memcached, shard int) string {
	return ShardName(cache, shard) + "-" + secondCopy
}

// secondDeployment has pods that the first's selector matches too, since that cannot change. Kubernetes tells them
// apart by their owners.
func secondDeployment(cache *cachev1.Memcached, shard int, revision *Revision) *appsv1.Deployment {
	meta, own := objectMeta(cache, SecondName(cache, shard)), ShardSelector(cache, shard)
	own[cachev1.CopyLabel] = secondCopy
	meta.Labels = labels.Merge(meta.Labels, own)
	return deployment(meta, revision, 1, own, shardTemplate(cache, shard, revision, own))
}

// Deployment runs one shard. The successor is ready before the old pod goes, so a bad spec takes
// nothing down.
func Deployment(cache *cachev1.Memcached, shard int, revision *Revision) *appsv1.Deployment {
	own := ShardSelector(cache, shard)
	return deployment(shardMeta(cache, shard), revision, 1, own, shardTemplate(cache, shard, revision, own))
}

func deployment(
	meta metav1.ObjectMeta, revision *Revision, replicas int32, selector labels.Set, template corev1.PodTemplateSpec,
) *appsv1.Deployment {
	meta.Annotations[RevisionAnnotation] = revision.Name
	return &appsv1.Deployment{
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas:             &replicas,
			RevisionHistoryLimit: new(int32(1)),
			Selector:             &metav1.LabelSelector{MatchLabels: selector},
			Template:             template,
			Strategy: appsv1.DeploymentStrategy{
				Type: appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{
					MaxSurge:       new(intstr.FromInt32(1)),
					MaxUnavailable: new(intstr.FromInt32(0)),
				},
			},
		},
	}
}

// shardTemplate is not recorded, so changing it restarts every shard on an upgrade of the operator.
// Anything new belongs in podTemplate.
func shardTemplate(cache *cachev1.Memcached, shard int, revision *Revision, own labels.Set) corev1.PodTemplateSpec {
	template := revision.Template.DeepCopy()
	template.Labels = labels.Merge(template.Labels, own)
	template.Spec.Hostname = ShardName(cache, shard)
	fillInShard(template.Spec.Affinity.PodAntiAffinity, shard, IsSecond(own))
	return *template
}
