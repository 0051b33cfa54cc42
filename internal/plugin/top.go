package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

const clearScreen = "\x1b[H\x1b[2J"

// traffic is that of a key, a prefix or a client.
type traffic struct {
	Name     string  `json:"name,omitempty"`
	Requests float64 `json:"requestsPerSecond"`
	Bytes    float64 `json:"bytesPerSecond"`
	// Client has sent the most of it.
	Client string `json:"client,omitempty"`

	senders map[netip.Addr]float64
}

type top struct {
	Total    traffic   `json:"total"`
	Keys     []traffic `json:"keys"`
	Prefixes []traffic `json:"prefixes"`
	Clients  []traffic `json:"clients"`
}

// ranking is which rows to show.
type ranking struct {
	by    string
	limit int
}

func newTop(o *options) *cobra.Command {
	var r ranking
	pods, forget := podNames{}, time.Tick(nameLifetime)
	isLive := func() bool { return o.output == "" && printers.IsTerminal(o.Out) }
	show := o.onCache(func(ctx context.Context, c *cache, _ []string) error {
		rows, err := c.topRows(ctx)
		if len(rows) == 0 && err != nil {
			return err
		}
		select {
		case <-forget:
			clear(pods)
		default:
		}
		t := r.merge(rows, func(ip netip.Addr) string { return pods.of(ctx, c.cluster, ip) })
		if isLive() {
			_, _ = fmt.Fprint(o.Out, clearScreen)
		}
		return errors.Join(o.print(t), err)
	})
	command := &cobra.Command{
		Use: "top NAME", Args: cobra.ExactArgs(1),
		Short: "Show the busiest keys, prefixes and client pods: live in a terminal, and else once",
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case r.by != "requests" && r.by != "bytes":
				return fmt.Errorf("--by is %q; write requests or bytes", r.by)
			case r.limit < 1 || r.limit > contract.TopRows:
				return fmt.Errorf("--limit is %d; write a number from 1 to %d", r.limit, contract.TopRows)
			case isLive():
				return repeatedly(command, args, show)
			}
			return show(command, args)
		},
	}
	command.Flags().StringVar(&r.by, "by", "requests", "What to rank by: requests or bytes")
	command.Flags().IntVar(&r.limit, "limit", 10, "How many rows each table has")
	return command
}

// topRows are those of every pod that clients can be connected to. It goes on past one that fails.
func (c *cache) topRows(ctx context.Context) ([]contract.TopRow, error) {
	pods, err := c.readyPods(ctx, labels.Set{cachev1.NameLabel: c.Name})
	routers, errRouters := c.readyPods(ctx, labels.Set{cachev1.RouterLabel: c.Name})
	pods = append(pods, routers...)
	if err := cmp.Or(err, errRouters, needsAgents(pods)); err != nil {
		return nil, err
	} else if len(pods) == 0 {
		return nil, errNoPod
	}
	rows, faults := make([][]contract.TopRow, len(pods)), make([]error, len(pods))
	var asking errgroup.Group
	asking.SetLimit(shardsAtOnce)
	for i, pod := range pods {
		asking.Go(func() error {
			faults[i] = c.with(ctx, c.serverOf(pod), func(router *memcache.Conn) error {
				stats, err := router.Stats(contract.TopStats)
				for _, text := range stats {
					var row contract.TopRow
					err = cmp.Or(err, json.Unmarshal([]byte(text), &row))
					rows[i] = append(rows[i], row)
				}
				return err
			})
			return nil
		})
	}
	_ = asking.Wait()
	return slices.Concat(rows...), errors.Join(faults...)
}

func (r ranking) merge(rows []contract.TopRow, nameOf func(netip.Addr) string) (t top) {
	table := func(kind contract.TopKind) []traffic {
		best := r.rank(rows, kind)
		for i := range best {
			row := &best[i]
			sender := slices.MaxFunc(slices.Collect(maps.Keys(row.senders)), func(a, b netip.Addr) int {
				return cmp.Compare(row.senders[a], row.senders[b])
			})
			row.Requests, row.Bytes = math.Round(row.Requests*10)/10, math.Round(row.Bytes)
			if kind == contract.TopClient {
				row.Name = nameOf(sender)
			} else if kind != contract.TopTotal {
				row.Client = nameOf(sender)
			}
		}
		return best
	}
	if total := table(contract.TopTotal); len(total) > 0 {
		t.Total = total[0]
	}
	t.Keys, t.Prefixes, t.Clients = table(contract.TopKey), table(contract.TopPrefix), table(contract.TopClient)
	return t
}

func (r ranking) rank(rows []contract.TopRow, kind contract.TopKind) []traffic {
	sums := map[string]traffic{}
	for _, row := range rows {
		if row.Kind != kind {
			continue
		}
		sum, known := sums[string(row.Name)]
		if !known {
			sum = traffic{Name: inert(string(row.Name)), senders: map[netip.Addr]float64{}}
		}
		sum.Requests, sum.Bytes = sum.Requests+row.Requests, sum.Bytes+row.Bytes
		sum.senders[row.Sender] += row.SenderRequests
		sums[string(row.Name)] = sum
	}
	all := slices.AppendSeq([]traffic{}, maps.Values(sums))
	slices.SortFunc(all, func(a, b traffic) int {
		if r.by == "bytes" {
			return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.Name, b.Name))
		}
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), strings.Compare(a.Name, b.Name))
	})
	return all[:min(len(all), r.limit)]
}

// nameLifetime is for how long a live top keeps podNames, since an address passes to another pod.
const nameLifetime = 15 * time.Second

// podNames remembers those of clients' addresses.
type podNames map[netip.Addr]string

// of gives the address itself unless it is that of one pod, in a namespace that the user may see.
func (n podNames) of(ctx context.Context, in cluster, ip netip.Addr) string {
	if !ip.IsValid() {
		return "unknown"
	}
	for _, namespace := range []string{in.namespace, corev1.NamespaceAll} {
		var pods corev1.PodList
		at := client.MatchingFields{"status.podIP": ip.String(), "status.phase": string(corev1.PodRunning)}
		if n[ip] == "" && in.client.List(ctx, &pods, client.InNamespace(namespace), at) == nil &&
			len(pods.Items) == 1 && !pods.Items[0].Spec.HostNetwork {
			n[ip] = client.ObjectKeyFromObject(&pods.Items[0]).String()
		}
	}
	n[ip] = cmp.Or(n[ip], ip.String())
	return n[ip]
}

func (t top) writeText(w io.Writer) {
	if t.Total.Requests == 0 {
		_, _ = fmt.Fprintln(w, "The cache has had no request in the last 10 seconds.")
		return
	}
	_, _ = fmt.Fprintf(w, "%.0f requests and %.0f bytes a second, from a sample.\n", t.Total.Requests, t.Total.Bytes)
	for i, rows := range [][]traffic{t.Keys, t.Prefixes, t.Clients} {
		_, _ = fmt.Fprintf(w, "\n%s\tREQUESTS/S\tSHARE\tBYTES/S\tSHARE\t%s\n",
			[...]string{"KEY", "PREFIX", "CLIENT"}[i], [...]string{"MOSTLY FROM", "MOSTLY FROM", ""}[i])
		for _, row := range rows {
			_, _ = fmt.Fprintf(w, "%s\t%.0f\t%s\t%.0f\t%s\t%s\n", cmp.Or(row.Name, "(none)"), row.Requests,
				percent(row.Requests, t.Total.Requests), row.Bytes, percent(row.Bytes, t.Total.Bytes), row.Client)
		}
	}
}
