package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// revisionAnnotation is the same on a Deployment and on the ReplicaSet of its present template.
const revisionAnnotation = "deployment.kubernetes.io/revision"

func isReplicaFailure(c appsv1.DeploymentCondition) bool {
	return c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue
}

// RefusedDeployments are those that say that a pod could not be created. Each needs AddReplicaSets.
func (s *Snapshot) RefusedDeployments() (refused []*appsv1.Deployment) {
	for _, object := range s.owned {
		if d, is := object.(*appsv1.Deployment); is && slices.ContainsFunc(d.Status.Conditions, isReplicaFailure) {
			refused = append(refused, d)
		}
	}
	return refused
}

// AddReplicaSets has a Deployment's ReplicaFailure speak of its present template. Kubernetes keeps the words of the
// first refusal for as long as any template is refused.
func (s *Snapshot) AddReplicaSets(deployment *appsv1.Deployment, sets []appsv1.ReplicaSet) {
	newest := slices.IndexFunc(sets, func(set appsv1.ReplicaSet) bool {
		return set.Annotations[revisionAnnotation] == deployment.Annotations[revisionAnnotation]
	})
	if newest < 0 || ptr.Deref(sets[newest].Spec.Replicas, 1) == 0 {
		return
	}
	set, corrected := sets[newest], deployment.DeepCopy()
	failure := slices.IndexFunc(set.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
		return c.Type == appsv1.ReplicaSetReplicaFailure
	})
	if conditions := corrected.Status.Conditions; failure >= 0 {
		conditions[slices.IndexFunc(conditions, isReplicaFailure)].Message = set.Status.Conditions[failure].Message
	} else {
		corrected.Status.Conditions = slices.DeleteFunc(conditions, isReplicaFailure)
		s.AwaitsReplicaSet = s.AwaitsReplicaSet || set.Status.Replicas < ptr.Deref(set.Spec.Replicas, 1)
	}
	s.Add(corrected)
}
