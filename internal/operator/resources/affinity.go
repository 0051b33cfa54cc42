package resources

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// ownShard stands for the shard's number in a revision's anti-affinity. A successor must not avoid the
// pod that it replaces, or each rollout would push it toward the other shards, or find it no node at all.
const ownShard = "own-shard"

func requirement(key string, operator metav1.LabelSelectorOperator, value string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
}

func otherShards() metav1.LabelSelectorRequirement {
	return requirement(cachev1.ShardLabel, metav1.LabelSelectorOpNotIn, ownShard)
}

// otherCopy stands for the pods of the shard's other Deployment.
const otherCopy = "other-copy"

func ownShardsOtherCopy() []metav1.LabelSelectorRequirement {
	return []metav1.LabelSelectorRequirement{
		requirement(cachev1.ShardLabel, metav1.LabelSelectorOpIn, ownShard),
		requirement(cachev1.CopyLabel, metav1.LabelSelectorOpIn, otherCopy),
	}
}

// keepCopiesApart demands separate nodes, and prefers separate zones. Other shards count for little, and by node alone,
// or a zone with several of those could outweigh that of the other copy.
func keepCopiesApart(shards labels.Set) *corev1.PodAntiAffinity {
	from := func(topology string, pods ...metav1.LabelSelectorRequirement) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{
			TopologyKey: topology, LabelSelector: &metav1.LabelSelector{MatchLabels: shards, MatchExpressions: pods},
		}
	}
	return &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			from(corev1.LabelHostname, ownShardsOtherCopy()...),
		},
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 5, PodAffinityTerm: from(corev1.LabelHostname, otherShards())},
			{Weight: 100, PodAffinityTerm: from(corev1.LabelTopologyZone, ownShardsOtherCopy()...)},
		},
	}
}

// defaultAffinity prefers separate nodes and zones. A spread constraint on zones would not do: the scheduler
// then gives no score at all to nodes without a zone label.
func defaultAffinity(shards labels.Set, custom *corev1.Affinity) *corev1.Affinity {
	result := cmp.Or(custom, &corev1.Affinity{})
	result.PodAntiAffinity = cmp.Or(result.PodAntiAffinity, preferApart(metav1.LabelSelector{
		MatchLabels: shards, MatchExpressions: []metav1.LabelSelectorRequirement{otherShards()},
	}))
	return result
}

// preferApart is by node and by zone. The zone has the greater weight, since Karpenter gives up the heaviest preference
// first. To the scheduler that is all one: a pod on the same node is in the same zone too.
func preferApart(from metav1.LabelSelector) *corev1.PodAntiAffinity {
	return &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
		{Weight: 50, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &from}},
		{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey: corev1.LabelTopologyZone, LabelSelector: from.DeepCopy(),
		}},
	}}
}

// exemptOwnShard rewrites each required anti-affinity that the pod itself matches. A selector cannot say "but not both
// of these labels", so a term that also covers other pods becomes two.
func exemptOwnShard(template *corev1.PodTemplateSpec, firstShard labels.Set) {
	anti := template.Spec.Affinity.PodAntiAffinity
	own, cache := labels.Merge(template.Labels, firstShard), firstShard[cachev1.NameLabel]
	var terms []corev1.PodAffinityTerm
	for _, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		keys := slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys)
		if err != nil || !selector.Matches(own) || slices.Contains(keys, cachev1.ShardLabel) ||
			slices.Contains(term.MismatchLabelKeys, cachev1.NameLabel) {
			terms = append(terms, term)
			continue
		}
		narrowed := func(by ...metav1.LabelSelectorRequirement) corev1.PodAffinityTerm {
			term := *term.DeepCopy()
			term.LabelSelector.MatchExpressions = append(term.LabelSelector.MatchExpressions, by...)
			return term
		}
		if _, onlyOwn := selector.RequiresExactMatch(cachev1.NameLabel); onlyOwn || slices.Contains(keys, cachev1.NameLabel) {
			terms = append(terms, narrowed(otherShards()))
		} else {
			terms = append(terms,
				narrowed(requirement(cachev1.NameLabel, metav1.LabelSelectorOpIn, cache), otherShards()),
				narrowed(requirement(cachev1.NameLabel, metav1.LabelSelectorOpNotIn, cache)))
		}
		if HasBackups(own) { // which is no successor
			terms = append(terms,
				narrowed(append(ownShardsOtherCopy(), requirement(cachev1.NameLabel, metav1.LabelSelectorOpIn, cache))...))
		}
	}
	anti.RequiredDuringSchedulingIgnoredDuringExecution = terms
}

// fillInShard replaces ownShard and otherCopy. The second Deployment also avoids a pod from before there were two.
func fillInShard(anti *corev1.PodAntiAffinity, shard int, isSecond bool) {
	terms := slices.Clone(anti.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range anti.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	for _, term := range terms {
		requirements := cmp.Or(term.LabelSelector, &metav1.LabelSelector{}).MatchExpressions
		for i, r := range requirements {
			if r.Key == cachev1.ShardLabel && slices.Equal(r.Values, []string{ownShard}) {
				r.Values[0] = strconv.Itoa(shard)
			}
			if r.Key == cachev1.CopyLabel && slices.Equal(r.Values, []string{otherCopy}) {
				r.Values[0] = secondCopy
				if isSecond {
					requirements[i].Operator = metav1.LabelSelectorOpNotIn
				}
			}
		}
	}
}
