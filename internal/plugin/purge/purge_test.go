package purge

import (
	"context"
	"errors"
	"net"
	"testing"
	"testing/synctest"

	"github.com/example/memcached-operator/internal/memcache"
)

// tests/copies has real pods.
func TestItGoesOnUntilNoKeyCanHavePassedBehindIt(t *testing.T) {
	// Each letter is the Version at one look, and a capital is at rest. The last one stays.
	for _, c := range []struct {
		looks            string
		failures, passes int
	}{
		{"A", 0, 1}, {"a", 0, 2}, {"Ab", 0, 3}, {"aabB", 0, 4}, {"AB", 0, 2}, {"A", 2, 3}, {"a", 1, 3},
		{"A", 99, mostFailures},
	} {
		synctest.Test(t, func(t *testing.T) {
			looks, passes := c.looks, 0
			pod := Pod{
				Connect: func(context.Context) (*memcache.Conn, error) {
					conn, _ := net.Pipe()
					return memcache.Open(conn, memcache.Login{}, 0)
				},
				List: func(context.Context, func(memcache.Entry) bool) error {
					if passes++; passes <= c.failures {
						return errors.New("down")
					}
					return nil
				},
			}
			_, err := Run(t.Context(), func(context.Context) (Placement, error) {
				now := looks[0]
				looks = looks[min(1, len(looks)-1):]
				return Placement{Pods: []Pod{pod}, Version: string(now | ' '), AtRest: now < 'a'}, nil
			})
			if passes != c.passes || (err != nil) != (c.failures >= mostFailures) {
				t.Errorf("%+v: %d passes, and %v", c, passes, err)
			}
		})
	}
}
