//go:build agent

package relay_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/router"
	"github.com/example/memcached-operator/internal/memcache/protocol"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/server"
)

var seeds = flag.Uint64("seeds", 150, "how many streams each test generates")

var protocols = map[string]func(*generator, int) []byte{
	"text":   (*generator).textStream,
	"binary": (*generator).binaryStream,
}

// steadyArgs evict nothing and start no background thread, which could move an item out of the way of a flush_all.
var steadyArgs = []string{"-m", "1024", "-o", "hashpower=13,no_lru_maintainer"}

func steadyServer(t *testing.T) *server.Server { return server.Unix(t, steadyArgs...) }

func hasKnownQuirks(t *testing.T, s *server.Server) bool {
	c := connect(t, s.Dial)
	c.send("version\r\n")
	return c.line() == "VERSION 1.6.38"
}

// nextToken makes the server use up one CAS token, and returns it.
func nextToken(c *client) uint64 {
	c.ask("ms token 0\r\n\r\n", "HD")
	return c.token("token")
}

var textToken = regexp.MustCompile(`[2-4]\d{15}`)

// withoutOffset takes an offset off whatever looks like a token, with no knowledge of how replies are framed.
func withoutOffset(replies []byte, offset uint64) []byte {
	if offset == 0 {
		return replies
	}
	isToken := func(n uint64) bool { return n-offset < 1<<24 }
	for i := 0; i+8 <= len(replies); i++ {
		if replies[i] == 0 && isToken(binary.BigEndian.Uint64(replies[i:])) {
			binary.BigEndian.PutUint64(replies[i:], binary.BigEndian.Uint64(replies[i:])-offset)
		}
	}
	var plain []byte
	for line := range bytes.Lines(replies) {
		if len(line) > 16 && len(line) < 1000 {
			line = textToken.ReplaceAllFunc(line, func(digits []byte) []byte {
				if n, _ := strconv.ParseUint(string(digits), 10, 64); isToken(n) {
					return strconv.AppendUint(nil, n-offset, 10)
				}
				return digits
			})
		}
		plain = append(plain, line...)
	}
	return plain
}

// disturb returns a function that takes a random step of a handover, for a pod that has already passed its shard on.
func disturb(t *testing.T, old, owner *pod, random *rand.Rand) func() {
	reader := owner.follow(t)
	return func() {
		switch random.IntN(12) {
		case 0:
			reader.Close()
			reader = owner.follow(t)
		case 1:
			_, _ = reader.Take(t.Context(), relay.Pace{Work: random.IntN(4 * relay.KeyWork), Wait: time.Millisecond})
		case 2:
			old.handTo(owner)
		case 3, 4:
			owner.Hold()
			time.Sleep(time.Duration(random.IntN(300)) * time.Microsecond)
			owner.Resume()
		default:
			time.Sleep(10 * time.Microsecond) // lets the piece arrive alone
		}
	}
}

// disturbed returns the pod that clients connect to, and the steps.
func disturbed(t *testing.T, behind *server.Server) (*pod, func()) {
	old, owner := startPod(t, router.Options{}, behind), startPod(t, router.Options{}, behind)
	old.handTo(owner)
	return old, disturb(t, old, owner, seeded(0))
}

// withoutBlankLine takes out the one that some versions add to a get's refusal of a long key.
func withoutBlankLine(replies []byte) []byte {
	return bytes.ReplaceAll(replies, []byte(protocol.KeyTooLong+"\r\n"), []byte(protocol.KeyTooLong))
}

func TestGeneratedStreamsGetTheSameReplies(t *testing.T) {
	for protocol, generate := range protocols {
		for _, mode := range []string{"at rest", "through handovers"} {
			t.Run(protocol+" "+mode, func(t *testing.T) {
				t.Parallel()
				direct, behind := steadyServer(t), steadyServer(t)
				p, quirks := startPod(t, router.Options{}, behind), hasKnownQuirks(t, direct)
				between := func() { time.Sleep(10 * time.Microsecond) }
				if mode == "through handovers" {
					p, between = disturbed(t, behind)
				}

				for seed := range *seeds {
					directClient, relayedClient := connect(t, direct.Dial), connect(t, p.dial)
					first := nextToken(directClient)
					offset := nextToken(relayedClient) - first
					_, _ = directClient.Close(), relayedClient.Close()

					stream := generate(&generator{seeded(seed), 0, first, quirks}, 40)
					want := withoutBlankLine(exchange(t, direct.Dial, stream, nil))
					stream = generate(&generator{seeded(seed), offset, first, quirks}, 40)
					got := exchangeUntil(t, p.dial, stream, seeded(seed), between, func(replies []byte) bool {
						return len(replies) >= len(want) && len(withoutOffset(bytes.Clone(replies), offset)) >= len(want)
					})
					expectSame(t, fmt.Sprint("seed ", seed), want, withoutOffset(got, offset))
				}
			})
		}
	}
}

// items lists what a server holds: for each key, all that a change can alter.
func items(t *testing.T, s *server.Server) map[string]string {
	c := connect(t, s.Dial)
	defer c.Close()
	found := map[string]string{}
	c.send("lru_crawler metadump hash\r\n")
	for line := c.line(); line != "END"; line = c.line() {
		if strings.HasPrefix(line, "BUSY") {
			c.send("lru_crawler metadump hash\r\n")
		} else if fields := strings.Fields(line); len(fields) > 3 { // key= exp= la= cas=
			key, err := url.PathUnescape(strings.TrimPrefix(fields[0], "key="))
			must.Succeed(t, err)
			found[key] = fields[1] + " " + fields[3]
		}
	}
	return found
}

func TestEveryKeyThatAStreamChangesIsNoted(t *testing.T) {
	for protocol, generate := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			s := steadyServer(t)
			p := startPod(t, router.Options{}, s)
			changes := uint64(0)
			for seed := range 4 * *seeds {
				exchange(t, s.Dial, []byte("ms a 1\r\n1\r\nms b 1\r\n2\r\nms counter 1\r\n3\r\n"), nil)
				before := items(t, s)
				reader := p.follow(t)
				exchange(t, p.dial, generate(&generator{Rand: seeded(seed), quirks: true}, 4), seeded(seed))
				changed, err := reader.Take(t.Context(), fullSpeed)
				if reader.Close(); errors.Is(err, relay.ErrFlushed) {
					continue
				}
				must.Succeed(t, err)

				noted, after := slices.Concat(changed.Keys, changed.Large), items(t, s)
				for _, key := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
					if before[key] == after[key] {
						continue
					}
					changes++
					if !slices.Contains(noted, key) {
						t.Fatalf("seed %d: %q went from %q to %q, but only %q were noted",
							seed, key, before[key], after[key], noted)
					}
				}
			}
			if changes < *seeds {
				t.Errorf("only %d changes were checked", changes)
			}
		})
	}
}

func memccapable(t *testing.T, address string) string {
	host, port, _ := net.SplitHostPort(address)
	output, err := exec.CommandContext(t.Context(), "memccapable", "-h", host, "-p", port, "-t", "20").Output()
	if !bytes.Contains(output, []byte("[pass]")) {
		t.Fatalf("libmemcached's memccapable: %v: %s", err, output)
	}
	return string(output)
}

func TestMemccapableGivesTheSameResults(t *testing.T) {
	t.Parallel()
	want := memccapable(t, server.TCP(t).Address)
	got := memccapable(t, startPod(t, router.Options{}, server.Unix(t)).address)
	if got != want {
		t.Errorf("through the relay:\n%s\nstraight to memcached:\n%s", got, want)
	}
	t.Logf("%d of %d pass, either way", strings.Count(got, "[pass]"), strings.Count(got, "\n")-1)
}
