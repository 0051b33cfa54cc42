//go:build bench

package operator_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// trial is how one contender did at making so many caches.
type trial struct {
	name string
	size int
	// curve has the number of caches that were done at each moment, and ends when all were.
	curve []point
	// cpu is that of the whole cluster, in seconds, and machine that of all programs.
	cpu, machine float64
	operator     *cost
}

type point struct{ seconds, caches float64 }

// cost is an operator's own share of a trial.
type cost struct {
	cpu, peakMemory float64
	reads, writes   int
}

func (t trial) last() point      { return t.curve[len(t.curve)-1] }
func (t trial) seconds() float64 { return t.last().seconds }
func (t trial) finished() bool   { return int(t.last().caches) == t.size }

func (t trial) rate(limit trial) float64 { return limit.seconds() / t.seconds() }

// doneByHalfTime is a share of all the caches.
func (t trial) doneByHalfTime() float64 {
	half := slices.IndexFunc(t.curve, func(p point) bool { return p.seconds >= t.seconds()/2 })
	return t.curve[half].caches / float64(t.size)
}

func (m manager) cost() cost { return cost{m.cpu(), m.peakMemory(), m.reads(), m.writes()} }

func (c cost) since(before cost) cost {
	return cost{c.cpu - before.cpu, c.peakMemory, c.reads - before.reads, c.writes - before.writes}
}

// follow returns a function that reads a gauge, of the objects made from now on, with no request.
func follow(cluster *Cluster, g gauge) func() int {
	GinkgoHelper()
	list := g.kind.DeepCopyObject().(client.ObjectList)
	Expect(cluster.List(ctx, list)).To(Succeed())
	open, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	// The API server drops a watcher that falls behind.
	watcher := Must(watchtools.NewRetryWatcherWithContext(open, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return cluster.Watch(ctx, list, &client.ListOptions{Raw: &options})
		},
	}))

	var sum atomic.Int64
	go func() {
		each := map[types.UID]int{}
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(client.Object); ok {
				now := g.shards(object)
				sum.Add(int64(now - each[object.GetUID()]))
				each[object.GetUID()] = now
			}
		}
	}()
	return func() int { return int(sum.Load()) }
}

// rows compares trials with the bare client's of the same size.
func rows(trials []trial) []string {
	rows := []string{
		"\tcaches\tseconds\trate\tat half time\tall CPU\tCPU rate\town CPU\treads\twrites\tpeak MiB\tother load",
	}
	for _, t := range trials {
		rate, cpuRate, own, each := "-", "-", "-\t-\t-\t-", float64(t.size)
		for _, limit := range trials {
			if limit.name == bare.name && limit.size == t.size {
				rate, cpuRate = fmt.Sprintf("%.2f", t.rate(limit)), fmt.Sprintf("%.2f", limit.cpu/t.cpu)
			}
		}
		if o := t.operator; o != nil {
			own = fmt.Sprintf("%.1f ms\t%.1f\t%.1f\t%.0f",
				1000*o.cpu/each, float64(o.reads)/each, float64(o.writes)/each, o.peakMemory)
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%.1f\t%s\t%.0f%%\t%.0f ms\t%s\t%s\t%.2f cores",
			t.name, t.size, t.seconds(), rate, 100*t.doneByHalfTime(),
			1000*t.cpu/each, cpuRate, own, max(0, t.machine-t.cpu)/t.seconds()))
	}
	return rows
}
