//go:build agent

package relay_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
)

func TestConcurrentClientsEachGetTheirOwnReplies(t *testing.T) {
	t.Parallel()
	direct, behind := steadyServer(t), steadyServer(t)
	p, step := disturbed(t, behind)

	var clients sync.WaitGroup
	for seed := range uint64(16) {
		g, straight, relayed := &generator{Rand: seeded(seed)}, connect(t, direct.Dial), connect(t, p.dial)
		clients.Go(func() {
			for i := range 4 * *seeds {
				request := g.withOwnKeys(seed, i)
				// The reply to mn shows where memcached's ends.
				_, _ = io.WriteString(straight, request+"mn\r\n")
				var want []byte
				for line, err := straight.replies.ReadString('\n'); line != "MN\r\n" && err == nil; {
					want = append(want, line...)
					line, err = straight.replies.ReadString('\n')
				}
				_, _ = io.WriteString(relayed, request)
				got := make([]byte, len(want))
				if _, err := io.ReadFull(relayed.replies, got); err != nil || !bytes.Equal(got, want) {
					t.Errorf("client %d: %.60q got %.60q and %v, want %.60q", seed, request, got, err, want)
					return
				}
				if seed == 0 && i%10 == 0 {
					step()
				}
			}
		})
	}
	clients.Wait()
}

func (g *generator) withOwnKeys(client, serial uint64) string {
	key := func() string { return fmt.Sprint(client, ":", g.IntN(3)) }
	end := pick(g, "\r\n", " noreply\r\n")
	switch {
	case g.oneIn(400):
		return fmt.Sprintf("set %s 0 0 20000\r\n%s\r\n", key(), strings.Repeat("x", 20000))
	case g.oneIn(100):
		return "version\r\n"
	case g.oneIn(8):
		value := fmt.Sprint(serial, pick(g, "", "\r\nEND"))
		return fmt.Sprintf("set %s 0 0 %d%s%s\r\n", key(), len(value), end, value)
	case g.oneIn(20):
		return pick(g, "delete "+key(), "incr "+key()+" 1") + end
	}
	return "get " + key() + pick(g, "", " "+key()) + "\r\n"
}
