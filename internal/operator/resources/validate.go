package resources

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/cmdline"
)

// Validate finds all that the schema cannot. Each fault names its field and the fix.
func Validate(cache *cachev1.Memcached) error {
	s := newSettings(cache)
	var misplaced error
	if _, found := s.PodTemplate.Annotations[cachev1.RestartedAtAnnotation]; found {
		misplaced = fmt.Errorf("spec.podTemplate.annotations: move %s to metadata.annotations", cachev1.RestartedAtAnnotation)
	}
	_, badPatch := podTemplate(cache, newSettings(cache), Defaults{})
	return errors.Join(s.validateExtraArgs(), misplaced, s.asMeant().shard().validateMemory(), s.validateRouter(),
		s.validateStorage(),
		validateResources("agent", s.AgentResources, s.leastAgentMiB()), s.validatePorts(contract.PrivatePort), badPatch,
		validateLabels(cache, "spec.podTemplate.labels", s.PodTemplate.Labels),
		validateLabels(cache, "spec.monitoring.labels", cache.Spec.Monitoring.Labels),
		validateMetadata("spec.commonMetadata", cache.Spec.CommonMetadata),
		validateMetadata("spec.service", cache.Spec.Service.Metadata))
}

// ValidateForLayout finds what only a cache with sharding: Server cannot have.
func ValidateForLayout(cache *cachev1.Memcached) error {
	return newSettings(cache).validatePorts(contract.LinkPort)
}

// leastAgentMiB counts no clients for a shard behind routers.
func (s settings) leastAgentMiB() int64 {
	if s.Router != nil {
		s.TLS, s.MaxConnections = nil, 0
	}
	return s.shape().agentMemory().Least
}

func (s settings) validateRouter() (faults error) {
	if s.Router == nil {
		return nil
	}
	if !s.Handover {
		faults = errors.New("spec.router needs spec.rollout.strategy: Handover; set that, or remove the router")
	}
	return errors.Join(faults, validateResources("router", s.Router.Resources, s.routerMemory().Least))
}

func validateResources(part string, given cachev1.Resources, neededMiB int64) (faults error) {
	if limit, has := given.Limits["memory"]; has && limit.Cmp(*mebibytes(neededMiB)) < 0 {
		faults = fmt.Errorf("spec.%s.resources.limits.memory is %s, but the %[1]s needs %[3]s: raise the limit, or remove it",
			part, &limit, mebibytes(neededMiB))
	}
	for _, name := range slices.Sorted(maps.Keys(given.Limits)) {
		if request, limit := given.Requests[name], given.Limits[name]; request.Cmp(limit) > 0 {
			faults = errors.Join(faults, fmt.Errorf(
				"spec.%s.resources.requests.%s is %s, above the limit of %s: lower it or remove it",
				part, name, &request, &limit))
		}
	}
	return faults
}

func (s settings) validateExtraArgs() error {
	user := podSecurity(s.PodTemplate.SecurityContext.DeepCopy(), Defaults{}).RunAsUser
	faults := cmdline.CheckExtra(s.ExtraArgs, cmdline.Pod{User: *user, Storage: s.Storage != nil})
	faults = append(faults, s.shape().checkExtraArgs()...)
	for i, fault := range faults {
		faults[i] = fmt.Errorf("spec.extraArgs: %w", fault)
	}
	return errors.Join(faults...)
}

func (s settings) validateMemory() (faults error) {
	limit, given := s.Resources.Limits["memory"]
	if needed := s.neededMemory(); given && limit.Cmp(*needed) < 0 {
		faults = fmt.Errorf("spec.resources.limits.memory is %s, but %s of items and %d connections need %s: "+
			"raise the limit%s", &limit, mebibytes(s.MemoryMiB), s.MaxConnections, needed, s.otherWaysToFit(limit))
	}
	if request := s.Resources.Requests.Memory(); given && request.Cmp(limit) > 0 {
		faults = errors.Join(faults, fmt.Errorf(
			"spec.resources.requests.memory is %s, above the limit of %s: lower it or remove it", request, &limit))
	}
	return faults
}

func (s settings) otherWaysToFit(limit resource.Quantity) string {
	const leastMiB = 16
	fits := int64(sort.Search(int(s.MemoryMiB), func(memoryMiB int) bool {
		s.MemoryMiB = int64(memoryMiB)
		return s.neededMemory().Cmp(limit) > 0
	})) - 1
	if fits < leastMiB {
		return ", or remove it"
	}
	return fmt.Sprintf(", remove it, or lower spec.memory to %dMi", fits)
}

// asMeant takes the sizes from a chart's command line, so that the message which refuses them also says if they fit.
func (s settings) asMeant() settings {
	s.MemoryMiB = cmp.Or(cmdline.Number(s.ExtraArgs, 'm'), s.MemoryMiB)
	s.MaxConnections = cmp.Or(int32(cmdline.Number(s.ExtraArgs, 'c')), s.MaxConnections)
	return s
}

func (s settings) validateStorage() error {
	if s.Storage == nil {
		return nil
	}
	return s.store().validate(s.MemoryMiB, s.MaxItemBytes)
}

func (s settings) validatePorts(lastOfAgent int32) error {
	check := func(field string, port int32) error {
		if s.Agent && port >= contract.HTTPPort && port <= lastOfAgent {
			return fmt.Errorf("%s is %d, but the agent needs the ports %d to %d; choose another",
				field, port, contract.HTTPPort, lastOfAgent)
		}
		return nil
	}
	endpoint := s.endpoint()
	return errors.Join(check("spec.port", endpoint.Port), check("spec.tls.port", endpoint.TLSPort))
}

func validateLabels(cache *cachev1.Memcached, field string, theirs map[string]string) (faults error) {
	ours := labels.Merge(Managed, Selector(cache))
	for _, key := range slices.Sorted(maps.Keys(theirs)) {
		wouldPassForHandover := handoverLabel.Has(key) && cache.Spec.Rollout.Strategy == cachev1.RolloutReplace
		if key == cachev1.ShardLabel || key == cachev1.RouterLabel || key == cachev1.CopyLabel || layoutLabel.Has(key) ||
			wouldPassForHandover || ours.Has(key) && ours[key] != theirs[key] {
			faults = errors.Join(faults, fmt.Errorf("%s: the operator sets %s; remove it", field, key))
		}
	}
	return faults
}
