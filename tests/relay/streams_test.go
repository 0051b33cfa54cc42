//go:build agent

package relay_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator makes streams of requests whose replies depend on neither the clock nor how the stream is split. So it has
// no decrement: memcached pads a shorter number, and keeps a stale mark, unless a reply that holds it is still unsent.
type generator struct {
	*rand.Rand
	// offset is added to each CAS token, and tokens are drawn from just above firstToken, where they may match.
	offset, firstToken uint64
	// quirks adds malformed requests that only memcached 1.6.38 is known to answer exactly as the relay does.
	quirks bool
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) key() string {
	return pick(g, "a", "b", "c1", "counter", "noreply", "caf\xc3\xa9", strings.Repeat("k", 250))
}

func (g *generator) token() uint64 { return g.offset + g.firstToken + 1 + g.Uint64N(8) }

// value is often something that a parser out of step would take for a request or a reply.
func (g *generator) value() string {
	if g.oneIn(25) {
		return strings.Repeat("delete a\r\n", pick(g, 800, 1636, 1639, 7000, 110_000))
	}
	return pick(g, "", "7", "41", "hello", "delete b", "\r\nmn\r\n", "MN\r\n", "HD c5\r\n", "VALUE a 0 1 2\r\n",
		"\x80\x0a\x00\x00", "incr counter 1")
}

func (g *generator) textStream(requests int) []byte {
	var stream []byte
	for range requests {
		switch {
		case g.oneIn(6):
			stream = append(stream, g.malformedText()...)
		case g.oneIn(2):
			stream = append(stream, g.meta()...)
		default:
			stream = append(stream, g.classic()...)
		}
	}
	return append(stream, pick(g, "", "", "quit\r\n", "mn\r\nGET / HTTP/1.1\r\n", "mn\r\nset a 0 0 5\r\nhe",
		"mn\r\nget a", "mn\r\n"+strings.Repeat("x", 2049))...)
}

func (g *generator) classic() string {
	end := pick(g, "\r\n", "\r\n", " noreply\r\n")
	key, value, lifetime := g.key(), g.value(), pick(g, 0, 1000, 5000, -1)
	switch g.IntN(10) {
	case 0, 1, 2:
		name := pick(g, "set", "set", "add", "replace", "append", "prepend")
		return fmt.Sprintf("%s %s %d %d %d%s%s\r\n", name, key, g.Uint32(), lifetime, len(value), end, value)
	case 3:
		return fmt.Sprintf("cas %s 0 0 %d %016d%s%s\r\n", key, len(value), g.token(), end, value)
	case 4:
		return fmt.Sprintf("%s %s %d%s", "incr", key, g.IntN(9), end)
	case 5:
		return pick(g, "delete "+key, "touch "+key+" 2000") + end
	case 6:
		return fmt.Sprintf("%s 3000 %s %s\r\n", pick(g, "gat", "gats"), key, g.key())
	case 7:
		if g.oneIn(4) {
			return "flush_all" + end
		}
		return pick(g, "version\r\n", "verbosity 0"+end, "gets"+strings.Repeat(" missing", 5000)+" a\r\n")
	}
	return fmt.Sprintf("%s %s  %s%s", pick(g, "get", "gets"), key, g.key(), pick(g, "\r\n", "\n", " \r\n"))
}

func (g *generator) meta() string {
	key, flags := g.key(), []string{"q", "k", "Oc12", "c"}
	name := pick(g, "mg", "mg", "ms", "ms", "md", "ma", "mn")
	compare := fmt.Sprintf("C%016d", g.token())
	switch name {
	case "mn":
		return "mn\r\n"
	case "mg":
		flags = append(flags, "v", "v", "f", "s", "u", "T4000", "N4000")
	case "ms":
		flags = append(flags, compare, "I", "F9", "T1000", "M"+pick(g, "E", "A", "P", "R", "S"))
	case "md":
		flags = append(flags, compare, "Px", "T1000", "x")
	case "ma":
		flags = append(flags, compare, "v", "N0", "J5", "D3")
	}
	flags = slices.DeleteFunc(slices.Compact(flags), func(string) bool { return !g.oneIn(3) })
	if g.oneIn(4) {
		key = base64.StdEncoding.EncodeToString([]byte(pick(g, "a", "c1", "counter", "\x00\xff")))
		key, flags = pick(g, key, key, "*"+key, key+"YQ=="), append(flags, "b")
	}
	g.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
	if name == "ms" {
		value := g.value()
		if g.quirks {
			// After an ms that is too large, 1.6.38 numbers tokens by which connection stores next.
			value = value[:min(len(value), 900_000)]
		}
		return fmt.Sprintf("ms %s %d %s\r\n%s\r\n", key, len(value), strings.Join(flags, " "), value)
	}
	return fmt.Sprintf("%s %s %s\r\n", name, key, strings.Join(flags, " "))
}

// malformedText has a command where a value would be, so that replies and items show whether it was swallowed.
func (g *generator) malformedText() string {
	const value = "\r\ndelete b\r\n"
	long := strings.Repeat("k", 251)
	if !g.quirks || g.oneIn(3) {
		return pick(g, "set "+long+" 0 0 8"+value, "set a x 0 8"+value, "set a 0 x 8 noreply"+value,
			"set a 0 0 -1"+value, "set a 0 0 2"+value, "cas a 0 0 8 x"+value, "ms "+long+" 8"+value, "ms a x"+value,
			"ms a 8 Y"+value, "ms a 8 q q"+value, "ms * 8 b"+value, "md a Cx\r\n", "incr a x\r\n", "bogus a\r\n",
			"\x80\x01\r\n", "flush_all x\r\n", "delete "+long+"\r\n",
			"\r\n", "x\r\n", "get\r\n", "ms\r\n", "cas a 0 0 8"+value, "set a 0 0\r\n", "set c1 0 0 8 x y"+value,
			"bogus noreply\r\n", "ms a 8 !"+value, "ms a 8 9"+value,
			"mn\r\nget a "+long+"\r\n") // memcached drops the replies that it has not yet sent
	}
	if g.oneIn(3) {
		return pick(g, "\r\n", "\n", " \r\n", "x\r\n", "get\r\n", "ms\r\n", "ms a\r\n", "mg\r\n", "md\r\n", " mn x\n",
			"  delete a\r\n", "delete a\x00b\r\n", "\x00delete a\r\n", "delete a 0\r\n", "delete a 1\r\n",
			"delete a\r\r\n", "SET a 0 0 8"+value, "gat x a\r\n", "gat 1000\r\n", "flush_all 0 0 0\r\n",
			"ms a 8 !"+value, "ms a 8 \xff"+value, "ms a 8 q 9 k"+value, "set a 0 0 6"+value, "mg a ! T1000\r\n",
			"flush_all -1\r\n", "flush_all noreply 0\r\n", "ms a 8"+strings.Repeat(" P", 15+g.IntN(10))+value)
	}
	number := func(usual string) string {
		if !g.oneIn(3) {
			return usual
		}
		return pick(g, "+8", "08", "00000000000000000000008", "\t8", "8\tx", "8\r", "8x", "-0", "-8", "-", "", "8 8",
			"4294967304", "-4294967288", "2147483646", "9223372036854775816", "-18446744073709551608",
			"18446744073709551624", "8\x00", "0x8")
	}
	indent, end := pick(g, "", "", " "), pick(g, "", "", " noreply", " x", " x noreply", "\x00 x y")
	return indent + pick(g,
		fmt.Sprintf("set a %s 0 %s%s", number("0"), number("8"), end),
		fmt.Sprintf("add b 0 %s 8%s", pick(g, "+0", "0\t", "0x", "4294967296", "9223372036854775808"), end),
		fmt.Sprintf("cas nowhere 0 0 %s %s%s", number("8"), number("1"), end),
		fmt.Sprintf("ms a %s%s", number("8"), end)) + value
}

// packet is a binary request.
type packet struct {
	opcode             byte
	extras, key, value string
	cas                uint64
}

func (p packet) bytes() []byte {
	head := binary.BigEndian.AppendUint16([]byte{0x80, p.opcode}, uint16(len(p.key)))
	head = append(head, byte(len(p.extras)), 0, 0, 0)
	head = binary.BigEndian.AppendUint32(head, uint32(len(p.extras)+len(p.key)+len(p.value)))
	head = binary.BigEndian.AppendUint64(append(head, "opaq"...), p.cas)
	return append(head, p.extras+p.key+p.value...)
}

var noop = packet{opcode: 0x0a}

func (g *generator) binaryStream(requests int) []byte {
	var stream []byte
	for range requests {
		stream = append(stream, g.binary()...)
	}
	// memcached closes after most malformed requests, so they come last.
	last := packet{opcode: pick[byte](g, 0x00, 0x01, 0x04, 0x05, 0x07, 0x08, 0x0a, 0x0e, 0x17, 0x1c, 0x20, 0x21),
		extras: pick(g, "", "\x00\x00\x00"), key: pick(g, "", "a", strings.Repeat("k", 251))}.bytes()
	switch g.IntN(6) {
	case 0:
		last[0] = 0x81
	case 1:
		clear(last[8:12]) // a body too short for its parts
	case 2:
		last = last[:g.IntN(len(last))]
	}
	return slices.Concat(stream, noop.bytes(), last)
}

func (g *generator) binary() []byte {
	const zero, hour = "\x00\x00\x00\x00", "\x00\x00\x0e\x10"
	p := packet{key: pick(g, g.key(), g.key(), "two words\r\n")}
	if g.oneIn(4) {
		p.cas = g.token()
	}
	hidden := string(packet{opcode: 0x04, key: "b"}.bytes())
	switch g.IntN(12) {
	case 0, 1, 2:
		p.opcode, p.extras, p.value = pick[byte](g, 0x01, 0x02, 0x03, 0x11, 0x12, 0x13), "flag"+zero, g.value()
	case 3:
		p.opcode, p.value = pick[byte](g, 0x0e, 0x0f, 0x19, 0x1a), pick(g, g.value(), hidden)
	case 4:
		p.opcode = pick[byte](g, 0x04, 0x14)
	case 5:
		p.opcode, p.extras = pick[byte](g, 0x05, 0x15), zero+hour+zero+hour+zero
	case 6: // memcached reads this value as the next request
		p.opcode, p.extras, p.value = pick[byte](g, 0x1c, 0x1d, 0x1e, 0x23, 0x24), hour, pick(g, "", hidden)
	case 7:
		p = pick(g, noop, noop, packet{opcode: 0x0b}, packet{opcode: 0x10, key: "none", value: hidden},
			packet{opcode: 0x20}, packet{opcode: 0x21, key: "PLAIN", value: hidden},
			pick(g, noop, packet{opcode: 0x08}, packet{opcode: 0x18, extras: zero}))
	case 8: // after an unknown opcode, memcached swallows as much again as the extras and the key
		p.opcode, p.extras, p.value = pick[byte](g, 0x1b, 0x30, 0xff), pick(g, "", hour), hidden
		return append(p.bytes(), p.extras+p.key...)
	default:
		p.opcode = pick[byte](g, 0x00, 0x09, 0x0c, 0x0d)
	}
	return p.bytes()
}
