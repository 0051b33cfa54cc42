package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/memcache"
)

type holder struct {
	Shard string `json:"shard"`
	Bytes int    `json:"bytes"`
	// Seconds is the lifetime left: -1 is for ever, and the binary protocol does not tell.
	Seconds *int64 `json:"seconds,omitempty"`
	Value   string `json:"value,omitempty"`
}

type found struct {
	Key     string   `json:"key"`
	Holders []holder `json:"holders"`

	withValues bool
}

func newFind(o *options) *cobra.Command {
	var withValues bool
	command := &cobra.Command{
		Use: "find NAME KEY", Args: cobra.ExactArgs(2),
		Short: "Show which shards hold a key, with its size and lifetime",
		RunE: o.onCache(func(ctx context.Context, c *cache, args []string) error {
			if !memcache.CanName(args[0]) {
				return errors.New("a key has 1 to 250 bytes, or up to 186 with a space or a control character")
			}
			f, err := c.find(ctx, args[0], withValues)
			return errors.Join(o.print(f), err)
		}),
	}
	command.Flags().BoolVar(&withValues, "value", false, "Show the value too, escaped")
	return command
}

// find asks every server, since without a router a key is wherever its clients have put it.
func (c *cache) find(ctx context.Context, key string, withValues bool) (found, error) {
	f, faults := found{Key: inert(key), Holders: []holder{}, withValues: withValues}, error(nil)
	var home *server // of the key, behind a router
	if c.hasOneAddress() && len(c.shards) > 0 {
		home = &c.shards[holdings.HashOf([]byte(key)).Shard(len(c.shards))]
	}
	for _, s := range c.servers {
		faults = errors.Join(faults, c.with(ctx, s, func(opened *memcache.Conn) error {
			item, err := opened.Peek(key)
			if item == nil {
				return err
			}
			h := holder{Shard: s.name, Bytes: len(item.Value), Seconds: item.Seconds}
			if home != nil {
				h.Shard = home.name
			}
			if withValues {
				h.Value = inert(string(item.Value))
			}
			f.Holders = append(f.Holders, h)
			return err
		}))
	}
	// A router answers with a miss for a shard that is down.
	if home != nil && len(home.pods) == 0 && len(f.Holders) == 0 {
		faults = errors.Join(faults, fmt.Errorf("%s: %w", home.name, errNoPod))
	}
	return f, faults
}

func (f found) writeText(w io.Writer) {
	if len(f.Holders) == 0 {
		_, _ = fmt.Fprintf(w, "No shard that answered holds \"%s\".\n", f.Key)
		return
	}
	header := "SHARD\tBYTES\tLIFETIME"
	if f.withValues {
		header += "\tVALUE"
	}
	_, _ = fmt.Fprintln(w, header)
	for _, h := range f.Holders {
		lifetime := "unknown"
		if h.Seconds != nil && *h.Seconds < 0 {
			lifetime = "unlimited"
		} else if h.Seconds != nil {
			lifetime = (time.Duration(*h.Seconds) * time.Second).String()
		}
		_, _ = fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", h.Shard, h.Bytes, lifetime, h.Value)
	}
}
