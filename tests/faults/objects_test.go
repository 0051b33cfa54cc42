//go:build chaos

package faults_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// bystanders are others' objects that an operator could take for its own. The first has the name of a fifth shard.
var bystanders = []string{"pages-4", "pages-7", "pages-copy"}

func addBystanders(ns Namespace) {
	GinkgoHelper()
	const labels = `{app.kubernetes.io/managed-by: memcached-operator,
		cache.example.com/name: pages, cache.example.com/shard: "7"}`
	ns.Add(fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{name: web, port: 80}]}}",
		bystanders[0]))
	ns.Add(fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s, labels: %s}, spec: {clusterIP: None}}",
		bystanders[1], labels))
	ns.Add(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: %s}}", bystanders[2], labels))
}

// templateHash covers the namespace too, with Handover.
var templateHash = regexp.MustCompile(`("` + resources.TemplateAnnotation + `":")\w+`)

// lastMove is all of a layout at rest but its number of shards.
var lastMove = regexp.MustCompile(`,?\\"(epoch|from|converts|since)\\":\w+`)

// lastKeys has, for ten minutes, the handover key that a cache had before it was bare memcached.
var lastKeys = regexp.MustCompile(`,"` + contract.LastKeysFile + `":"\[[^]]*]"`)

// objectsOf returns all but the bystanders in a cache's namespace as JSON, less what differs between two installs.
func objectsOf(cache Cache) (string, error) {
	objects := map[string]client.Object{}
	for _, kind := range []client.ObjectList{
		&appsv1.ControllerRevisionList{}, &appsv1.DeploymentList{}, &corev1.ServiceList{}, &corev1.SecretList{},
		&policyv1.PodDisruptionBudgetList{}, &networkingv1.NetworkPolicyList{}, &corev1.ConfigMapList{},
	} {
		for _, object := range items(kind, client.InNamespace(cache.Namespace.Name)) {
			if !slices.Contains(bystanders, object.GetName()) {
				objects[fmt.Sprintf("%T %s", object, object.GetName())] = withoutHistory(object)
			}
		}
	}
	data, err := json.Marshal(objects)
	text := strings.ReplaceAll(string(data), cache.Namespace.Name, "NAMESPACE")
	if owner, err := cache.Get(); err == nil {
		text = strings.ReplaceAll(text, string(owner.UID), "OWNER")
	}
	return templateHash.ReplaceAllString(lastMove.ReplaceAllString(text, ""), "${1}HASH"), err
}

func withoutHistory(object client.Object) client.Object {
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetGeneration(0)
	object.SetManagedFields(nil)
	object.SetCreationTimestamp(metav1.Time{})
	delete(object.GetAnnotations(), "cache.example.com/applied") // a hash of the namespace too
	delete(object.GetAnnotations(), "deployment.kubernetes.io/revision")
	switch o := object.(type) {
	case *appsv1.ControllerRevision:
		o.Revision = 0
	case *appsv1.Deployment:
		o.Status = appsv1.DeploymentStatus{}
	case *corev1.Service:
		if o.Spec.ClusterIP != corev1.ClusterIPNone {
			o.Spec.ClusterIP, o.Spec.ClusterIPs = "", nil
		}
	case *networkingv1.NetworkPolicy:
		o.OwnerReferences = slices.DeleteFunc(o.OwnerReferences,
			func(r metav1.OwnerReference) bool { return r.Kind == "Pod" })
	case *corev1.Secret:
		o.StringData = map[string]string{}
		for key, value := range o.Data {
			o.StringData[key] = string(value)
		}
		if _, random := o.StringData[resources.HandoverKey]; random {
			o.StringData[resources.HandoverKey] = "random"
		}
		o.Data = nil
	}
	return object
}

var freshInstalls = map[string]string{} // by spec

// freshInstall returns the objects of a new cache. Call it before any fault.
func (r *run) freshInstall(spec string) string {
	GinkgoHelper()
	if _, known := freshInstalls[spec]; !known {
		fresh := cluster.NewNamespace().ReadyCache(r.cache.Name, spec)
		freshInstalls[spec] = Must(objectsOf(fresh))
		cluster.Remove(fresh.Object())
	}
	return freshInstalls[spec]
}

// expectReady waits until the cache is READY with exactly these objects.
func (r *run) expectReady(objects string) {
	GinkgoHelper()
	eventually(r, r.cache.Get).Should(BeReady())
	r.expectObjects(objects)
	eventually(r, r.cache.Get).Should(BeReady())
}

func (r *run) expectObjects(want string) {
	GinkgoHelper()
	eventually(r, func() (string, error) {
		objects, err := objectsOf(r.cache)
		if r.wasBare {
			objects = lastKeys.ReplaceAllString(objects, "")
		}
		return objects, err
	}).Should(MatchJSON(want))
}
