package plugin

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/example/memcached-operator/internal/memcache"
)

type listedKey struct {
	Key string `json:"key"`
	// Bytes are the item's, with its key and header.
	Bytes   int64     `json:"bytes"`
	Expires time.Time `json:"expires,omitzero"`
}

func newKeys(o *options) *cobra.Command {
	var prefix string
	command := &cobra.Command{
		Use: "keys NAME", Args: cobra.ExactArgs(1), Short: "List the keys, or those with a prefix",
		RunE: o.onCache(func(ctx context.Context, c *cache, _ []string) error {
			out := bufio.NewWriter(o.Out)
			list := keyList{out: out, asJSON: o.output == "json"}
			err := c.listKeys(ctx, []byte(prefix), list.add)
			list.end(err == nil)
			return cmp.Or(out.Flush(), err)
		}),
	}
	command.Flags().StringVar(&prefix, "prefix", "", "List only the keys that begin with this")
	return command
}

// listKeys stops when visit returns false.
func (c *cache) listKeys(ctx context.Context, prefix []byte, visit func(memcache.Entry) bool) error {
	for _, s := range c.servers {
		server, err := c.inText(s)
		if err == nil {
			err = server.ListPrefix(ctx, prefix, visit)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// keyList prints keys as they come, so that their number does not matter.
type keyList struct {
	out    io.Writer
	asJSON bool
	count  int
}

func (l *keyList) add(e memcache.Entry) bool {
	key := listedKey{Key: inert(string(e.Key)), Bytes: e.Size}
	l.count++
	if !l.asJSON {
		_, err := fmt.Fprintln(l.out, key.Key)
		return err == nil
	}
	if e.Expires > 0 {
		key.Expires = time.Unix(e.Expires, 0).UTC()
	}
	before := ","
	if l.count == 1 {
		before = `{"keys": [`
	}
	text, _ := json.Marshal(key)
	_, err := fmt.Fprintf(l.out, "%s\n  %s", before, text)
	return err == nil
}

// end leaves the JSON of a broken list open, so that nothing takes it for whole.
func (l *keyList) end(isWhole bool) {
	switch {
	case !l.asJSON || !isWhole:
	case l.count == 0:
		_, _ = fmt.Fprintln(l.out, `{"keys": []}`)
	default:
		_, _ = fmt.Fprintln(l.out, "\n]}")
	}
}
