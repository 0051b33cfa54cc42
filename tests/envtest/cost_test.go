package envtest_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/operator/kube"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var _ = Describe("The operator's informers", func() {
	It("hold only what the operator manages, stripped", func() {
		startOperator()
		ns.ReadyCache("pages", "{}")
		ns.Add("{apiVersion: v1, kind: Secret, metadata: {name: other}}")
		ns.Add("{apiVersion: v1, kind: Service, metadata: {name: other}, spec: {clusterIP: None}}")
		ns.Add(IdleDeployment("other"))
		ns.Add(PlainPod("chart", defaultImage, "1Gi", "[]"))

		options := kube.Scope{}.CacheOptions()
		options.Scheme, options.ReaderFailOnMissingInformer = cluster.Scheme(), false
		held := Must(cache.New(cluster.Config, options))
		running, stop := context.WithCancel(ctx)
		DeferCleanup(stop)
		go func() { _ = held.Start(running) }()
		Expect(held.WaitForCacheSync(running)).To(BeTrue())

		ours := HaveEach(And(HaveField("Name", HavePrefix("pages")), HaveField("ManagedFields", BeEmpty())))
		pods := &corev1.PodList{}
		for _, list := range []client.ObjectList{
			&corev1.SecretList{}, &corev1.ServiceList{}, &appsv1.DeploymentList{}, pods,
		} {
			Expect(held.List(ctx, list, client.InNamespace(ns.Name))).To(Succeed())
			Expect(list).To(HaveField("Items", ours))
		}
		Expect(pods.Items).To(HaveEach(HaveField("Spec.Affinity", BeNil())))
	})
})
