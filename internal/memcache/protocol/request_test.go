package protocol

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"testing"
)

// These tests pin down what the parser reports. That memcached agrees is shown in tests/relay.

func packet(opcode byte, extras, key, value string, cas uint64) string {
	h := header{requestMagic, opcode, 0, byte(len(key)), byte(len(extras)), headerSize - 1: 0}
	h.setBodyLength(len(extras + key + value))
	h.setCAS(cas)
	return string(h) + extras + key + value
}

var requestTests = []struct {
	input string
	kind  Kind
	head  string // if it is rewritten
	value int
	keys  []string
}{
	{input: "get a b\r\n", kind: Read, keys: []string{"a", "b"}},
	{input: "get a", kind: Incomplete},
	{input: "get " + strings.Repeat("a", BufferSize-4), kind: Read, value: RestOfLine},
	{input: "gat " + strings.Repeat("a", maxOpenLine), kind: Last},
	{input: "gats 10 a  b\n", kind: Change, keys: []string{"a", "b"}},
	{input: "touch a 10 noreply\r\n", kind: Change, keys: []string{"a"}},
	{input: " delete a\x00b\r\n", kind: Change, head: "delete a\r\n", keys: []string{"a"}},
	{input: "set a 0 0 5\r\n", kind: Change, value: 7, keys: []string{"a"}},
	{input: "set a 0 0 4294967301\r\n", kind: Change, head: "set a 0 0 5\r\n", value: 7, keys: []string{"a"}},
	{input: "set a x 0 5\r\n", kind: Answered},
	{input: "set a 0 0 -5\r\n", kind: Answered},
	{input: "cas a 0 0 1 1007\r\n", kind: Change, head: "cas a 0 0 1 7\r\n", value: 3, keys: []string{"a"}},
	{input: "mg a v t c\r\n", kind: Read, keys: []string{"a"}},
	{input: "mg a C1007\r\n", kind: Read, head: "mg a C7\r\n", keys: []string{"a"}},
	{input: "mg a T10\r\n", kind: Change, keys: []string{"a"}},
	{input: "mg a N10\r\n", kind: Change, keys: []string{"a"}},
	{input: "mg a R10\r\n", kind: Change, keys: []string{"a"}},
	{input: "md YSBi I b\r\n", kind: Change, keys: []string{"a b"}},
	{input: "ma Y*Q==YWJj b\r\n", kind: Change, keys: []string{"a"}},
	{input: "ms a 1 E1008 C1007\r\n", kind: Change, head: "ms a 1 E8 C7\r\n", value: 3, keys: []string{"a"}},
	{input: "ms a 1 !\r\n", kind: Answered, value: 3},
	{input: "mn\n", kind: Answered},
	{input: "flush_all 10\r\n", kind: Flush},
	{input: "watch\r\n", kind: Read},
	{input: "lru_crawler mgdump hash\r\n", kind: Read},
	{input: "lru_crawler crawl all\r\n", kind: Read},
	{input: "rename a b\r\n", kind: Answered},
	{input: "rename a noreply\r\n", kind: Answered},
	{input: "post / HTTP/1.1\r\n", kind: Last},
	{input: " \x80\x01\r\n", kind: Answered},
	{input: "cache_memlimit 16\r\n", kind: Answered},
	{input: "delete a" + strings.Repeat(" ", maxOpenLine) + "\r\n", kind: Answered},
	{input: "gat 0" + strings.Repeat(" ", maxOpenLine) + "\r\n", kind: Answered},
	{input: "quit\r\n", kind: Last},

	{input: packet(0x0d, "", "a", "", 0), kind: Read, keys: []string{"a"}},
	{input: packet(0x0d, "", "a", "", 0)[:headerSize], kind: Incomplete},
	{input: packet(0x0d, "", "a", "value", 0), kind: Last},
	{input: packet(0x14, "", "a", "", 1007), kind: Change, head: packet(0x14, "", "a", "", 7), keys: []string{"a"}},
	{input: packet(0x19, "", "a", "value", 0), kind: Change, value: 5, keys: []string{"a"}},
	{input: packet(0x24, "time", "a", "x", 0), kind: Change, head: packet(0x24, "time", "a", "", 0), keys: []string{"a"}},
	{input: packet(0x18, "", "", "", 0), kind: Flush},
	{input: packet(0xff, "", "a", "value", 0), kind: Answered, value: 6},
}

// keysOf are the keys that the parser has found, which must be those that the request is routed and noted by.
func keysOf(r *Request) (keys []string) {
	if r.Kind != Change && (r.Kind != Read || r.Value == RestOfLine) {
		return nil
	}
	if storable(r.key) {
		keys = append(keys, string(r.key))
	}
	for key, rest := cutToken(r.keyList); len(key) > 0; key, rest = cutToken(rest) {
		if storable(key) {
			keys = append(keys, string(key))
		}
	}
	return keys
}

func isForServer(k Kind) bool { return Read <= k && k <= Flush }

func TestRequests(t *testing.T) {
	for _, test := range requestTests {
		r := NewParser(nil).Next([]byte(test.input), 1000)
		if r.Kind != test.kind || r.Value != test.value || !slices.Equal(keysOf(r), test.keys) {
			t.Errorf("%.50q: kind %d, value %d, keys %q; want %d, %d, %q",
				test.input, r.Kind, r.Value, keysOf(r), test.kind, test.value, test.keys)
		} else if want := cmp.Or(test.head, test.input[:min(r.Size, len(test.input))]); isForServer(r.Kind) &&
			string(r.Head) != want {
			t.Errorf("%.50q is passed on as %.50q, want %.50q", test.input, r.Head, want)
		}
	}
}

func TestOnlyAnUnconditionalSetIsPlain(t *testing.T) {
	for want, inputs := range map[bool][]string{
		true: {"set a 0 0 1", "set a 0 0 1 noreply", "ms a 1 T5 q", "ms a 1 MS", packet(opSet, "flagtime", "a", "v", 0)},
		false: {"add a 0 0 1", "replace a 0 0 1", "append a 0 0 1", "cas a 0 0 1 7", "ms a 1 ME", "ms a 1 MA", "ms a 1 C7",
			"delete a", packet(opSet, "flagtime", "a", "v", 7), packet(0x02, "flagtime", "a", "v", 0)},
	} {
		for _, input := range inputs {
			if got := NewParser(nil).Next([]byte(input+"\r\n"), 0).PlainSet; got != want {
				t.Errorf("%q is a plain set: %v", input, got)
			}
		}
	}
}

func TestOnlyAChangeThatReadsIsATouch(t *testing.T) {
	for input, want := range map[string]bool{
		"gat 0 a": true, "mg a T5 v": true, "mg a N5": true, packet(0x1d, "time", "a", "", 0): true,
		"mg a v": false, "touch a 5": false, "ma a N5 v": false, "md a I T5": false,
		packet(opTouch, "time", "a", "", 0): false,
	} {
		if got := NewParser(nil).Next([]byte(input+"\r\n"), 0).Touch; got != want {
			t.Errorf("%q is a touch: %v", input, got)
		}
	}
}

func TestACommonRequestAllocatesNothing(t *testing.T) {
	for _, input := range []string{"get a\r\n", "set a 0 0 1\r\n", "mg a v T10\r\n", packet(0x04, "", "a", "", 7)} {
		parser, input := NewParser(nil), []byte(input)
		if allocations := testing.AllocsPerRun(10, func() { parser.Next(input, 1000) }); allocations > 0 {
			t.Errorf("%q: %v allocations", input, allocations)
		}
	}
}

// walk visits each request of a stream that arrives in pieces of the given size.
func walk(p *Parser, stream []byte, piece int, offset CASOffset, visit func(*Request)) {
	for start, end := 0, 0; start <= len(stream); {
		r := p.Next(stream[start:max(start, end)], offset)
		if r.Kind == Incomplete {
			if end >= len(stream) {
				return
			}
			end = min(len(stream), end+piece)
			continue
		}
		visit(r)
		if r.Kind == Last || r.Value == RestOfLine {
			return
		}
		start += r.Size + r.Value
	}
}

func FuzzRequests(f *testing.F) {
	for _, test := range requestTests {
		f.Add([]byte(test.input+test.input), uint8(3), uint64(1000))
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8, offset uint64) {
		original := bytes.Clone(stream)
		parser, inPieces := NewParser(nil), NewParser(nil)
		parser.Dialect = Dialect{Swallows: piece&1 == 0, Strict: piece&2 == 0}
		inPieces.Dialect = parser.Dialect
		var whole, split []string
		walk(parser, stream, len(stream), CASOffset(offset), func(r *Request) {
			whole = append(whole, string(r.Head)+string(r.Reply))
			if r.Size == 0 && r.Kind != Last {
				t.Fatalf("a request takes no input: %+v", r)
			}
			if !isForServer(r.Kind) || r.Value == RestOfLine || len(r.Head) > maxOpenLine {
				return
			}
			// What is passed on needs no more rewriting and means the same, also as the first request on a link.
			next := NewParser(nil)
			again := next.Next(r.Head, 0)
			if shifted := NewParser(nil).Next(r.Head, 1000); !r.Token && !bytes.Equal(shifted.Head, r.Head) {
				t.Fatalf("%q has a token that the relay would not translate", r.Head)
			}
			if !bytes.Equal(again.Head, r.Head) || again.Size != len(r.Head) || again.Kind != r.Kind ||
				again.Value != r.Value || !slices.Equal(keysOf(again), keysOf(r)) || next.Binary() != parser.Binary() {
				t.Fatalf("%+v was passed on, and read as %+v", r, again)
			}
		})
		walk(inPieces, stream, int(piece)+1, CASOffset(offset), func(r *Request) {
			split = append(split, string(r.Head)+string(r.Reply))
		})
		// As in memcached, a longer line is accepted only if it arrives at once.
		if len(stream) <= maxOpenLine && !slices.Equal(whole, split) {
			t.Errorf("whole: %q\nsplit: %q", whole, split)
		}
		if !bytes.Equal(stream, original) {
			t.Error("the input was changed")
		}
	})
}

func FuzzNothingPassesBeforeALogin(f *testing.F) {
	for _, login := range []string{"alice right", "alice wrong"} {
		f.Add([]byte("set x 0 0 11\r\n" + login + "\r\ndelete a\r\n"))
		message := "\x00" + strings.ReplaceAll(login, " ", "\x00")
		f.Add([]byte(packet(opSASLAuth, "", "PLAIN", message, 0) + packet(0x04, "", "a", "", 0)))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		accepted, sasl := false, len(stream) > 0 && stream[0] == requestMagic
		login := func(username, password string) bool {
			right := username == "alice" && password == "right"
			accepted = accepted || right
			return right
		}
		walk(NewParser(login), stream, 7, 0, func(r *Request) {
			isVersion := sasl && len(r.Head) == headerSize && r.Head[1] == opVersion && r.Value == 0
			if !accepted && r.Kind != Answered && r.Kind != Last && !isVersion {
				t.Fatalf("%+v passed with no login", r)
			}
		})
	})
}
