//go:build chaos

package faults_test

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// passedRun names the report entry that each good run leaves.
const passedRun = "run"

// run is one trial: a cache in a new namespace, an operator behind a proxy, and a record of what happens.
type run struct {
	cache   Cache
	demo    Demo // in another namespace, if the scenario makes it
	proxy   *proxy
	history *history
	// dice follow from the suite's seed and the spec's name. They are for the spec's own goroutine.
	dice *rand.Rand
	// writes is the fewest that the scenario takes, so a fault at any of them is sure to strike.
	writes int
	// strikes counts the times that the fault has had an effect.
	strikes atomic.Int32

	operator atomic.Pointer[Program]
	killed   atomic.Bool
	timers   sync.WaitGroup
	// wasBare means that one of its specs had no Handover.
	wasBare bool
}

func newRun(flags ...string) *run {
	GinkgoHelper()
	name := fnv.New64a()
	_, _ = name.Write([]byte(CurrentSpecReport().FullText()))
	r := &run{
		cache: cluster.NewNamespace().Cache("pages"), demo: Demo{Namespace: cluster.NewNamespace(), Name: "pr"},
		proxy: newProxy(), dice: rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), name.Sum64())),
	}
	DeferCleanup(r.clear)
	addBystanders(r.cache.Namespace)
	r.history = record(r.cache.Namespace, r.demo.Namespace)
	r.operator.Store(r.startOperator(flags...))
	// A fault must not strike before the watches are open: an operator that cannot start just exits.
	const controllers = 4
	Eventually(func() int { return strings.Count(r.operator.Load().Log(), "Starting workers") }).
		Should(Equal(controllers))
	return r
}

func (r *run) startOperator(flags ...string) *Program {
	GinkgoHelper()
	command := exec.Command(managerBinary, append(flags, "--health-probe-bind-address=0")...)
	command.Env = append(os.Environ(), "KUBECONFIG="+r.proxy.kubeconfig, "RELATED_IMAGE_AGENT=agent")
	return Start(command)
}

// kill ends the operator, which is restarted during the next wait.
func (r *run) kill() {
	r.operator.Load().Crash()
	r.killed.Store(true)
}

// eventually is Eventually, with an operator that is restarted when killed and must not exit otherwise.
func eventually[T any](r *run, get func() (T, error)) AsyncAssertion {
	GinkgoHelper()
	return Eventually(func() (T, error) {
		if r.killed.Swap(false) {
			r.operator.Swap(r.startOperator()).Crash()
		}
		if operator := r.operator.Load(); operator.ExitCode() >= 0 && operator.ExitCode() < 128 {
			StopTrying("the operator has exited").Attach("log", operator.Log()).Now()
		}
		return get()
	}).WithPolling(50 * time.Millisecond)
}

// after does something later. The run waits for that before it is judged.
func (r *run) after(delay time.Duration, do func()) {
	r.timers.Add(1)
	time.AfterFunc(delay, func() {
		defer r.timers.Done()
		do()
	})
}

// between returns a duration that the dice choose.
func (r *run) between(shortest, longest time.Duration) time.Duration {
	return shortest + time.Duration(r.dice.Int64N(int64(longest-shortest)))
}

// judge checks all that has happened against the invariants, and ends the run.
func (r *run) judge() {
	GinkgoHelper()
	r.timers.Wait()
	Expect(violations(r.history.changes())).To(BeEmpty(), "in namespace %s", r.cache.Namespace.Name)
	Expect(r.operator.Load()).NotTo(gexec.Exit(2), "the operator has panicked")
	Expect(r.operator.Load().Log()).NotTo(ContainSubstring("Observed a panic"))
	r.clear()
	AddReportEntry(passedRun, ReportEntryVisibilityNever)
}

// clear leaves nothing for a later run's operator to work on.
func (r *run) clear() {
	GinkgoHelper()
	r.proxy.intercept(nil)
	if operator := r.operator.Load(); operator != nil {
		operator.Crash()
		r.history.stop()
	}
	Expect(client.IgnoreNotFound(cluster.TryEdit(r.demo.Object(), "{metadata: {finalizers: null}}"))).To(Succeed())
	for _, object := range []client.Object{r.demo.Object(), r.cache.Object()} {
		Expect(client.IgnoreNotFound(cluster.Delete(ctx, object))).To(Succeed())
	}
}
