package rollout

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func TestAssessShard(t *testing.T) {
	revision := resources.NewRevision(&cachev1.Memcached{}, resources.Defaults{})
	pod := func(changes ...func(*corev1.Pod)) *corev1.Pod {
		p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: revision.Template.Annotations}}
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		for _, change := range changes {
			change(p)
		}
		return p
	}
	old := func(p *corev1.Pod) { p.Annotations = nil }
	evicted := func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }
	rejected := func(p *corev1.Pod) {
		p.CreationTimestamp.Time, p.Status.Phase, p.Status.Message = now, corev1.PodFailed, "Pod was rejected: sysctl"
	}
	unschedulable := func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
	}
	stopsIn := func(d time.Duration) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{Time: now.Add(d)} }
	}
	refused := appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue},
	}}
	unseen, paused := metav1.ObjectMeta{Generation: 2}, appsv1.DeploymentSpec{Paused: true}

	type pods = []*corev1.Pod
	for name, c := range map[string]struct {
		deployment        appsv1.Deployment
		pods              pods
		serving, complete bool
		reason            string
		orphan            bool
	}{
		"one ready pod":              {pods: pods{pod()}, serving: true, complete: true},
		"a deleted Deployment's pod": {pods: pods{pod()}, orphan: true, serving: true},
		"no pod yet":                 {},
		"only the old pod":           {pods: pods{pod(old)}, serving: true},
		"the old pod is stopping":    {pods: pods{pod(), pod(old, stopsIn(time.Second))}, serving: true},
		"the old pod is lost":        {pods: pods{pod(), pod(old, stopsIn(0))}, serving: true, complete: true},
		"an evicted pod is left":     {pods: pods{pod(), pod(evicted)}, serving: true, complete: true},
		"the only pod is stopping":   {pods: pods{pod(stopsIn(time.Second))}},
		"the successor fails":        {pods: pods{pod(old), pod(unschedulable)}, serving: true, reason: "Unschedulable"},
		"the node refuses it":        {pods: pods{pod(old), pod(rejected)}, serving: true, reason: "PodRejected"},
		"another node took it":       {pods: pods{pod(), pod(rejected)}, serving: true, complete: true},
		"an abandoned pod fails":     {pods: pods{pod(), pod(old, unschedulable)}, serving: true},
		"a change is not yet seen":   {deployment: appsv1.Deployment{ObjectMeta: unseen}, pods: pods{pod()}, serving: true},
		"the pod is refused":         {deployment: appsv1.Deployment{Status: refused}, reason: "PodRejected"},
		"an earlier pod is refused":  {deployment: appsv1.Deployment{ObjectMeta: unseen, Status: refused}},
		"someone paused it":          {deployment: appsv1.Deployment{Spec: paused}, reason: "DeploymentPaused"},
	} {
		t.Run(name, func(t *testing.T) {
			if !c.orphan {
				status := &c.deployment.Status
				status.Replicas, status.UpdatedReplicas, status.ReadyReplicas = 1, 1, 1
			}
			s := assess(Observation{Revision: revision, Deployment: &c.deployment, Pods: c.pods}, now)
			g := NewWithT(t)
			g.Expect(s.Serving).To(Equal(c.serving), "serving")
			g.Expect(s.Complete).To(Equal(c.complete), "complete")
			if c.reason == "" {
				g.Expect(s.Problem).To(BeNil())
			} else {
				g.Expect(s.Problem).To(HaveField("Reason", c.reason))
			}
		})
	}
}
