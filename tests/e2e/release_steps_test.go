//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/releases"
)

// installRelease replaces the operator, and returns the test for a pod that has that release's agent.
func installRelease(r releases.Release) (isReleased func(corev1.Pod) bool) {
	GinkgoHelper()
	removeOperator()
	kubectl("", "apply", "--namespace=", "-f", filepath.Join(os.Getenv("RELEASES"), r.Version, "install.yaml"))
	kubectl("", "wait", "crd", "--all", "--for=condition=Established")
	startOperator()
	agent := Must(operatorPods())[0].Spec.Containers[0].Image
	return func(pod corev1.Pod) bool {
		return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers),
			func(c corev1.Container) bool { return c.Image == agent })
	}
}

func upgradeFromRelease() {
	GinkgoHelper()
	output, err := exec.Command("make", "-C", Root, "deploy").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	startOperator()
}

// isFirst is for the release that has no routers and no storage, and whose agent shortens lifetimes.
func isFirst(r releases.Release) bool { return r == releases.All()[0] }

// podsOf returns a cache's shards and routers.
func podsOf(cache Cache) []corev1.Pod {
	GinkgoHelper()
	return append(Must(cache.Pods()), routersOf(cache)...)
}

// running names the namespace's pods, containers, revisions, addresses and policies, so that any change shows.
func running() (identities []string) {
	GinkgoHelper()
	var pods corev1.PodList
	var revisions appsv1.ControllerRevisionList
	Expect(cluster.List(ctx, &pods, client.InNamespace(ns.Name))).To(Succeed())
	Expect(cluster.List(ctx, &revisions, client.InNamespace(ns.Name))).To(Succeed())
	for _, pod := range pods.Items {
		identities = append(identities, pod.Name+" "+string(pod.UID))
		if pod.DeletionTimestamp != nil {
			identities = append(identities, pod.Name+" is leaving")
		}
		for _, container := range append(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses...) {
			identities = append(identities, pod.Name+" "+container.ContainerID)
		}
	}
	for _, revision := range revisions.Items {
		identities = append(identities, revision.Name+" "+string(revision.UID))
	}
	for _, columns := range [][2]string{
		{"services,networkpolicies", "{.metadata.uid} {.spec}"}, {"secrets", "{.data.servers} {.data.host}"},
		{"memcacheds", "{.status.servers}"},
	} {
		identities = slices.AppendSeq(identities, strings.Lines(kubectl("", "get", columns[0],
			"-o", `jsonpath={range .items[*]}{.metadata.name} `+columns[1]+`{"\n"}{end}`)))
	}
	// An upgrade gives the first release's headless Services for agents both IP families.
	return slices.DeleteFunc(identities, func(identity string) bool { return strings.Contains(identity, "-peer ") })
}
