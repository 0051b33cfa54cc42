package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// permissions returns those of the first role in a file, each as "verb resource".
func permissions(file string) sets.Set[string] {
	GinkgoHelper()
	var role rbacv1.ClusterRole
	Expect(yaml.Unmarshal([]byte(Documents(ReadFile(file))[0]), &role)).To(Succeed())
	all := sets.New[string]()
	for _, rule := range role.Rules {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				all.Insert(verb + " " + resource)
			}
		}
	}
	return all
}

var _ = Describe("The Role of a namespaced install", func() {
	It("is the generated cluster role, less what is cluster-wide", func() {
		generated, namespaced := permissions("config/rbac/role.yaml"), permissions("config/namespaced/access.yaml")
		Expect(sets.List(generated.Difference(namespaced))).To(ConsistOf(
			"list namespaces", "watch namespaces", "get customresourcedefinitions", "patch customresourcedefinitions",
			"get validatingadmissionpolicies", "get validatingadmissionpolicybindings",
			"create validatingadmissionpolicies", "patch validatingadmissionpolicies",
			"create validatingadmissionpolicybindings", "patch validatingadmissionpolicybindings"))
		Expect(sets.List(namespaced.Difference(generated))).To(ConsistOf("get namespaces"))
	})
})
