package resources

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/cmdline"
	"github.com/example/memcached-operator/internal/operator/sizing"
)

const defaultConnections = 1024

// settings is all that users choose about a pod, in normal form. Its JSON names a revision, so a new
// field must be left out while unset: otherwise an upgrade of the operator restarts every shard.
type settings struct {
	Image          string              `json:"image,omitempty"`
	MemoryMiB      int64               `json:"memoryMiB"`
	Port           int32               `json:"port"`
	MaxConnections int32               `json:"maxConnections"`
	Threads        int32               `json:"threads"`
	MaxItemBytes   int64               `json:"maxItemBytes"`
	ExtraArgs      []string            `json:"extraArgs,omitempty"`
	Resources      cachev1.Resources   `json:"resources"`
	PodTemplate    cachev1.PodTemplate `json:"podTemplate"`
	RestartedAt    string              `json:"restartedAt,omitempty"`
	TLS            *cachev1.TLS        `json:"tls,omitempty"`
	Auth           *cachev1.Auth       `json:"auth,omitempty"`
	// Agent is all that monitoring asks of a pod, so turning that on restarts no pod that has one.
	Agent    bool `json:"agent,omitempty"`
	Handover bool `json:"handover,omitempty"`
	// TimeoutSeconds is unset at its default, and without Handover.
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
	// AgentResources is unset for a pod that has no agent.
	AgentResources cachev1.Resources `json:"agentResources,omitzero"`
	CommonMetadata cachev1.Metadata  `json:"commonMetadata,omitzero"`
	// Router lacks its replicas, which are no part of a pod.
	Router  *cachev1.Router  `json:"router,omitempty"`
	Storage *cachev1.Storage `json:"storage,omitempty"`
	// Hashed stands for sharding: Server. It is unset with a Router, which says as much.
	Hashed bool `json:"hashed,omitempty"`
	// Distrust is the value of DistrustAnnotation.
	Distrust string `json:"distrust,omitempty"`
	// KnowsLogins is all that further logins, or an overlap, ask of a pod: an agent that reads the operator's record.
	KnowsLogins bool `json:"knowsLogins,omitempty"`
	// Backed stands for copies: 2.
	Backed bool `json:"backed,omitempty"`
}

// newSettings repeats the schema's defaults, so that it also serves objects that no API server has seen. It takes a
// spec with no sharding for that of a new cache.
func newSettings(cache *cachev1.Memcached) settings {
	spec := cache.Spec.DeepCopy()
	memoryMiB := cmp.Or(spec.Memory, mebibytes(64)).Value() / sizing.MiB
	if spec.TLS != nil {
		spec.TLS.Port = cmp.Or(spec.TLS.Port, 11212)
	}
	handover, knowsLogins := spec.Rollout.Strategy != cachev1.RolloutReplace, false
	if auth := spec.Auth; auth != nil {
		knowsLogins = handover && (len(auth.AdditionalSecretNames) > 0 || auth.OverlapSeconds != nil)
		spec.Auth = &cachev1.Auth{SecretName: auth.SecretName, Protocol: cmp.Or(auth.Protocol, cachev1.AuthSASL)}
	}
	if !handover || float64(spec.Rollout.TimeoutSeconds) == contract.DefaultTimeout.Seconds() {
		spec.Rollout.TimeoutSeconds = 0
	}
	agent := spec.TLS != nil || spec.Auth != nil || spec.Monitoring.Enabled || handover || spec.Storage != nil
	if !agent || len(spec.Agent.Resources.Requests)+len(spec.Agent.Resources.Limits) == 0 {
		spec.Agent = cachev1.Agent{}
	}
	if len(spec.CommonMetadata.Labels)+len(spec.CommonMetadata.Annotations) == 0 {
		spec.CommonMetadata = cachev1.Metadata{}
	}
	if spec.Router != nil {
		spec.Router.Replicas = 0
	}
	if spec.Storage != nil {
		spec.Storage.Size = canonicalSize(spec.Storage.Size)
	}
	spec.PodTemplate.Patch = canonicalPatch(spec.PodTemplate.Patch)
	return settings{
		Image:          spec.Image,
		MemoryMiB:      memoryMiB,
		Port:           cmp.Or(spec.Port, 11211),
		MaxConnections: cmp.Or(spec.MaxConnections, defaultConnections),
		Threads:        cmp.Or(spec.Threads, 4),
		MaxItemBytes:   sizing.ItemBytes(cmp.Or(spec.MaxItemSize, mebibytes(1)).Value(), memoryMiB),
		ExtraArgs:      cmdline.Words(spec.ExtraArgs),
		Resources:      spec.Resources,
		PodTemplate:    spec.PodTemplate,
		RestartedAt:    cache.Annotations[cachev1.RestartedAtAnnotation],
		TLS:            spec.TLS,
		Auth:           spec.Auth,
		Agent:          agent,
		AgentResources: spec.Agent.Resources,
		CommonMetadata: spec.CommonMetadata,
		Handover:       handover,
		Router:         spec.Router,
		Storage:        spec.Storage,
		KnowsLogins:    knowsLogins,
		Distrust:       cache.Annotations[DistrustAnnotation],
		Hashed:         handover && spec.Router == nil && spec.Sharding != cachev1.ShardingClient,
		TimeoutSeconds: spec.Rollout.TimeoutSeconds,
		Backed:         spec.Copies > 1,
	}
}

// Replicas is the number of shards that the spec asks for.
func Replicas(cache *cachev1.Memcached) int {
	return int(ptr.Deref(cache.Spec.Replicas, 1))
}

func (s settings) logsInWith(protocol cachev1.AuthProtocol) bool {
	return s.Auth != nil && s.Auth.Protocol == protocol
}

// reservesItsCPU reports whether the user aims for the class Guaranteed, which every container must fit.
func (s settings) reservesItsCPU() bool {
	limit, request := s.Resources.Limits.Cpu(), s.Resources.Requests.Cpu()
	return !limit.IsZero() && (request.IsZero() || request.Equal(*limit))
}

func (s settings) neededMemory() *resource.Quantity {
	limit := sizing.LimitMiB(s.MemoryMiB, s.shape().serverConnections()) + s.shape().serverTLSMiB()
	if s.Storage != nil {
		limit += s.store().memoryMiB()
	}
	return mebibytes(limit)
}

func mebibytes(n int64) *resource.Quantity {
	return resource.NewQuantity(n*sizing.MiB, resource.BinarySI)
}
