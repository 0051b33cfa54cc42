package resources

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"
)

const (
	patchField    = "spec.podTemplate.patch"
	maxPatchBytes = 32 << 10
)

// hugeExponent finds a quantity that would take hours to parse.
var hugeExponent = regexp.MustCompile(`"[ ]*[-+]?[0-9.]+[eE]-[0-9]{4,}[ ]*"|"[ ]*[-+]?[0-9.]+[eE]\+?[0-9]{7,}[ ]*"`)

// canonicalPatch gives a patch one spelling, and none at all if it is empty.
func canonicalPatch(patch *runtime.RawExtension) *runtime.RawExtension {
	var fields map[string]any
	if patch == nil || json.Unmarshal(patch.Raw, &fields) != nil {
		return patch
	}
	if len(fields) == 0 {
		return nil
	}
	raw, _ := json.Marshal(fields) // which came from JSON
	return &runtime.RawExtension{Raw: raw}
}

// applyPatch returns the pod with the user's patch, or why that cannot be had.
func applyPatch(pod corev1.PodSpec, patch *runtime.RawExtension) (corev1.PodSpec, error) {
	if patch == nil {
		return pod, nil
	}
	if err := checkPatchSyntax(patch.Raw); err != nil {
		return pod, err
	}
	var result corev1.PodSpec
	merged, err := json.Marshal(pod)
	if err == nil {
		merged, err = strategicpatch.StrategicMergePatch(merged, patch.Raw, result)
	}
	if err == nil {
		err = json.Unmarshal(merged, &result)
	}
	if err != nil {
		return pod, fmt.Errorf("%s cannot be merged: %.300w", patchField, err)
	}
	if err := checkPatched(pod, result); err != nil {
		return pod, err
	}
	// A merge puts the patch's containers first, where kubectl logs would take one for the default.
	own := slices.IndexFunc(result.Containers, named(pod.Containers[0].Name))
	result.Containers = slices.Concat(result.Containers[own:own+1], result.Containers[:own], result.Containers[own+1:])
	return result, nil
}

func checkPatchSyntax(patch []byte) error {
	if len(patch) > maxPatchBytes {
		return fmt.Errorf("%s has %d bytes; the most is %d", patchField, len(patch), maxPatchBytes)
	}
	if number := hugeExponent.Find(patch); number != nil {
		return fmt.Errorf("%s holds %.40s, whose exponent is out of range", patchField, number)
	}
	unknown, err := strictjson.UnmarshalStrict(patch, &corev1.PodSpec{})
	if err = errors.Join(append(unknown, err)...); err != nil {
		return fmt.Errorf("%s must hold fields of a pod's spec, such as containers or volumes, with no directive; "+
			"labels and annotations go in spec.podTemplate: %.300w", patchField, err)
	}
	return nil
}

// patchGuard collects what a patch has changed and must not.
type patchGuard struct{ faults []error }

// keeps takes the field that does the job, if there is one.
func keeps[T any](g *patchGuard, path string, before, after T, instead string) {
	if equality.Semantic.DeepEqual(before, after) {
		return
	}
	fix := "remove that"
	if instead != "" {
		fix = "use " + instead
	}
	g.faults = append(g.faults, fmt.Errorf("%s changes %s, which the operator sets; %s", patchField, path, fix))
}

// keepsEach lets a list grow.
func keepsEach[T any](g *patchGuard, path string, before, after []T, name func(T) string) {
	for _, item := range before {
		same := slices.DeleteFunc(slices.Clone(after), func(other T) bool { return name(other) != name(item) })
		keeps(g, fmt.Sprintf("%s[%s]", path, name(item)), []T{item}, same, "another name or path")
	}
}

func checkPatched(before, after corev1.PodSpec) error {
	g := &patchGuard{}
	keeps(g, "affinity", before.Affinity, after.Affinity, "spec.podTemplate.affinity")
	keeps(g, "tolerations", before.Tolerations, after.Tolerations, "spec.podTemplate.tolerations")
	keeps(g, "nodeName", before.NodeName, after.NodeName, "spec.podTemplate.nodeSelector")
	keeps(g, "hostname", before.Hostname, after.Hostname, "")
	keeps(g, "hostnameOverride", before.HostnameOverride, after.HostnameOverride, "")
	keeps(g, "setHostnameAsFQDN", before.SetHostnameAsFQDN, after.SetHostnameAsFQDN, "")
	keeps(g, "subdomain", before.Subdomain, after.Subdomain, "")
	keeps(g, "hostNetwork", before.HostNetwork, after.HostNetwork, "spec.service.type")
	keeps(g, "terminationGracePeriodSeconds", before.TerminationGracePeriodSeconds, after.TerminationGracePeriodSeconds,
		"spec.rollout.timeoutSeconds, with Handover")
	if before.ShareProcessNamespace != nil {
		keeps(g, "shareProcessNamespace", before.ShareProcessNamespace, after.ShareProcessNamespace, "")
	}
	keepsEach(g, "volumes", before.Volumes, after.Volumes, func(v corev1.Volume) string { return v.Name })
	g.containers("containers", before.Containers, after.Containers, before.InitContainers)
	g.containers("initContainers", before.InitContainers, after.InitContainers, before.Containers)
	return errors.Join(g.faults...)
}

// containers also takes the operator's containers of the pod's other list.
func (g *patchGuard) containers(list string, before, after, elsewhere []corev1.Container) {
	for _, own := range before {
		if i := slices.IndexFunc(after, named(own.Name)); i >= 0 {
			g.container(fmt.Sprintf("%s[%s]", list, own.Name), own, after[i])
		} else {
			keeps(g, list, own.Name, "", "")
		}
	}
	for _, c := range after {
		var fix string
		switch {
		case slices.ContainsFunc(before, named(c.Name)):
			continue
		case slices.ContainsFunc(elsewhere, named(c.Name)):
			fix = "with this spec it is in the pod's other list of containers; move it there"
		case c.Name == AgentContainer:
			fix = "that name is the operator's, and this spec has no agent; remove it"
		case c.Image == "":
			fix = "it has no image, and is none of the operator's; correct the name, or give it one"
		case list == "containers" && before[0].Name == AgentContainer && c.ReadinessProbe != nil:
			fix = "its probe would fail in an eviction, while the pod must serve on; " +
				"move it to initContainers, with restartPolicy: Always"
		default:
			continue
		}
		g.faults = append(g.faults, fmt.Errorf("%s names %s[%.63s], but %s", patchField, list, c.Name, fix))
	}
}

func (g *patchGuard) container(path string, before, after corev1.Container) {
	image, args, resources := "spec.image", "spec.extraArgs", "spec.resources"
	if before.Name == AgentContainer {
		image, args, resources = "the operator's RELATED_IMAGE_AGENT", "", "spec.agent.resources"
	}
	keeps(g, path+".image", before.Image, after.Image, image)
	keeps(g, path+".command", before.Command, after.Command, args)
	keeps(g, path+".args", before.Args, after.Args, args)
	keeps(g, path+".resources", before.Resources, after.Resources, resources)
	keeps(g, path+".ports", before.Ports, after.Ports, "spec.port or spec.service")
	keeps(g, path+".startupProbe", before.StartupProbe, after.StartupProbe, "")
	keeps(g, path+".readinessProbe", before.ReadinessProbe, after.ReadinessProbe, "")
	keeps(g, path+".livenessProbe", before.LivenessProbe, after.LivenessProbe, "")
	keeps(g, path+".lifecycle", before.Lifecycle, after.Lifecycle, "")
	keeps(g, path+".restartPolicy", before.RestartPolicy, after.RestartPolicy, "")
	keeps(g, path+".terminationMessagePath", before.TerminationMessagePath, after.TerminationMessagePath, "")
	keepsEach(g, path+".env", before.Env, after.Env, func(v corev1.EnvVar) string { return v.Name })
	keepsEach(g, path+".volumeMounts", before.VolumeMounts, after.VolumeMounts,
		func(m corev1.VolumeMount) string { return m.MountPath })
}

func named(name string) func(corev1.Container) bool {
	return func(c corev1.Container) bool { return c.Name == name }
}
