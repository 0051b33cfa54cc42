package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/curve"
	"github.com/example/memcached-operator/internal/operator/plan/autoscaling"
)

var plottedSizes = []float64{0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4}

type sizePoint struct {
	MemoryBytes int64   `json:"memoryBytes"`
	HitRate     float64 `json:"hitRate"`
}

type sized struct {
	Curve               []sizePoint `json:"curve"`
	RecommendedReplicas int         `json:"recommendedReplicas"`
	Replicas            int         `json:"replicas"`
	// Without EnoughData the curve is a guess, and the recommendation is to stay.
	EnoughData bool  `json:"enoughData"`
	Reads      int64 `json:"reads"`

	advice curve.Advice
	goal   curve.Goal
}

func newSize(o *options) *cobra.Command {
	return &cobra.Command{
		Use: "size NAME", Args: cobra.ExactArgs(1),
		Short: "Plot the hit rate from a quarter to four times the memory, and advise a size",
		RunE: o.onCache(func(ctx context.Context, c *cache, _ []string) error {
			curves, err := c.curves(ctx)
			if err != nil {
				return err
			}
			goal := curve.DefaultGoal(len(curves))
			if c.Spec.Autoscaling != nil {
				goal = autoscaling.GoalOf(c.Spec.Autoscaling)
			}
			return o.print(sizeOf(curves, goal))
		}),
	}
}

func (c *cache) curves(ctx context.Context) (curve.Cache, error) {
	if len(c.shards) == 0 {
		return nil, errors.New("the cache has no shard")
	}
	curves := make(curve.Cache, len(c.shards))
	var asking errgroup.Group
	asking.SetLimit(shardsAtOnce)
	for i, shard := range c.shards {
		asking.Go(func() error {
			if len(shard.pods) == 0 {
				return fmt.Errorf("%s: %w", shard.name, errNoPod)
			}
			if err := needsAgents(shard.pods[:1]); err != nil {
				return err
			}
			return c.fetch(ctx, shard.pods[0].Name, contract.OperatorPort, curve.Path, func(page io.Reader) error {
				return json.NewDecoder(page).Decode(&curves[i])
			})
		})
	}
	return curves, asking.Wait()
}

func sizeOf(curves curve.Cache, goal curve.Goal) sized {
	s := sized{Replicas: len(curves), EnoughData: curves.Enough(), Reads: int64(curves.Reads()), goal: goal}
	s.advice = curves.Advise(s.Replicas, goal)
	s.RecommendedReplicas = s.advice.Replicas
	var memory int64
	for _, shard := range curves {
		memory += shard.MemoryBytes
	}
	for _, size := range plottedSizes {
		s.Curve = append(s.Curve, sizePoint{int64(size * float64(memory)), math.Round(curves.At(size).HitRate*1e4) / 1e4})
	}
	return s
}

func (s sized) writeText(w io.Writer) {
	if !s.EnoughData {
		_, _ = fmt.Fprintf(w, "The cache has seen too little to tell: %d reads. "+
			"A shard counts anew after a restart, a flush or a move.\n", s.Reads)
		return
	}
	const width = 40
	_, _ = fmt.Fprintln(w, "MEMORY\tSHARDS\tHIT RATE")
	for i, p := range s.Curve {
		bar, mark := int(min(max(p.HitRate, 0), 1)*width+0.5), ""
		if plottedSizes[i] == 1 {
			mark = " now"
		}
		_, _ = fmt.Fprintf(w, "%s\t%g\t%5.1f%% |%-*s|%s\n", resource.NewQuantity(p.MemoryBytes, resource.BinarySI),
			plottedSizes[i]*float64(s.Replicas), 100*p.HitRate, width, strings.Repeat("#", bar), mark)
	}
	a := s.advice
	_, _ = fmt.Fprintf(w, "\nOf the last %d reads, %.1f%% were misses that %d shards would have avoided.\n",
		s.Reads, 100*max(a.Best-a.Now, 0), s.goal.MaxReplicas)
	verb := [...]string{"scale in to", "stay at", "scale out to"}[cmp.Compare(a.Replicas, s.Replicas)+1]
	_, _ = fmt.Fprintf(w, "To keep those under %g%%, %s replicas: %d.\n", 100*s.goal.AvoidableMisses, verb, a.Replicas)
	if a.IsFilling {
		_, _ = fmt.Fprintln(w, "Many keys are new, so a larger cache may yet do better than this.")
	}
}
