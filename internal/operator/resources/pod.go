package resources

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// DefaultImage is the memcached image when neither the spec nor the operator's environment names one.
const DefaultImage = "docker.io/library/memcached:1.6.45"

// TemplateAnnotation identifies a pod's template. Unlike a revision's name, it stays the same when a
// spec change leaves the pod as it was, so such a change restarts nothing.
const TemplateAnnotation = "cache.example.com/template"

// DistrustAnnotation restarts the shards as the users' own annotation does, when an authority leaves their Secret.
const DistrustAnnotation = "cache.example.com/distrust"

// memcacheUser is the official image's user. The image gives only its name, and runAsNonRoot needs
// the number.
const memcacheUser = 11211

// lostAfterSeconds is how long a pod stays on a node that is marked unreachable. Kubernetes would wait for 5 minutes,
// and the shard be out meanwhile. It evicts nothing when all nodes seem lost at once.
const lostAfterSeconds = 10

// withoutSCC are the namespaces in which OpenShift picks no user.
var withoutSCC = []string{"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"}

// Defaults is what the operator, rather than the user, decides about a pod.
type Defaults struct {
	// Image replaces DefaultImage.
	Image string
	// AgentImage replaces DefaultAgentImage.
	AgentImage string
	// PlatformPicksUser leaves the user and group unset, as OpenShift requires.
	PlatformPicksUser bool
	// Linger, if set, is how long a leaving pod routes on.
	Linger time.Duration
	// ClusterDomain, if set, makes the servers' names full ones. It is no part of a pod.
	ClusterDomain string
}

// podTemplate is the pod that every shard of a revision runs, less what Deployment adds per shard. With an error,
// it lacks the patch.
func podTemplate(cache *cachev1.Memcached, s settings, defaults Defaults) (_ corev1.PodTemplateSpec, err error) {
	s = s.shard()
	isPlacedByDefault := s.PodTemplate.Affinity == nil || s.PodTemplate.Affinity.PodAntiAffinity == nil
	template := basePod(cache, s, defaults)
	if s.Backed && isPlacedByDefault {
		template.Spec.Affinity.PodAntiAffinity = keepCopiesApart(Selector(cache))
	}
	s.shape().addContainers(&template, cache, defaults)
	if s.Storage != nil {
		addStorage(&template, s)
	}
	exemptOwnShard(&template, ShardSelector(cache, 0))
	template.Spec, err = applyPatch(template.Spec, s.PodTemplate.Patch)
	if HandsOver(template.Labels) {
		// The agent ends a memcached that hangs. A probe could not tell that from a hung agent, or a frozen pod.
		template.Spec.ShareProcessNamespace = cmp.Or(template.Spec.ShareProcessNamespace, new(true))
	}
	for key, value := range map[string]string{
		cachev1.RestartedAtAnnotation: s.RestartedAt, DistrustAnnotation: s.Distrust,
	} {
		if value != "" {
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, key, value)
		}
	}
	finishPod(&template, Selector(cache))
	return template, err
}

// basePod has no container yet.
func basePod(cache *cachev1.Memcached, s settings, defaults Defaults) corev1.PodTemplateSpec {
	custom, common := s.PodTemplate, commonMeta(cache)
	defaults.PlatformPicksUser = defaults.PlatformPicksUser && !slices.Contains(withoutSCC, cache.Namespace)
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      labels.Merge(common.Labels, custom.Labels),
			Annotations: labels.Merge(common.Annotations, custom.Annotations),
		},
		Spec: corev1.PodSpec{
			Subdomain:                    headlessName(cache),
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			SecurityContext:              podSecurity(custom.SecurityContext, defaults),
			ServiceAccountName:           custom.ServiceAccountName,
			ImagePullSecrets:             custom.ImagePullSecrets,
			PriorityClassName:            custom.PriorityClassName,
			NodeSelector:                 custom.NodeSelector,
			Tolerations:                  tolerations(custom.Tolerations),
			Affinity:                     defaultAffinity(Selector(cache), custom.Affinity),
			TopologySpreadConstraints:    custom.TopologySpreadConstraints,
		},
	}
}

// finishPod takes the selector of the pods that it is spread among.
func finishPod(template *corev1.PodTemplateSpec, peers labels.Set) {
	for i := range template.Spec.TopologySpreadConstraints {
		spread := &template.Spec.TopologySpreadConstraints[i]
		spread.LabelSelector = cmp.Or(spread.LabelSelector, &metav1.LabelSelector{MatchLabels: peers})
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, TemplateAnnotation, digest(template))
}

// tolerations leave it to the user's own, if one of them covers an unreachable node.
func tolerations(custom []corev1.Toleration) []corev1.Toleration {
	if slices.ContainsFunc(custom, func(t corev1.Toleration) bool {
		return (t.Key == corev1.TaintNodeUnreachable || t.Key == "") &&
			(t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
	}) {
		return custom
	}
	return append(custom, corev1.Toleration{
		Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
		TolerationSeconds: new(int64(lostAfterSeconds)),
	})
}

func podSecurity(custom *corev1.PodSecurityContext, defaults Defaults) *corev1.PodSecurityContext {
	security := cmp.Or(custom, &corev1.PodSecurityContext{})
	security.RunAsNonRoot = cmp.Or(security.RunAsNonRoot, new(true))
	security.SeccompProfile = cmp.Or(security.SeccompProfile,
		&corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	if !defaults.PlatformPicksUser {
		security.RunAsUser = cmp.Or(security.RunAsUser, new(int64(memcacheUser)))
		security.RunAsGroup = cmp.Or(security.RunAsGroup, new(int64(memcacheUser)))
	}
	return security
}

func containerSecurity() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}
