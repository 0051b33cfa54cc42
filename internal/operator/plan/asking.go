package plan

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

// Asking is which of a cache's agents the operator must hear.
type Asking struct {
	// Keys are the cache's handover keys, the newest first.
	Keys [][]byte

	shards    []rollout.Observation
	ofRouters map[types.UID]rollout.Question
	logins    credentials.Record
}

// Asking covers the shards that are changing, and all of a cache that has two copies, or whose keys are moving, or
// whose logins have changed.
func (p Plan) Asking(s *Snapshot) Asking {
	a, keys := Asking{shards: s.observations(), logins: s.recordedLogins()}, s.keys(p.wanted)
	a.Keys = s.HandoverKeys().All()
	hasLayout := keys.Layout.Valid()
	all := hasLayout && !keys.AtRest() ||
		s.loginsSpreadFor(a.logins) > 0 && slices.ContainsFunc(s.servingPods(), takesLogins)
	if all || s.awaitsRouters() || s.hasBackups() {
		a.ofRouters = s.routers().Questions(keys.Layout, s.hasBackups())
	}
	for i := range a.shards {
		a.shards[i].AskAll = all || hasLayout && s.awaitsRouters() && !s.isRouted()
		if hasLayout && keys.ToClient && !keys.OneAddress && !keys.Layout.Moving() {
			a.shards[i].Reconnect = keys.Generation
		}
	}
	return a
}

// AskingLast covers the pods of shards that have gone, with their cache and their Deployments.
func AskingLast(shards [][]*corev1.Pod, heard map[types.UID]rollout.Heard) (a Asking) {
	for _, pods := range shards {
		a.shards = append(a.shards, rollout.Observation{Pods: pods, Heard: heard})
	}
	return a
}

// AnyAbandoned holds if it matters whether the namespace is ending.
func (a Asking) AnyAbandoned() bool {
	return slices.ContainsFunc(a.shards, rollout.Observation.Abandoned)
}

// Questions are by pod.
func (a Asking) Questions(namespaceEnding bool, now time.Time) map[types.UID]rollout.Question {
	questions := map[types.UID]rollout.Question{}
	maps.Copy(questions, a.ofRouters)
	for _, o := range a.shards {
		o.NamespaceEnding = namespaceEnding
		maps.Copy(questions, rollout.Questions(o, now))
	}
	for uid, question := range questions {
		question.Notice.Logins = a.logins
		questions[uid] = question
	}
	return questions
}

// NotWaiting are the pods to delete by force if the namespace is ending. One that still has a pod after 5 s is next
// looked at in half of that pod's grace period.
func (a Asking) NotWaiting() (pods []*corev1.Pod) {
	for _, o := range a.shards {
		pods = append(pods, o.NotWaiting()...)
	}
	return pods
}
