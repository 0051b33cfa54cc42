//go:build agent

package router_test

import (
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
	"github.com/example/memcached-operator/tests/internal/server"
)

// That thread moves items between the queues, of which cachedump lists one, and keeps the crawler busy.
var unmoving = rig.Spec{Memcached: []string{"-o", "no_lru_maintainer"}}

// lines reads a reply up to its last line, or an error. memcached lets nothing be pipelined with a dump.
func (c *client) lines(request string) (lines []string) {
	c.Helper()
	c.send(request + "\r\n")
	for last := regexp.MustCompile(`^(END\r|EN\r|\w*ERROR|BUSY)`); ; {
		line, err := c.replies.ReadString('\n')
		must.Succeed(c, err)
		if lines = append(lines, line); last.MatchString(line) {
			return lines
		}
	}
}

// listing is the keys of a dump, sorted, and then its other lines as they came.
func (c *client) listing(request string) []string {
	c.Helper()
	var keys, others []string
	item := regexp.MustCompile(`^(ITEM |key=|mg )\S+`)
	for _, line := range c.lines(request) {
		if key := item.FindString(line); key != "" {
			keys = append(keys, key)
		} else {
			others = append(others, line)
		}
	}
	slices.Sort(keys)
	return append(keys, others...)
}

func allKeysByPHP(t testing.TB, address string) []string {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	output, err := exec.Command("php", "-r", `$m = new Memcached(); $m->addServer($argv[1], (int) $argv[2]);
		echo implode(" ", $m->getAllKeys());`, host, port).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s; run: make php-memcached", err, output)
	}
	return slices.Sorted(slices.Values(strings.Fields(string(output))))
}

func expectSame(t testing.TB, what string, got, bare []string) {
	t.Helper()
	if !slices.Equal(got, bare) {
		t.Errorf("%s gives %d lines, %.300s; memcached alone gives %d, %.300s",
			what, len(got), fmt.Sprintf("%q", got), len(bare), fmt.Sprintf("%q", bare))
	}
}

func TestAListingHasTheWholeCacheAndNoLeftover(t *testing.T) {
	t.Parallel()
	const stored, deleted = 300, 100
	inEachShape(t, unmoving, 2, func(s setting) {
		memcached := server.TCP(s, unmoving.Memcached...)
		c, bare := s.connect(), connect(s, memcached.Dial)
		both := func(requests string) { c.expect(requests, bare.ask(requests)) }
		both(repeat(stored, "set k%d 0 0 1\r\nv\r\n"))
		if s.cache != nil {
			for _, giver := range s.shards() {
				giver.Fault("keep-leftovers")
			}
			s.cache.Scale(3)
			s.cache.AwaitRest()
		}
		both(repeat(deleted, "delete k%d\r\n"))
		held := 0
		for _, pod := range s.shards() {
			held += len(connect(s, pod.DialMemcached).lines("stats cachedump 1 0")) - 1
		}
		if s.cache != nil && held <= stored-deleted {
			s.Fatalf("the shards hold %d keys, so none is left over", held)
		}

		for _, dump := range []string{
			"stats cachedump 1 0", "stats cachedump 2 0", "stats cachedump 64 0",
			"lru_crawler metadump all", "lru_crawler metadump hash", "lru_crawler mgdump all",
		} {
			expectSame(s, dump, c.listing(dump), bare.listing(dump))
		}
		both("mg k200 v\r\n")
		want := allKeysByPHP(s, memcached.Address)
		if expectSame(s, "getAllKeys()", allKeysByPHP(s, s.front.Address()), want); len(want) != stored-deleted {
			s.Errorf("PHP finds %d keys in memcached alone", len(want))
		}
	})
}

func TestStatsDetailSumsTheShards(t *testing.T) {
	t.Parallel()
	inEachShape(t, rig.Spec{}, 3, func(s setting) {
		c := s.connect()
		c.expect("stats detail on\r\n", "OK\r\n")
		c.ask(repeat(30, "set page:%d 0 0 1\r\nv\r\n") + repeat(40, "get page:%d\r\n") + repeat(20, "delete page:%d\r\n"))
		const counted = "PREFIX page get 40 hit 30 set 30 del 20\r\nEND\r\n"
		c.expect("stats detail dump\r\n", counted)
		c.expect("stats detail off\r\n", "OK\r\n")
		c.ask(repeat(40, "get page:%d\r\n"))
		c.expect("stats detail dump\r\n", counted)
	})
}

func TestAWatchSeesEveryShard(t *testing.T) {
	t.Parallel()
	const keys = 30
	stored := regexp.MustCompile(`^ts=\S+ gid=\d+ type=item_store key=(watched\d+) status=stored `)
	inEachShape(t, rig.Spec{}, 3, func(s setting) {
		watcher := s.connect()
		watcher.send("watch mutations\r\n")
		watcher.receive("OK\r\n")
		s.connect().expect(repeat(keys, "set watched%d 0 0 1\r\nv\r\n"), strings.Repeat("STORED\r\n", keys))
		for seen := map[string]bool{}; len(seen) < keys; {
			line, err := watcher.replies.ReadString('\n')
			match := stored.FindStringSubmatch(line)
			if match == nil || seen[match[1]] {
				s.Fatalf("after %d keys come %q and %v", len(seen), line, err)
			}
			seen[match[1]] = true
		}
	})
}

func TestWhatWouldUndoTheSpecIsRefused(t *testing.T) {
	t.Parallel()
	commands := []string{
		"cache_memlimit 1024", "cache_memlimit 16", "slabs automove 0", "lru tune 10 25 0.1 1.5", "lru temp_ttl 30",
		"lru mode flat", "extstore item_size 1024", "lru_crawler sleep 500", "lru_crawler tocrawl 10", "lru_crawler disable",
	}
	spec := rig.Spec{Memcached: []string{"--enable-shutdown"}, Storage: true}
	inEachShape(t, spec, 1, func(s setting) {
		c, memcached := s.connect(), connect(s, s.shards()[0].DialMemcached)
		settings := memcached.ask("stats settings\r\n")
		changed := func() bool {
			before := settings
			settings = memcached.ask("stats settings\r\n")
			return settings != before
		}
		if c.ask("cache_memlimit 512 noreply\r\n"); changed() {
			s.Error("with noreply, cache_memlimit is carried out")
		}
		for _, command := range slices.Concat(commands, []string{"shutdown", "shutdown graceful"}) {
			reply := c.ask(command + "\r\n")
			if changed() || !strings.HasPrefix(reply, "CLIENT_ERROR ") || strings.Count(reply, "\n") != 1 {
				s.Fatalf("%q gets %q, or has changed a setting", command, reply)
			}
		}
		c.expect("ms k 0\r\n\r\n", "HD\r\n")

		for _, command := range commands {
			memcached.expect(command+"\r\n", "OK\r\n")
			// The crawler's own thread says when it has stopped.
			for deadline := time.Now().Add(10 * time.Second); !changed(); time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					s.Fatalf("the settings would not have shown %q", command)
				}
			}
		}
	})
}

// The versions of memcached differ in these.
func TestAMalformedLineGetsMemcachedsOwnReply(t *testing.T) {
	t.Parallel()
	inEachShape(t, rig.Spec{}, 2, func(s setting) {
		c, bare := s.connect(), connect(s, server.Unix(s).Dial)
		for _, malformed := range []string{"cas k 0 0 6\r\nabcdef\r\n", "\r\n", "\n", " \r\n"} {
			requests := "set k 0 0 1\r\nv\r\n" + malformed + "get k\r\n"
			c.expect(requests, bare.ask(requests))
		}
	})
}
