//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// replacement is when each step of replacing a shard's pod was seen.
type replacement struct {
	created, oldGone time.Time
	// The new pod's own record, which a slow watch cannot shift. It is rounded down to the second.
	createdStamp, readyStamp time.Time
}

// watchRollout returns a function that waits for the namespace's pods to be replaced, and tells when.
func watchRollout() func() []replacement {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(cluster.List(ctx, &pods, client.InNamespace(ns.Name))).To(Succeed())
	old := map[types.UID]bool{}
	for _, pod := range pods.Items {
		old[pod.UID] = true
	}
	fromList := &client.ListOptions{Namespace: ns.Name, Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}}
	watcher := Must(cluster.Watch(ctx, &corev1.PodList{}, fromList))
	DeferCleanup(watcher.Stop)

	done := make(chan []replacement, 1)
	go func() {
		steps, left := make([]replacement, len(old)), len(old)
		for event := range watcher.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				GinkgoWriter.Println("the watch has ended:", event.Object)
				return
			}
			step := &steps[ShardOf(pod)]
			switch since, ready := diagnosis.ReadySince(pod); {
			case old[pod.UID] && step.oldGone.IsZero() && pod.Status.Phase != corev1.PodRunning:
				step.oldGone = time.Now()
				if left--; left == 0 {
					done <- steps
					return
				}
			case old[pod.UID]:
			case event.Type == watch.Added:
				step.created, step.createdStamp = time.Now(), pod.CreationTimestamp.Time
			case ready && step.readyStamp.IsZero():
				step.readyStamp = since
			}
		}
	}()
	return func() (steps []replacement) {
		GinkgoHelper()
		Eventually(done).Should(Receive(&steps))
		return steps
	}
}

var _ = Describe("A rollout", Label("core", "rollout"), func() {
	It("takes one shard at a time, with its pause, across a restart of the operator", Serial, func() {
		const pause = 20 * time.Second // the operator must be stopped within it
		cache := ns.ReadyCache("pages", fmt.Sprintf("{replicas: 3, rollout: {pauseSeconds: %.0f}}", pause.Seconds()))
		await, other := watchRollout(), "docker.io/library/"+image
		cache.Change("{image: '" + other + "'}")

		Eventually(cache.Images).Should(HaveExactElements(other, other, image))
		stopOperator()
		Expect(cache.Images()).To(HaveExactElements(other, other, image))
		startOperator()

		steps := await()
		for i, next := range steps[1:] {
			Expect(next.created).To(BeTemporally(">", steps[i].oldGone))
			Expect(next.createdStamp.Sub(steps[i].readyStamp)).To(BeNumerically(">", pause))
		}
		Eventually(cache.Get).Should(BeReady())
		Eventually(cache.Pods).Should(runImage(other))
	})

	It("costs a busy client no more than its open connections", Serial, func() {
		const connections = 4
		cache := ns.ReadyCache("pages", "{replicas: 2, "+Listed+"}")
		await := watchRollout()

		load, stop := context.WithTimeout(ctx, 2*time.Minute)
		defer stop()
		var workers sync.WaitGroup
		var requests [connections]int
		var failures [connections][]error
		for i := range connections {
			c := connect(cache.Servers()...)
			c.Timeout = 2 * time.Second
			workers.Go(func() {
				for pace := time.Tick(2 * time.Millisecond); load.Err() == nil; <-pace {
					requests[i]++
					if _, err := c.Get(fmt.Sprint(requests[i])); !errors.Is(err, memcache.ErrCacheMiss) {
						failures[i] = append(failures[i], err)
					}
				}
			})
		}
		cache.Annotate(cachev1.RestartedAtAnnotation, "now")
		steps := await()
		Eventually(cache.Get).Should(BeReady())
		stop()
		workers.Wait()

		AddReportEntry("requests per client", requests)
		AddReportEntry("failed requests per client", fmt.Sprint(failures))
		Expect(failures).To(HaveEach(HaveLen(len(steps))), "each connection is closed once")
		Expect(failures).To(HaveEach(HaveEach(Not(MatchError(MatchRegexp("timeout|refused"))))))
	})

	DescribeTable("stops at the first shard when the image does not exist, and all three serve on", func(kind string) {
		cache := ns.ReadyCache("pages", "{replicas: 3, "+kind+"}")
		pods, keys := Must(cache.PodUIDs()), fill(cache.Servers(), 100)

		cache.Change("{image: '" + MissingImage + "'}")
		Eventually(cache.Get).Should(BeStalled("ImagePullFailed", MissingImage))
		Consistently(cache.Images, 5*time.Second).Should(HaveExactElements(MissingImage, image, image))
		Expect(cache.Get()).To(HaveField("Status.ReadyReplicas", int32(3)))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(100))

		cache.Change("{image: null}")
		Eventually(cache.Get).Should(BeReady())
		Eventually(cache.PodUIDs).Should(Equal(pods))
	}, eachKind)

	DescribeTable("quotes memcached's complaint about a flag, keeps the old pods, and recovers", func(kind string) {
		cache := ns.ReadyCache("pages", "{replicas: 2, "+kind+"}")
		pods, keys := Must(cache.PodUIDs()), fill(cache.Servers(), 100)

		cache.Change("{extraArgs: [--no-such-flag]}")
		complaint := BeStalled("CrashLoop", "unrecognized option '--no-such-flag'")
		Eventually(cache.Get).Should(complaint)
		Consistently(cache.Get, 15*time.Second).Should(complaint)
		Eventually(cache.Events).Should(ContainElement(MatchRegexp("^Warning CrashLoop.*--no-such-flag")))
		Expect(hits(cache.Servers(), keys)).To(HaveLen(100))

		cache.Change("{extraArgs: null}")
		Eventually(cache.Get).Should(BeReady())
		Eventually(cache.PodUIDs).Should(Equal(pods))
	}, eachKind)

	It("moves the port, and takes arguments as they are typed in a shell", func() {
		cache := ns.ReadyCache("pages", "{}")
		ip := Must(cache.Service(0)()).Spec.ClusterIP
		cache.Change("{port: 11311, extraArgs: [-o hashpower=17]}")
		Eventually(cache.Get).Should(BeReady())
		expectServing(cache)
		Expect(dial(ip + ":11311").Stat("hash_power_level")).To(BeEquivalentTo(17))
	})
})
