package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/memcache"
)

type flushed struct {
	Shards []string `json:"flushed"`
}

func newFlush(o *options) *cobra.Command {
	var yes bool
	var pause time.Duration
	var prefix string
	command := &cobra.Command{
		Use: "flush NAME", Args: cobra.ExactArgs(1), Short: "Empty every shard, or delete the keys with a prefix",
		PreRunE: func(command *cobra.Command, _ []string) error {
			// An unset variable in a script must not empty the cache.
			if command.Flags().Changed("prefix") && (prefix == "" || len(prefix) > memcache.MaxKeyBytes) {
				return fmt.Errorf("--prefix has %d bytes; give 1 to 250, or leave it out to empty the cache", len(prefix))
			}
			return nil
		},
		RunE: o.onCache(func(ctx context.Context, c *cache, _ []string) error {
			if c.hasOneAddress() && pause > 0 {
				return errors.New("a cache with one address is flushed in one step; leave out --pause")
			}
			question := fmt.Sprintf("Empty all %d shards of %s/%s?", len(c.shards), c.namespace, c.Name)
			if prefix != "" {
				question = fmt.Sprintf(`Delete every key of %s/%s that begins with "%s"?`, c.namespace, c.Name, inert(prefix))
			}
			if !yes && !o.confirms(ctx, question) {
				return errors.New("nothing was flushed; answer y, or give --yes")
			}
			if prefix != "" {
				return o.flushPrefix(ctx, c, prefix)
			}
			done, err := c.flush(ctx, pause)
			return errors.Join(o.print(done), err)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "Do not ask first")
	command.Flags().DurationVar(&pause, "pause", 0, "Wait so long between shards, such as 30s, to spare the database")
	command.Flags().StringVar(&prefix, "prefix", "", "Delete only the keys that begin with this")
	command.MarkFlagsMutuallyExclusive("pause", "prefix")
	return command
}

func (o *options) confirms(ctx context.Context, question string) bool {
	_, _ = fmt.Fprint(o.ErrOut, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(o.In).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// flush goes on past a shard that fails.
func (c *cache) flush(ctx context.Context, pause time.Duration) (done flushed, faults error) {
	var results []error
	if pause > 0 {
		results, faults = c.flushInTurn(ctx, pause)
	} else {
		results = c.flushAtOnce(ctx)
	}
	done.Shards = []string{}
	for i, err := range results {
		faults = errors.Join(faults, err)
		if err == nil {
			done.Shards = append(done.Shards, c.servers[i].name)
		}
	}
	if c.hasOneAddress() && faults == nil {
		done.Shards = done.Shards[:0]
		for _, shard := range c.shards {
			done.Shards = append(done.Shards, shard.name)
		}
	}
	return done, faults
}

func (c *cache) flushAtOnce(ctx context.Context) []error {
	results := make([]error, len(c.servers))
	var flushing errgroup.Group
	flushing.SetLimit(shardsAtOnce)
	for i, s := range c.servers {
		flushing.Go(func() error {
			results[i] = c.flushPods(ctx, s)
			return nil
		})
	}
	_ = flushing.Wait()
	return results
}

// flushInTurn has a result for each server that it came to, and an error if it stopped short.
func (c *cache) flushInTurn(ctx context.Context, pause time.Duration) (results []error, _ error) {
	for i := range c.servers {
		if i > 0 {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
			// Pods may have been replaced meanwhile.
			if err := c.findServers(ctx); err != nil {
				return results, err
			}
		}
		results = append(results, c.flushPods(ctx, c.servers[i]))
	}
	return results, nil
}

// flushPods takes each, since a shard without Handover has two that serve while it is replaced.
func (c *cache) flushPods(ctx context.Context, s server) error {
	for {
		if err := c.with(ctx, s, (*memcache.Conn).Flush); err != nil || len(s.pods) == 1 {
			return err
		}
		s.pods = s.pods[1:]
	}
}

func (f flushed) writeText(w io.Writer) {
	for _, shard := range f.Shards {
		_, _ = fmt.Fprintln(w, shard, "flushed")
	}
}
