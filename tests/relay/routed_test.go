//go:build agent

package relay_test

import (
	"bytes"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

var shiftedToken = regexp.MustCompile(`\d{16}`)

// withoutTokens blanks the CAS tokens, which each shard counts by itself.
func withoutTokens(replies []byte, binary bool) (blanked []byte) {
	for {
		head := protocol.ReadHead(replies, binary)
		if head.Size == 0 || head.Size+head.Value > len(replies) {
			return append(blanked, replies...)
		}
		a, b := head.Append(nil, replies, 2e15), head.Append(nil, replies, 3e15)
		switch hasToken := !bytes.Equal(a, b); {
		case hasToken && binary:
			a = a[:len(a)-8]
		case hasToken:
			a = shiftedToken.ReplaceAll(a, nil)
		}
		blanked, replies = append(append(blanked, a...), replies[head.Size:][:head.Value]...), replies[head.Size+head.Value:]
	}
}

func TestARouterGivesTheSameRepliesAsOneMemcached(t *testing.T) {
	t.Parallel()
	agent, err := rig.BuildAgent(t.TempDir())
	must.Succeed(t, err)
	start := func(t *testing.T) *rig.Cache {
		t.Parallel()
		return rig.NewCache(t, rig.Options{Agent: agent, DirectLink: true}, rig.Spec{Memcached: steadyArgs}, 3, 1)
	}

	t.Run("memccapable", func(t *testing.T) {
		got, want := memccapable(t, start(t).Routers.Pods()[0].Address()), memccapable(t, server.TCP(t).Address)
		if got != want {
			t.Errorf("through the router:\n%s\nstraight to memcached:\n%s", got, want)
		}
	})
	for name, generate := range protocols {
		t.Run(name, func(t *testing.T) {
			cache, direct, binary := start(t), steadyServer(t), name == "binary"
			const matchesNothing = 1 << 40
			quirks, pause := hasKnownQuirks(t, direct), func() { time.Sleep(10 * time.Microsecond) }
			for seed := range *seeds {
				stream := generate(&generator{seeded(seed), 0, matchesNothing, quirks}, 40)
				want := withoutBlankLine(withoutTokens(exchange(t, direct.Dial, stream, nil), binary))
				got := exchangeUntil(t, cache.Dial, stream, seeded(seed), pause, func(replies []byte) bool {
					return len(withoutTokens(replies, binary)) >= len(want)
				})
				expectSame(t, fmt.Sprint("seed ", seed), want, withoutTokens(got, binary))
			}
		})
	}
}
