package resources

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

// shape is what differs between the two kinds of shard pod: bare, and fronted.
type shape interface {
	// addContainers completes a basePod.
	addContainers(template *corev1.PodTemplateSpec, cache *cachev1.Memcached, defaults Defaults)
	// serverConnections is how many memcached must admit.
	serverConnections() int32
	// serverTLSMiB is what TLS costs memcached.
	serverTLSMiB() int64
	// agentMemory is what the agent needs.
	agentMemory() sizing.Memory
	// checkExtraArgs finds those that memcached takes, and this shape cannot work with.
	checkExtraArgs() []error
}

func (s settings) shape() shape {
	if s.Handover {
		return fronted{s}
	}
	return bare{s}
}

// handoverLabel shows the shape of a pod that has been built: a fronted one has it.
var handoverLabel = labels.Set{"cache.example.com/handover": "true"}

// anyHandsOver reports whether pods of these revisions need the objects of a handover.
func anyHandsOver(revisions []*Revision) bool {
	return slices.ContainsFunc(revisions, func(r *Revision) bool { return HandsOver(r.Template.Labels) })
}

// HandsOver reports whether a pod with these labels takes part in handovers.
func HandsOver(podLabels map[string]string) bool {
	return handoverLabel.AsSelector().Matches(labels.Set(podLabels))
}
