package rollout

import (
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

var withHandover = resources.NewRevision(
	&cachev1.Memcached{Spec: cachev1.MemcachedSpec{Rollout: cachev1.Rollout{Strategy: cachev1.RolloutHandover}}},
	resources.Defaults{})

// testPod is a pod with Handover, and what has been heard of it.
type testPod struct {
	corev1.Pod
	heard *Heard
}

// A trait changes a pod that is of the current revision, runs, is not ready, and has not been heard.
type (
	trait  func(*testPod)
	traits []trait
)

// observe names the pods "a", "b" and so on, at 10.0.0.1 and up. The status has the first as serving.
func observe(pods ...traits) Observation {
	o := Observation{
		Revision: withHandover, Heard: map[types.UID]Heard{}, MayRetire: true,
		Last: cachev1.ShardStatus{State: cachev1.ShardServing, Pod: "a"},
		Deployment: &appsv1.Deployment{
			Spec:   appsv1.DeploymentSpec{Template: withHandover.Template},
			Status: appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1},
		},
	}
	for i, all := range pods {
		p := &testPod{Pod: corev1.Pod{ObjectMeta: *withHandover.Template.ObjectMeta.DeepCopy()}}
		p.Name, p.CreationTimestamp.Time = string(rune('a'+i)), now
		p.UID, p.Status.PodIP = types.UID(p.Name), fmt.Sprint("10.0.0.", i+1)
		p.Spec.Containers = []corev1.Container{{Name: resources.AgentContainer}}
		agentIs(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: p.CreationTimestamp}})(p)
		for _, apply := range all {
			apply(p)
		}
		if o.Pods = append(o.Pods, &p.Pod); p.heard != nil {
			o.Heard[p.UID] = *p.heard
		}
	}
	return o
}

func agentIs(state corev1.ContainerState) trait {
	return func(p *testPod) {
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: resources.AgentContainer, State: state}}
	}
}

func says(report contract.Report) trait { return func(p *testPod) { p.heard = &Heard{Report: report} } }

func cameBy(result contract.Result, reason contract.Reason) trait {
	return says(contract.Report{Owner: true, Serving: true, Move: move(result, reason)})
}

func move(result contract.Result, reason contract.Reason) contract.Move {
	return contract.Move{Outcome: contract.Outcome{Result: result, Reason: reason}, Time: now}
}

// deleted gives the pod a grace period, of which so much is left.
func deleted(grace int64, left time.Duration) trait {
	return func(p *testPod) {
		p.DeletionGracePeriodSeconds, p.DeletionTimestamp = &grace, &metav1.Time{Time: now.Add(left)}
	}
}

func unplacedFor(age time.Duration, words string) trait {
	return func(p *testPod) {
		p.CreationTimestamp.Time, p.Status = now.Add(-age), corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: words},
		}}
	}
}

func crashedAgo(ago time.Duration) trait {
	return func(p *testPod) {
		agentIs(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}})(p)
		p.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			FinishedAt: metav1.NewTime(now.Add(-ago)),
		}
		p.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, LastTransitionTime: metav1.NewTime(now.Add(-ago))},
		}
	}
}

var (
	earlier trait = func(p *testPod) { p.Annotations[resources.TemplateAnnotation] = "earlier" }
	ready   trait = func(p *testPod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	unplaced trait = func(p *testPod) {
		unplacedFor(5*time.Minute, "1 Insufficient memory")(p)
	}
	serverCrashed trait = func(p *testPod) {
		p.Status.InitContainerStatuses = []corev1.ContainerStatus{{
			Name: resources.ServerContainer,
			LastTerminationState: corev1.ContainerState{
				Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(now)},
			},
		}}
	}
	plain  trait = func(p *testPod) { p.Labels = nil }
	ofV010 trait = func(p *testPod) { p.Spec.Containers[0].Args = []string{"--handover-domain=shop.svc"} }
	ofV020 trait = func(p *testPod) {
		ofV010(p)
		p.Annotations[released.ReportsAnnotation] = "true"
	}
	unheard trait = func(p *testPod) { p.heard = &Heard{Err: errors.New("no route")} }

	evicted      = deleted(630, time.Minute)
	neverStarted = agentIs(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}})
	owner        = says(contract.Report{Owner: true, Serving: true})
	receiving    = says(contract.Report{Receiving: true, Serving: true})
	inDoubt      = says(contract.Report{})
	cannotTake   = says(contract.Report{Failure: move(contract.Failed, contract.WrongKey)})
)
