package resources

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
)

// The parts of a ControllerRevision that change.
const (
	shardsAnnotation = "cache.example.com/shards"
	portAnnotation   = "cache.example.com/published-port"
	// endpointAnnotation is set if the published Endpoint is more than a plaintext port.
	endpointAnnotation = "cache.example.com/published-entry"
	// trustedAnnotation lists Revision.Trusted.
	trustedAnnotation = "cache.example.com/trusted"
	// layoutAnnotation holds the layout, if the cache has one.
	layoutAnnotation = "cache.example.com/layout"
)

// Revision is a pod as it was first built from a spec. It is kept in a ControllerRevision, so that
// neither a repair nor a newer operator changes what a shard runs.
type Revision struct {
	// Name follows from the pod-affecting part of the spec alone.
	Name string
	// Number orders revisions. Where two list the same shard, the higher one is right.
	Number int64
	// Shards are those on record as running it.
	Shards []int
	// Endpoint is how clients get into its pods.
	Endpoint Endpoint
	// Published is what clients are told. It lags behind Endpoint during a rollout, and is empty for a revision
	// that is not yet on record.
	Published Endpoint
	// Template is the pod.
	Template corev1.PodTemplateSpec
	// Router is the routers' pod, if the Endpoint is routed.
	Router *corev1.PodTemplateSpec
	// Closed means that a cache with no access admits only its own namespace. A default reaches a cache only with a
	// rollout, so the revisions of earlier releases lack it.
	Closed bool
	// Trusted is as in Desired.
	Trusted []string
	// Routing is the layout that was last recorded with it, or zero.
	Routing contract.Layout

	// data is kept as it was read, because the API server refuses any change to it.
	data []byte
}

// record is the stored form of a Revision. Every later operator must be able to read it.
type record struct {
	Template corev1.PodTemplateSpec `json:"template"`
	// Endpoint is left out for a pod that is memcached alone, whose one port says it all.
	Endpoint Endpoint                `json:"entry,omitzero"`
	Router   *corev1.PodTemplateSpec `json:"router,omitempty"`
	Closed   bool                    `json:"closed,omitempty"`
}

// isWhole reports whether a record has every part that is taken for granted later.
func (r record) isWhole() bool {
	pod := r.Template.Spec
	return slices.ContainsFunc(slices.Concat(pod.Containers, pod.InitContainers), isServer) &&
		pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil && r.Endpoint.Routed == (r.Router != nil) &&
		len(pod.Containers) > 0 && (r.Endpoint != Endpoint{} || len(pod.Containers[0].Ports) > 0)
}

func isServer(c corev1.Container) bool { return c.Name == ServerContainer }

// NewRevision builds the pod that this operator would start today.
func NewRevision(cache *cachev1.Memcached, defaults Defaults) *Revision {
	s := newSettings(cache)
	name := cache.Name + "-" + digest(s) // first, because podTemplate fills defaults into s
	r := record{Closed: true}
	r.Template, _ = podTemplate(cache, s, defaults) // Validate reports a bad patch
	if s.Agent {
		r.Endpoint = s.endpoint()
	}
	if s.Router != nil {
		r.Router = routerTemplate(cache, newSettings(cache), defaults)
	}
	return &Revision{
		Name: name, Endpoint: s.endpoint(), Template: r.Template, Router: r.Router, Closed: r.Closed, data: encode(r),
	}
}

// Renewed is the same revision under a second name, for when a stored one has its first, and can no longer be used.
func (r *Revision) Renewed() *Revision {
	renewed := *r
	renewed.Name += "-2"
	return &renewed
}

// ReadRevision reads a stored revision. It fails for one that no operator can have written.
func ReadRevision(stored *appsv1.ControllerRevision) (*Revision, error) {
	var r record
	if err := json.Unmarshal(stored.Data.Raw, &r); err != nil {
		return nil, fmt.Errorf("reading ControllerRevision %s: %w", stored.Name, err)
	}
	if !r.isWhole() {
		return nil, fmt.Errorf("ControllerRevision %s holds no memcached pod", stored.Name)
	}
	revision := &Revision{
		Name: stored.Name, Number: stored.Revision, Template: r.Template, Router: r.Router, Closed: r.Closed,
		data: stored.Data.Raw,
	}
	if text, routed := stored.Annotations[layoutAnnotation]; routed {
		_ = json.Unmarshal([]byte(text), &revision.Routing) // one that is spoilt is not Valid
	}
	revision.Endpoint = r.Endpoint
	if r.Endpoint == (Endpoint{}) {
		revision.Endpoint.Port = r.Template.Spec.Containers[0].Ports[0].ContainerPort
	}
	revision.Trusted = strings.Fields(stored.Annotations[trustedAnnotation])
	revision.Published = cmp.Or(readPublished(stored.Annotations), revision.Endpoint)
	for word := range strings.SplitSeq(stored.Annotations[shardsAnnotation], ",") {
		if shard, err := strconv.ParseUint(word, 10, 8); err == nil {
			revision.Shards = append(revision.Shards, int(shard))
		}
	}
	return revision, nil
}

// readPublished returns nothing for annotations that someone has spoilt.
func readPublished(annotations map[string]string) Endpoint {
	if text, ok := annotations[endpointAnnotation]; ok {
		var endpoint Endpoint
		if json.Unmarshal([]byte(text), &endpoint) != nil {
			return Endpoint{}
		}
		return endpoint
	}
	port, _ := strconv.ParseUint(annotations[portAnnotation], 10, 16)
	return Endpoint{Port: int32(port)}
}

// Matches reports whether a pod, or a pod template, with these annotations is this revision's.
func (r *Revision) Matches(annotations map[string]string) bool {
	return annotations[TemplateAnnotation] == r.Template.Annotations[TemplateAnnotation]
}

// MatchesRouter is Matches for a router.
func (r *Revision) MatchesRouter(annotations map[string]string) bool {
	return r.Router != nil && annotations[TemplateAnnotation] == r.Router.Annotations[TemplateAnnotation]
}

// Copies is how many pods a shard has at rest. It takes nil for a record that is lost.
func (r *Revision) Copies() int {
	if r != nil && HasBackups(r.Template.Labels) {
		return 2
	}
	return 1
}

// Image is the memcached image.
func (r *Revision) Image() string {
	containers := slices.Concat(r.Template.Spec.Containers, r.Template.Spec.InitContainers)
	return containers[slices.IndexFunc(containers, isServer)].Image
}

// records stores the revisions. The target comes first and has the highest number, so that one write
// moves a shard.
func records(cache *cachev1.Memcached, desired Desired) []client.Object {
	shards := map[string][]string{}
	for shard, revision := range desired.Shards {
		if revision != nil {
			shards[revision.Name] = append(shards[revision.Name], strconv.Itoa(shard))
		}
	}

	revisions := desired.revisions()
	objects := make([]client.Object, 0, len(revisions))
	for _, revision := range revisions {
		meta := objectMeta(cache, revision.Name)
		meta.Annotations[shardsAnnotation] = strings.Join(shards[revision.Name], ",")
		meta.Annotations[portAnnotation] = strconv.Itoa(int(desired.Published.Port))
		if desired.Published != (Endpoint{Port: desired.Published.Port}) {
			meta.Annotations[endpointAnnotation] = string(encode(desired.Published))
		}
		if revision == desired.Target && len(desired.Trusted) > 0 {
			meta.Annotations[trustedAnnotation] = strings.Join(desired.Trusted, " ")
		}
		if desired.Routing.Valid() {
			meta.Annotations[layoutAnnotation] = string(encode(desired.Routing))
		}
		objects = append(objects, &appsv1.ControllerRevision{
			ObjectMeta: meta,
			Revision:   revision.Number,
			Data:       runtime.RawExtension{Raw: revision.data},
		})
	}
	return objects
}
