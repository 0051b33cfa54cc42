package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/plugin/warm"
)

type imported struct{ warm.Result }

func newImport(o *options) *cobra.Command {
	var from origin
	var allowStale, byPosition bool
	command := &cobra.Command{
		Use: "import NAME --from svc/OLD", Args: cobra.ExactArgs(1),
		Short: "Warm a cache with the items of another memcached, overwriting none",
		RunE: o.onCache(func(ctx context.Context, c *cache, _ []string) error {
			sources, err := o.findSources(ctx, c, from)
			if err != nil {
				return err
			}
			if err := c.checkPlacement(len(sources), byPosition); err != nil {
				return err
			}
			bar := newProgressBar(o.ErrOut)
			job := warm.Job{Sources: sources, AllowStale: allowStale, Progress: bar.show}
			for _, s := range c.servers {
				open := func(ctx context.Context) (*memcache.Conn, error) { return c.connect(ctx, s) }
				job.Targets = append(job.Targets, warm.Target{Name: s.name, Open: open})
			}
			result, err := job.Run(ctx)
			bar.end()
			if err != nil {
				return err
			}
			return o.print(imported{result})
		}),
	}
	flags := command.Flags()
	flags.StringVar(&from.object, "from", "", "The old cache: its Service as svc/NAME, or a Memcached as mc/NAME")
	flags.StringVar(&from.namespace, "from-namespace", "", "Its namespace, if that is another")
	flags.StringVar(&from.context, "from-context", "", "Its kubeconfig context, if that is another")
	flags.BoolVar(&allowStale, "allow-stale", false, "Keep what was copied, even if it may be out of date")
	flags.BoolVar(&byPosition, "by-position", false, "Copy the first old pod to the first shard, and so on")
	return command
}

// checkPlacement refuses to guess which shard the clients will ask for a key.
func (c *cache) checkPlacement(sources int, byPosition bool) error {
	const unknown = "the clients' hash decides which shard a key belongs on, and cannot be known. " +
		"Set spec.sharding: Server, which makes the cache one address"
	switch shards := len(c.servers); {
	case len(c.shards) == 0:
		return errors.New("the cache has no shard; scale it up first")
	case shards == 1, shards == sources && byPosition:
		return nil
	case shards == sources:
		return errors.New(unknown + ". Or, if they hash by a server's place in their list and not by its name, " +
			"as gomemcache does, give --by-position")
	default:
		return fmt.Errorf("%s. Or scale it from %d shards to the old cache's %d, and see --by-position",
			unknown, shards, sources)
	}
}

func (i imported) writeText(w io.Writer) {
	_, _ = fmt.Fprintf(w, "Added %d items. Left out: %d that the cache had, %d that it refused, "+
		"and %d that were on several old pods.\n", i.Added, i.Present, i.Refused, i.Ambiguous)
	if i.Present > 0 {
		_, _ = fmt.Fprintln(w, "Those that it had may be stale, if an earlier import added them: flush, and import again.")
	}
	if i.Stale != "" {
		_, _ = fmt.Fprintf(w, "Some may be stale: %s.\n", i.Stale)
	}
}
