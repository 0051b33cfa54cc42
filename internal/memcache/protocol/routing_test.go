package protocol

import (
	"bytes"
	"strings"
	"testing"
)

func TestOnlyAKeyThatIsTooLongDoesNotFit(t *testing.T) {
	longest, spaces := strings.Repeat("k", maxKeyLength), strings.Repeat(" ", 2*maxKeyLength)
	for list, want := range map[string]bool{
		"": true, spaces: true, " a" + spaces: true, longest + " " + longest: true,
		longest + "k": false, "a " + longest + "k b": false, spaces + longest + "k": false,
	} {
		if FitsKeys([]byte(list)) != want {
			t.Errorf("%q fits: %t", list, !want)
		}
	}
}

func TestEachRequestHasItsRoute(t *testing.T) {
	for request, want := range map[string]struct {
		scope        Scope
		command, key string
	}{
		"set a 0 0 1\r\n":             {OneKey, "", "a"},
		"mg YQ== b v\r\n":             {OneKey, "", "a"},
		"me YQ== b\r\n":               {OneKey, "", "a"},
		"get\r\n":                     {OneKey, "", ""},
		"gat 5\r\n":                   {OneKey, "", ""},
		"  gets a  b\n":               {ManyKeys, "gets", " a  b"},
		"gats 5 a\x00b\r\n":           {ManyKeys, "gats 5", " a"},
		"version\r\n":                 {scope: AnyShard},
		"flush_all 5\r\n":             {scope: EveryShard},
		"stats items\r\n":             {scope: EveryShard},
		"watch\r\n":                   {scope: Watching},
		"stats detail on\r\n":         {scope: EveryShard},
		"stats detail dump\r\n":       {scope: Listing},
		"stats cachedump 1 0\r\n":     {scope: Listing},
		"lru_crawler mgdump hash\r\n": {scope: Listing},
	} {
		p := NewParser(nil)
		p.Next([]byte(request), 0)
		if got := p.Route(); got.Scope != want.scope || string(got.Command) != want.command || string(got.Key) != want.key {
			t.Errorf("%q has scope %d, command %q and key %q", request, got.Scope, got.Command, got.Key)
		}
	}
}

// A key that went to another shard than the one that notes and holds it would be lost, or stale.
func FuzzARequestGoesToTheShardOfItsKeys(f *testing.F) {
	for _, seed := range []string{
		"set a 0 0 5 noreply\r\n", "ms YQ== +5 b q\r\n", "gat 0 a b\r\n", "mg a k b O1\r\n", "stats\r\n",
		"\x80\x0c\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01opaq\x00\x00\x00\x00\x00\x00\x00\x00a",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		p := NewParser(nil)
		request := p.Next(input, 0)
		if request.Kind == Incomplete || request.Kind >= Answered {
			return
		}
		route := p.Route()
		rest := route.Key
		for _, key := range keysOf(request) {
			routed := route.Key
			if route.Scope == ManyKeys {
				routed, rest = CutKey(rest)
			}
			if key != string(routed) && route.Scope != EveryShard && FitsKeys(route.Key) {
				t.Fatalf("%q names %q, and is routed by %q", input, key, routed)
			}
		}
		if route.Scope == OneKey && request.Kind == Read {
			Absent(p.Binary(), request.Head)
		}
		if route.Scope == OneKey && request.Value > 0 {
			if resized := NewParser(nil).Next(p.Resized(1000), 0); resized.Value != 1000 {
				t.Fatalf("%q is resized to %d", input, resized.Value)
			}
		}
	})
}

func FuzzAShardsRepliesAreMergedOrPassedOn(f *testing.F) {
	f.Add([]byte("STAT a 1\r\nSTAT b 0.5\r\nEND\r\n"), false)
	f.Add(append(replyTo(binaryNoop[:], status{text: "a1"}), replyTo(binaryNoop[:], statusOK)...), true)
	f.Fuzz(func(t *testing.T, reply []byte, binary bool) {
		request := []byte("stats\r\n")
		if binary {
			request = header{requestMagic, opStat, headerSize - 1: 0}
		}
		once := MergeReplies(binary, request, [][]byte{reply})
		if again := MergeReplies(binary, request, [][]byte{once}); !bytes.Equal(once, again) {
			t.Fatalf("%q gives %q, and that gives %q", reply, once, again)
		}
		detail := []byte("stats detail dump\r\n")
		once = MergeReplies(false, detail, [][]byte{reply})
		if !bytes.Equal(once, MergeReplies(false, detail, [][]byte{once})) {
			t.Fatalf("the prefixes of %q change when they are summed again", reply)
		}
		NewLines(request).Next(reply)
		NextHit(reply)
	})
}

func TestOnlyCountersAreSummed(t *testing.T) {
	lines := func(stats ...string) []byte {
		return []byte("STAT " + strings.Join(stats, "\r\nSTAT ") + "\r\nEND\r\n")
	}
	replies := [][]byte{
		lines("pid 7", "get_hits 2", "rusage_user 0.500000", "1:chunk_size 96"),
		lines("pid 8", "get_hits 3", "rusage_user 0.250000", "1:chunk_size 96", "2:cmd_set 1"),
	}
	want := lines("pid 7", "get_hits 5", "rusage_user 0.750000", "1:chunk_size 96", "2:cmd_set 1")
	for request, want := range map[string][]byte{"stats\r\n": want, "stats settings\r\n": replies[0]} {
		if got := MergeReplies(false, []byte(request), replies); !bytes.Equal(got, want) {
			t.Errorf("%q gets %q", request, got)
		}
	}
}

func TestAShardWithNothingToSayLeavesTheReplyToAnother(t *testing.T) {
	if got := MergeReplies(false, []byte("flush_all\r\n"), [][]byte{nil, []byte("OK\r\n")}); string(got) != "OK\r\n" {
		t.Errorf("flush_all gets %q", got)
	}
}
