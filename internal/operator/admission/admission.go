// Package admission has the API server refuse what the operator could only undo too late, or not at all while it is
// down. An OLM bundle cannot hold an admission policy, so the operator makes its own.
package admission

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=restored-pods.cache.example.com,verbs=create;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=memcacheds.cache.example.com,verbs=get

// RestoredPods names the policy, and its binding, that refuses a pod which would take over another namespace's shard.
const RestoredPods = "restored-pods.cache.example.com"

// Ensure makes both. They go with the CRD, so they guard the caches for as long as there can be any.
func Ensure(ctx context.Context, c client.Client, crdName string) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := c.Get(ctx, client.ObjectKey{Name: crdName}, &crd); err != nil {
		return fmt.Errorf("reading CRD %s: %w", crdName, err)
	}
	owner := applymeta.OwnerReference().WithAPIVersion(apiextensionsv1.SchemeGroupVersion.String()).
		WithKind("CustomResourceDefinition").WithName(crd.Name).WithUID(crd.UID)

	newPods := apply.NamedRuleWithOperations().
		WithOperations(admissionv1.Create).WithAPIGroups("").WithAPIVersions("v1").WithResources("pods")
	policy := apply.ValidatingAdmissionPolicy(RestoredPods).WithOwnerReferences(owner).WithSpec(
		apply.ValidatingAdmissionPolicySpec().
			WithMatchConstraints(apply.MatchResources().WithResourceRules(newPods).
				WithObjectSelector(applymeta.LabelSelector().WithMatchLabels(resources.Managed))).
			WithValidations(apply.Validation().WithExpression(released.IsAtHome).
				WithMessage("this pod belongs to a cache in another namespace, whose shards it would take over; " +
					"restore the Memcached, and the operator starts pods of its own")))
	binding := apply.ValidatingAdmissionPolicyBinding(RestoredPods).WithOwnerReferences(owner).WithSpec(
		apply.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(RestoredPods).WithValidationActions(admissionv1.Deny))

	c = client.WithFieldOwner(c, kube.FieldManager)
	err := c.Apply(ctx, policy, client.ForceOwnership)
	if err == nil {
		err = c.Apply(ctx, binding, client.ForceOwnership)
	}
	if err != nil {
		return fmt.Errorf("applying the admission policy %s: %w; allow that, or run with --admission-policies=false",
			RestoredPods, err)
	}
	return nil
}
