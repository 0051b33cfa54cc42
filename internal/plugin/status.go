package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/duration"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

const shardsAtOnce = 8

type shardStatus struct {
	cachev1.ShardStatus
	Node       string `json:"node,omitempty"`
	BackupNode string `json:"backupNode,omitempty"`
	// Usage is nil if the shard did not answer.
	Usage *usage `json:"usage,omitempty"`
}

// usage counts from the start of a shard's memcached. Its bytes include those on storage.
type usage struct {
	Items      int64 `json:"items"`
	Bytes      int64 `json:"bytes"`
	LimitBytes int64 `json:"limitBytes"`
	Hits       int64 `json:"hits"`
	Misses     int64 `json:"misses"`
	Evictions  int64 `json:"evictions"`
}

type cacheStatus struct {
	Name   string               `json:"name"`
	State  cachev1.ServiceState `json:"state"`
	Shards []shardStatus        `json:"shards"`
}

func newStatus(o *options) *cobra.Command {
	var watch bool
	show := o.onCache(func(ctx context.Context, c *cache, _ []string) error {
		status, err := c.status(ctx)
		return errors.Join(o.print(status), err)
	})
	command := &cobra.Command{
		Use: "status NAME", Args: cobra.ExactArgs(1),
		Short: "Show each shard's state, node, items, fill, hit rate, evictions and last move",
		RunE: func(command *cobra.Command, args []string) error {
			if watch {
				return repeatedly(command, args, show)
			}
			return show(command, args)
		},
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "Show it again every two seconds")
	return command
}

// status has every shard, also with an error. One that has no ready pod is no error: its state says so.
func (c *cache) status(ctx context.Context) (cacheStatus, error) {
	status := cacheStatus{Name: c.Name, State: c.Status.ServiceState, Shards: make([]shardStatus, len(c.shards))}
	var asking errgroup.Group
	asking.SetLimit(shardsAtOnce)
	for i, shard := range c.shards {
		row := &status.Shards[i]
		row.ShardStatus = c.Status.Shards[i]
		if len(shard.pods) == 0 {
			continue
		}
		row.Node = shard.pods[0].Spec.NodeName
		for _, pod := range shard.pods {
			if row.Backup != nil && pod.Name == row.Backup.Pod {
				row.BackupNode = pod.Spec.NodeName
			}
		}
		asking.Go(func() (err error) {
			if c.hasOneAddress() {
				row.Usage, err = c.usageByMetrics(ctx, shard)
			} else {
				row.Usage, err = c.usageByStats(ctx, shard)
			}
			return err
		})
	}
	return status, asking.Wait()
}

func (c *cache) usageByStats(ctx context.Context, shard server) (u *usage, err error) {
	err = c.with(ctx, shard, func(s *memcache.Conn) error {
		stats, err := s.Stats()
		if err == nil {
			u = &usage{
				Items: stats.Int("curr_items"), Hits: stats.Int("get_hits"), Misses: stats.Int("get_misses"),
				Bytes:      stats.Int("bytes") + stats.Int("extstore_bytes_used"),
				LimitBytes: stats.Int("limit_maxbytes") + stats.Int("extstore_limit_maxbytes"),
				Evictions:  stats.Int("evictions") + stats.Int("extstore_objects_evicted"),
			}
		}
		return err
	})
	return u, err
}

// usageByMetrics is for a shard whose stats would be those of the whole cache.
func (c *cache) usageByMetrics(ctx context.Context, shard server) (*usage, error) {
	var families map[string]*dto.MetricFamily
	err := c.fetch(ctx, shard.pods[0].Name, contract.HTTPPort, "/metrics", func(page io.Reader) (err error) {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err = parser.TextToMetricFamilies(page)
		return err
	})
	if err != nil || families["memcached_current_items"] == nil {
		return nil, fmt.Errorf("%s: %w", shard.name, cmp.Or(err, errors.New("its memcached does not answer")))
	}
	sum := func(name string, labels ...string) int64 { return sumOf(families["memcached_"+name], labels) }
	return &usage{
		Items: sum("current_items"), Hits: sum("commands_total", "get", "hit"), Misses: sum("commands_total", "get", "miss"),
		Bytes:      sum("current_bytes") + sum("extstore_bytes_used"),
		LimitBytes: sum("limit_bytes") + sum("extstore_bytes_limit"),
		Evictions:  sum("items_evicted_total") + sum("extstore_objects_evicted_total"),
	}, nil
}

// sumOf takes the series whose labels have these values.
func sumOf(family *dto.MetricFamily, values []string) (sum int64) {
	for _, metric := range family.GetMetric() {
		if slices.EqualFunc(metric.GetLabel(), values, func(l *dto.LabelPair, v string) bool { return l.GetValue() == v }) {
			sum += int64(metric.GetGauge().GetValue() + metric.GetCounter().GetValue())
		}
	}
	return sum
}

func (s cacheStatus) writeText(w io.Writer) {
	hasBackups := slices.ContainsFunc(s.Shards, func(shard shardStatus) bool { return shard.Backup != nil })
	placement := "NODE"
	if hasBackups {
		placement += "\tBACKUP"
	}
	_, _ = fmt.Fprintf(w, "SHARD\tSTATE\t%s\tITEMS\tFILL\tHIT RATE\tEVICTIONS\tLAST MOVE\n", placement)
	for _, shard := range s.Shards {
		placement, figures, move := cmp.Or(shard.Node, "-"), "-\t-\t-\t-", "-"
		if hasBackups {
			placement += "\t" + shard.describeBackup()
		}
		if u := shard.Usage; u != nil {
			figures = fmt.Sprintf("%d\t%s\t%s\t%d",
				u.Items, percent(u.Bytes, u.LimitBytes), percent(u.Hits, u.Hits+u.Misses), u.Evictions)
		}
		if m := shard.LastMove; m != nil {
			move = fmt.Sprintf("%s, %s, %s ago",
				m.Result, cmp.Or(m.Reason, fmt.Sprint(m.Items, " items")), duration.HumanDuration(time.Since(m.Time.Time)))
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", shard.Name, shard.State, placement, figures, inert(move))
	}
}

func (s shardStatus) describeBackup() string {
	if s.Backup == nil {
		return "-"
	}
	if s.BackupNode == "" {
		return inert(string(s.Backup.State))
	}
	return inert(fmt.Sprint(s.Backup.State, " on ", s.BackupNode))
}

func percent[N int64 | float64](part, whole N) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}
