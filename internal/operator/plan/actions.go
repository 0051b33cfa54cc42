package plan

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// Action is done to the pods or ReplicaSets that keep a Deployment from going on. It is one of the types below.
type Action interface{ isAction() }

// Retire ends a shard's old pods for good, with their contents, and every ReplicaSet but the Successor's.
type Retire struct {
	Shard      int
	Deployment *appsv1.Deployment
	Pods       []*corev1.Pod
	Successor  *resources.Revision
	// Reason is that of the problem that they cause.
	Reason string
}

// Dismiss cuts the grace period of fenced pods short. Until it ends, a quota counts them.
type Dismiss struct{ Pods []*corev1.Pod }

// Remove deletes a shard's fenced pods by force.
type Remove struct {
	Shard int
	Pods  []*corev1.Pod
}

// Replace deletes pods as a user would, so that they get a successor.
type Replace struct{ Pods []*corev1.Pod }

// DropRouter deletes a router that is cut off, which takes it out of the Service.
type DropRouter struct{ Pod *corev1.Pod }

// RetryCreation has a shard's ReplicaSets try again now to create a pod.
type RetryCreation struct{ Deployment *appsv1.Deployment }

func (Retire) isAction()        {}
func (Dismiss) isAction()       {}
func (Remove) isAction()        {}
func (Replace) isAction()       {}
func (DropRouter) isAction()    {}
func (RetryCreation) isAction() {}

// actions are at most one for each shard, and one for the routers.
func actions(s *Snapshot, shards []rollout.Shard, remedies []rollout.Remedy) (all []Action) {
	for i, remedy := range remedies {
		switch {
		case len(remedy.Retire) > 0:
			all = append(all, Retire{
				Shard: i, Deployment: remedy.Deployment, Pods: remedy.Retire, Successor: shards[i].Revision,
				Reason: remedy.RetireBecause.Reason,
			})
		case len(remedy.Dismiss) > 0:
			all = append(all, Dismiss{remedy.Dismiss})
		case len(remedy.Remove) > 0:
			all = append(all, Remove{Shard: i, Pods: remedy.Remove})
		case len(remedy.Replace) > 0:
			all = append(all, Replace{remedy.Replace})
		case remedy.RetryCreation:
			all = append(all, RetryCreation{Deployment: remedy.Deployment})
		}
	}
	if pod := s.routers().Unreachable(s.Now); pod != nil && s.hasBackups() && !s.Paused() {
		all = append(all, DropRouter{pod})
	}
	return all
}
