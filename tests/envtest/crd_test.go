package envtest_test

import (
	"maps"
	"os/exec"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"sigs.k8s.io/yaml"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/releases"
)

// expectOnlyAdditions allows new optional fields, and other descriptions.
func expectOnlyAdditions(path string, was, is apiextensionsv1.JSONSchemaProps) {
	GinkgoHelper()
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		expectOnlyAdditions(path+"."+name, was.Properties[name], is.Properties[name])
	}
	if was.Items != nil && is.Items != nil {
		expectOnlyAdditions(path+"[]", *was.Items.Schema, *is.Items.Schema)
		is.Items = was.Items
	}
	is.Properties, is.Description = was.Properties, was.Description
	// The changelog has the step that gets these past OLM v1's preflight. The new rules are only about new fields.
	switch path {
	case "v1.spec.rollout.strategy", "v1.spec.replicas", "v1.spec.router.replicas":
		is.Default = was.Default
	case "v1.spec.access":
		is.XValidations[0].Message = was.XValidations[0].Message
	case "v1.spec":
		newFields := []string{".sharding", ".auth.additionalSecretNames", ".copies", ".autoscaling"}
		is.XValidations = slices.DeleteFunc(is.XValidations, func(rule apiextensionsv1.ValidationRule) bool {
			return slices.Contains(newFields, rule.FieldPath)
		})
	}
	Expect(is).To(BeComparableTo(was), path)
}

var _ = DescribeTable("A CRD fits kubectl apply, and has only gained fields since the release, as OLM v1 demands",
	func(plural string) {
		file := "config/crd/bases/cache.example.com_" + plural + ".yaml"
		Expect(len(Must(yaml.YAMLToJSON([]byte(ReadFile(file)))))).
			To(BeNumerically("<", validation.TotalAnnotationSizeLimitB-4096))

		var released, today apiextensionsv1.CustomResourceDefinition
		inGit, err := exec.Command("git", "show", releases.Last().Commit+":"+file).Output()
		Expect(err).NotTo(HaveOccurred(), "in a shallow clone, run: git fetch --unshallow")
		Expect(yaml.Unmarshal(inGit, &released)).To(Succeed())
		Expect(yaml.Unmarshal([]byte(ReadFile(file)), &today)).To(Succeed())
		for i, was := range released.Spec.Versions {
			expectOnlyAdditions(was.Name, *was.Schema.OpenAPIV3Schema, *today.Spec.Versions[i].Schema.OpenAPIV3Schema)
		}
	},
	Entry(nil, "memcacheds"), Entry(nil, "demos"),
)
