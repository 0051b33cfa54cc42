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

// Deployment runs one shard. The successor is ready before the old pod goes, so a bad spec takes
// nothing down.
func Deployment(cache *cachev1.Memcached, shard int, revision *Revision) *appsv1.Deployment {
	return deployment(
		shardMeta(cache, shard), revision, 1, ShardSelector(cache, shard), shardTemplate(cache, shard, revision))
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
func shardTemplate(cache *cachev1.Memcached, shard int, revision *Revision) corev1.PodTemplateSpec {
	template := revision.Template.DeepCopy()
	template.Labels = labels.Merge(template.Labels, ShardSelector(cache, shard))
	template.Spec.Hostname = ShardName(cache, shard)
	fillInShard(template.Spec.Affinity.PodAntiAffinity, shard)
	return *template
}
