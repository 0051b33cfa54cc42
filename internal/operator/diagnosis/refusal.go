package diagnosis

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// What a LimitRange and a quota say. A LimitRange does not name the container.
var (
	outOfRange = regexp.MustCompile(
		`(?:min|max)imum (\S+) usage per Container is [^ ,]+, but (request|limit) is (\d[\d.]*[a-zA-Z]*)`)
	unspecified = regexp.MustCompile(`([\w./-]+) (?:usage|max limit to request ratio) per Container is \S+ +` +
		`(?:but no|No) (request|limit) is specified`)
	overRatio = regexp.MustCompile(
		`([\w./-]+) max limit to request ratio per Container is [^ ,]+, but provided ratio is ([\d.]+)`)
	unmetered = regexp.MustCompile(`(?:limits\.|requests\.)?([\w-]+) for: ([\w,-]+)`)
)

// Refusal is the problem of a pod that the API server will not admit. fields gives each container's field for
// resources, where it has one.
func Refusal(pod corev1.PodSpec, fields map[string]string, words string) *Problem {
	var advice []string
	for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		if name := refusedResource(c, words); name != "" {
			field, own := fields[c.Name]
			if !own {
				field = "spec.podTemplate.patch"
			}
			advice = append(advice, fmt.Sprintf("For container %s, set the %s request and limit in %s.", c.Name, name, field))
		}
	}
	switch {
	case len(advice) > 0:
	case strings.Contains(words, "exceeded quota"):
		advice = []string{
			"Raise the quota, or lower spec.memory, spec.replicas or spec.resources; a rollout needs room for one more pod.",
		}
	case strings.Contains(words, "PodSecurity"):
		advice = []string{"Change spec.podTemplate.securityContext or spec.podTemplate.patch."}
	default:
		advice = []string{PolicyAdvice(words)}
	}
	return Problemf(cachev1.ReasonPodRejected, "The cluster refuses the pod. %s", strings.Join(advice, " ")).
		Quoting("The API server", words)
}

// PolicyAdvice is for a refusal in a policy's own words.
func PolicyAdvice(words string) string {
	if words = strings.ToLower(words); strings.Contains(words, "label") || strings.Contains(words, "annotation") {
		return "If a policy wants a label or an annotation, add it to spec.commonMetadata."
	}
	return "Change the spec, or the quota or policy."
}

// refusedResource returns the container's resource that the words are about, if any.
func refusedResource(c corev1.Container, words string) corev1.ResourceName {
	amount := func(name, kind string) (resource.Quantity, bool) {
		limit, hasLimit := c.Resources.Limits[corev1.ResourceName(name)]
		if request, has := c.Resources.Requests[corev1.ResourceName(name)]; has && kind == "request" {
			return request, true
		}
		return limit, hasLimit // a request defaults to it
	}
	for _, m := range outOfRange.FindAllStringSubmatch(words, -1) {
		refused, err := resource.ParseQuantity(m[3])
		if got, has := amount(m[1], m[2]); err == nil && has && got.Equal(refused) {
			return corev1.ResourceName(m[1])
		}
	}
	for _, m := range unspecified.FindAllStringSubmatch(words, -1) {
		if _, has := amount(m[1], m[2]); !has {
			return corev1.ResourceName(m[1])
		}
	}
	for _, m := range overRatio.FindAllStringSubmatch(words, -1) {
		name := m[1]
		request, _ := amount(name, "request")
		limit, _ := amount(name, "limit")
		refused, _ := strconv.ParseFloat(strings.TrimSuffix(m[2], "."), 64)
		if math.Abs(limit.AsApproximateFloat64()/request.AsApproximateFloat64()-refused) < 0.001 {
			return corev1.ResourceName(name)
		}
	}
	for _, m := range unmetered.FindAllStringSubmatch(words, -1) {
		if strings.Contains(words, "must specify") && slices.Contains(strings.Split(m[2], ","), c.Name) {
			return corev1.ResourceName(m[1])
		}
	}
	return ""
}
