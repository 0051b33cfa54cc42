//go:build e2e && linux

package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/agent/link"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// chaosLoad gives up on a command as gomemcache does. Its keys and the stock fit one shard, so nothing is evicted.
var chaosLoad = history.Scenario{
	{Habit: history.SharedKeys, Clients: 4, Keys: 400, Rest: 20 * time.Millisecond},
	{Habit: history.Counters, Clients: 4, Rest: 20 * time.Millisecond},
	{Habit: history.OwnKeys, Clients: 8, Rest: 10 * time.Millisecond},
	{Habit: history.OwnKeys, Clients: 2, Rest: 20 * time.Millisecond, ValueBytes: 10_000},
	{Habit: history.OwnKeys, Clients: 1, Rest: 50 * time.Millisecond, ValueBytes: 500_000},
}

// chaos is a run. Each of its rounds begins a planned change, has faults strike meanwhile, and waits for rest.
type chaos struct {
	*stocked
	// workers are the nodes of this run alone.
	workers  []string
	random   *rand.Rand
	began    time.Time
	schedule []string
	replicas int
	// mayLose is set by a fault that can cost a shard its contents.
	mayLose    bool
	hasBackups bool
	faults     int
}

func (c *chaos) note(format string, args ...any) {
	c.schedule = append(c.schedule, fmt.Sprintf("%4.0f s  ", time.Since(c.began).Seconds())+fmt.Sprintf(format, args...))
	By(c.schedule[len(c.schedule)-1])
}

func oneOf[T any](c *chaos, all ...T) T { return all[c.random.IntN(len(all))] }

// change returns a function that waits for what it has begun.
func (c *chaos) change() (finish func()) {
	switch kind := c.random.IntN(4); kind {
	case 0, 1:
		c.replicas = 1 + (c.replicas+c.random.IntN(3))%4
		c.note("scale to %d", c.replicas)
		c.Change(fmt.Sprintf("{replicas: %d}", c.replicas))
	case 2:
		memory := oneOf(c, "64Mi", "80Mi", "96Mi")
		c.note("resize to %s", memory)
		c.Change("{memory: " + memory + "}")
	default:
		node := oneOf(c, c.workers...)
		c.note("drain %s", node)
		draining := drain(node)
		return func() {
			Eventually(draining, c.patience).Should(gexec.Exit())
			kubectl("", "uncordon", node)
		}
	}
	return func() {}
}

// strike returns once the fault is over, as far as the test can end it.
func (c *chaos) strike() {
	kind, pick := c.random.IntN(10), c.random.IntN(1<<20)
	lasts := oneOf(c, time.Second, 3*time.Second, 8*time.Second, 20*time.Second, 45*time.Second)
	pods := podsOf(c.Cache)
	pod, program := pods[pick%len(pods)], oneOf(c, "agent", "memcached")
	if pod.Labels[cachev1.RouterLabel] != "" {
		program = "agent"
	}
	switch process := FindProcess(pod, program); {
	case kind < 2 && process != nil:
		c.note("kill the %s of %s", program, pod.Name)
		_ = process.Kill()
	case kind < 6 && process != nil:
		c.note("stop the %s of %s for %v", program, pod.Name, lasts)
		_ = process.Signal(syscall.SIGSTOP)
		time.Sleep(lasts)
		_ = process.Signal(syscall.SIGCONT)
	case kind < 8:
		c.note("delete %s by force", pod.Name)
		kubectl("", "delete", "pod", pod.Name, "--force", "--ignore-not-found")
	case kind == 8:
		worker := victim(c.workers[pick%2])
		c.note("cut %s off for %v", worker, 2*lasts)
		worker.ctl("cut")
		time.Sleep(2 * lasts)
		worker.ctl("mend")
	default:
		c.note("delete the handover Secret")
		kubectl("", "delete", "secret", "pages-handover", "--ignore-not-found")
		return
	}
	c.faults++
	c.mayLose = !c.hasBackups || c.faults > 1
}

func (c *chaos) rests() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(c.Get()).To(And(BeReady(), HaveField("Status.Shards", HaveLen(c.replicas))))
		for _, pod := range podsOf(c.Cache) {
			g.Expect(pod.DeletionTimestamp).To(BeNil())
			g.Expect(agentMetrics(pod)()).To(HaveSample("memcached_router_shards_down 0"))
			g.Expect(pod.Status.Conditions).To(ContainElement(
				And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue))))
		}
	}, c.patience, time.Second).MustPassRepeatedly(2).Should(Succeed())
}

// losses counts those that the cache has told of since a time, in Events or else in its status.
func (c *chaos) losses(since time.Time) int {
	var events corev1.EventList
	Expect(cluster.List(ctx, &events, client.InNamespace(ns.Name))).To(Succeed())
	inEvents := slices.DeleteFunc(events.Items, func(e corev1.Event) bool {
		return e.EventTime.Time.Before(since) || e.Reason != "StartedEmpty" && !strings.HasSuffix(e.Reason, "InPart")
	})
	inStatus := slices.DeleteFunc(Must(c.Get()).Status.Shards, func(shard cachev1.ShardStatus) bool {
		return shard.LastMove == nil || shard.LastMove.Result == cachev1.MoveMoved || shard.LastMove.Time.Time.Before(since)
	})
	return max(len(inEvents), len(inStatus))
}

func (c *chaos) round() {
	GinkgoHelper()
	began, replicas := time.Now().Truncate(time.Second), c.replicas
	c.mayLose, c.faults = false, 0
	finish := c.change()
	for range 1 + c.random.IntN(2) {
		time.Sleep(time.Duration(c.random.IntN(5000)) * time.Millisecond)
		c.strike()
	}
	finish()
	c.rests()

	within, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	count := Must(c.stock.Count(within, c.dial, 20))
	c.note("at rest, with %.0f%% of the keys", 100*count.Survived())
	Expect(count.Wrong).To(BeZero(), count.Example)
	if count.Missing > 0 {
		Expect(c.mayLose).To(BeTrue(), "keys were lost with no fault that can do that")
		const unevenness = 1.1
		shardsLost := (1 - count.Survived()) * float64(min(replicas, c.replicas)) / unevenness
		Eventually(c.losses, 10*time.Second).WithArguments(began).
			Should(BeNumerically(">=", int(math.Ceil(shardsLost))), "more keys were lost than the cache has told of")
	}
	Expect(c.stock.Fill(within, c.dial)).To(Succeed())
}

func eachSeed() (entries []TableEntry) {
	for word := range strings.FieldsSeq(cmp.Or(os.Getenv("CHAOS_SEEDS"), "1")) {
		entries = append(entries, Entry("with the seed "+word, word))
	}
	return entries
}

var _ = Describe("In chaos, a cache", Label("chaos", "local"), func() {
	DescribeTable("gives no stale value, tells of every loss, and comes to rest", func(word string) {
		seed := Must(strconv.ParseUint(word, 10, 64))
		lasts := Must(time.ParseDuration(cmp.Or(os.Getenv("CHAOS_TIME"), "2m")))
		c := &chaos{random: rand.New(rand.NewPCG(seed, 0)), replicas: 3, workers: ownWorkers(), hasBackups: seed%3 == 0}
		spec := "replicas: 3" + []string{", router: {}", ""}[seed%2]
		if c.hasBackups { // which need a third node in a drain
			spec += ", copies: 2"
			placeOn(append(c.workers, "node")...)
		}
		c.stocked = newStocked(spec+", "+onPlacedNodes(), history.Stock{Keys: 20_000, ValueBytes: 300})
		c.patience, c.began = 5*time.Minute, time.Now()
		DeferCleanup(func() {
			AddReportEntry(fmt.Sprintf("CHAOS_SEEDS=%d, with %s", seed, spec), "\n"+strings.Join(c.schedule, "\n"))
		})

		for time.Since(c.began) < lasts {
			loads := slices.Clone(chaosLoad)
			for i := range loads {
				loads[i].Timeout, loads[i].Seed = 500*time.Millisecond, c.random.Uint64()
			}
			run := loads.Start(c.dial)
			DeferCleanup(func() { run.Stop() })
			c.round()
			Expect(run.AwaitEveryClient()).To(Succeed())
			seen := run.Stop()
			c.note("clients: %v", seen)
			Expect(seen.CheckGivenUp(link.Promptly)).To(Succeed())
			Expect(seen.CheckRouted()).To(Succeed())
			if !c.mayLose {
				Expect(seen.CheckFailover()).To(Succeed())
			}
		}
	}, eachSeed())
})
