//go:build bench

package operator_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// declareReady gives each Deployment a ready pod, for far less than the real controllers cost.
func declareReady(cluster *Cluster) {
	GinkgoHelper()
	var deployments appsv1.DeploymentList
	Expect(cluster.List(ctx, &deployments)).To(Succeed())
	inParallel(len(deployments.Items), func(i int) error {
		deployment := &deployments.Items[i]
		pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		pod.Namespace, pod.GenerateName = deployment.Namespace, deployment.Name+"-"
		if err := cluster.Create(ctx, pod); err != nil {
			return err
		}
		pod.Status = running(pod.Spec.Containers[0])
		pod.Status.PodIP = fmt.Sprintf("10.1.%d.%d", i/256, i%256)
		if err := cluster.Status().Update(ctx, pod); err != nil {
			return err
		}
		deployment.Status = appsv1.DeploymentStatus{
			ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1,
		}
		return cluster.Status().Update(ctx, deployment)
	})
}

func running(container corev1.Container) corev1.PodStatus {
	now := metav1.Now()
	status := corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image, Ready: true,
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
	}}}
	for _, kind := range []corev1.PodConditionType{
		corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady,
	} {
		status.Conditions = append(status.Conditions,
			corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	return status
}
