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

	"github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/released"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=restored-pods.cache.example.com;unconverted.cache.example.com,verbs=get;create;patch
// The API server lets only one who may read every CRD make a policy that has a CRD as its parameter.
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

// The names of the policies, and of their bindings.
const (
	// RestoredPods refuses a pod that would take over another namespace's shard.
	RestoredPods = "restored-pods.cache.example.com"
	// Unconverted refuses to create a Memcached through v1alpha1 while conversion is off, since its size would be dropped.
	Unconverted = "unconverted.cache.example.com"
)

const crdKind = "CustomResourceDefinition"

type (
	policySpec  = apply.ValidatingAdmissionPolicySpecApplyConfiguration
	bindingSpec = apply.ValidatingAdmissionPolicyBindingSpecApplyConfiguration
)

// Ensure makes them all. They go with the CRD, so they guard the caches for as long as there can be any.
func Ensure(ctx context.Context, c client.Client, crdName string) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := c.Get(ctx, client.ObjectKey{Name: crdName}, crd); err != nil {
		return fmt.Errorf("reading CRD %s: %w", crdName, err)
	}
	owner := applymeta.OwnerReference().WithAPIVersion(apiextensionsv1.SchemeGroupVersion.String()).
		WithKind(crdKind).WithName(crd.Name).WithUID(crd.UID)

	c = client.WithFieldOwner(c, kube.FieldManager)
	for name, build := range map[string]func(*apiextensionsv1.CustomResourceDefinition) (*policySpec, *bindingSpec){
		RestoredPods: restoredPods, Unconverted: unconverted,
	} {
		policy, binding := build(crd)
		binding.WithPolicyName(name).WithValidationActions(admissionv1.Deny)
		err := c.Apply(ctx,
			apply.ValidatingAdmissionPolicy(name).WithOwnerReferences(owner).WithSpec(policy), client.ForceOwnership)
		if err == nil {
			err = c.Apply(ctx,
				apply.ValidatingAdmissionPolicyBinding(name).WithOwnerReferences(owner).WithSpec(binding), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("applying the admission policy %s: %w; allow that, or run with --admission-policies=false",
				name, err)
		}
	}
	return nil
}

func creating(group, version, resource string) *apply.MatchResourcesApplyConfiguration {
	return apply.MatchResources().WithMatchPolicy(admissionv1.Exact).WithResourceRules(apply.NamedRuleWithOperations().
		WithOperations(admissionv1.Create).WithAPIGroups(group).WithAPIVersions(version).WithResources(resource))
}

func restoredPods(*apiextensionsv1.CustomResourceDefinition) (*policySpec, *bindingSpec) {
	ours := applymeta.LabelSelector().WithMatchLabels(resources.Managed)
	return apply.ValidatingAdmissionPolicySpec().
		WithMatchConstraints(creating("", "v1", "pods").WithObjectSelector(ours)).
		WithValidations(apply.Validation().WithExpression(released.IsAtHome).
			WithMessage("this pod belongs to a cache in another namespace, whose shards it would take over; " +
				"restore the Memcached, and the operator starts pods of its own")), &bindingSpec{}
}

func unconverted(crd *apiextensionsv1.CustomResourceDefinition) (*policySpec, *bindingSpec) {
	policy := apply.ValidatingAdmissionPolicySpec().
		WithParamKind(apply.ParamKind().WithAPIVersion(apiextensionsv1.SchemeGroupVersion.String()).WithKind(crdKind)).
		WithMatchConstraints(creating(crd.Spec.Group, v1alpha1.GroupVersion.Version, crd.Spec.Names.Plural)).
		WithValidations(apply.Validation().WithExpression("params.spec.conversion.strategy == 'Webhook'").
			WithMessage("a Memcached cannot be created through v1alpha1 while the conversion webhook is off; " +
				"try again once the operator runs, or use apiVersion cache.example.com/v1"))
	return policy, apply.ValidatingAdmissionPolicyBindingSpec().
		WithParamRef(apply.ParamRef().WithName(crd.Name).WithParameterNotFoundAction(admissionv1.AllowAction))
}
