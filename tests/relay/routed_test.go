//go:build agent

package relay_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/memcache/protocol"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

// withoutTokens blanks the CAS tokens, which each shard counts by itself.
func withoutTokens(replies []byte, binary bool) (blanked []byte) {
	for parser := protocol.NewReplies(binary, 1); ; {
		piece := parser.Next(replies)
		if piece.Size == 0 {
			return append(blanked, replies...)
		}
		blanked, replies = append(blanked, replies[:piece.Kept]...), replies[piece.Size:]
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
				stream := generate(&generator{seeded(seed), 0, matchesNothing, quirks, true}, 40)
				// Older versions take bget for get. The router refuses it, as 1.6.45 does.
				stream = bytes.ReplaceAll(stream, []byte("bget a\r\n"), []byte("get a\r\n"))
				want := withoutTokens(exchange(t, direct.Dial, stream, nil), binary)
				// Some versions add an empty line to a get's refusal of a long key.
				want = bytes.ReplaceAll(want, []byte(protocol.KeyTooLong+"\r\n"), []byte(protocol.KeyTooLong))
				got := exchangeUntil(t, cache.Dial, stream, seeded(seed), pause, func(replies []byte) bool {
					return len(withoutTokens(replies, binary)) >= len(want)
				})
				expectSame(t, fmt.Sprint("seed ", seed), want, withoutTokens(got, binary))
			}
		})
	}
}
