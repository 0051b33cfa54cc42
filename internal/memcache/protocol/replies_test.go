package protocol

import (
	"math"
	"strings"
	"testing"
)

func binaryReply(opcode byte, value string, cas uint64) string {
	return "\x81" + packet(opcode, "", "", value, cas)[1:]
}

var replyTests = []struct {
	input, want string
	noops       int
}{
	{"VALUE a 1 2\r\nhi\r\nEND\r\n", "VALUE a 1 2\r\nhi\r\nEND\r\n", 0},
	{"VALUE 7 7 7 7\r\nHD c7\r\n\r\nEND\r\n", "VALUE 7 7 7 1007\r\nHD c7\r\n\r\nEND\r\n", 0},
	{"VA 2 kc7 Oc7 c7 t7\r\nMN\r\nMN\r\n", "VA 2 kc7 Oc7 c1007 t7\r\nMN\r\nMN\r\n", 1},
	{"HD c7\r\nEX c0\r\nMN\r\nMN\r\n", "HD c1007\r\nEX c0\r\nMN\r\nMN\r\n", 2},
	{"ME cas=7 la=1 cas=7 cls=1\r\n", "ME cas=7 la=1 cas=1007 cls=1\r\n", 0},
	{"key=a exp=-1 cas=7 cls=1\nEND\r\n", "key=a exp=-1 cas=1007 cls=1\nEND\r\n", 0},
	{strings.Repeat("x", 2*BufferSize) + "\r\n", strings.Repeat("x", 2*BufferSize) + "\r\n", 0},
	{
		binaryReply(0, binaryReply(opNoop, "", 7), 7) + binaryReply(opNoop, "", 0),
		binaryReply(0, binaryReply(opNoop, "", 7), 1007) + binaryReply(opNoop, "", 0), 1,
	},
}

// carry passes on replies that arrive in pieces of the given size.
func carry(input string, size int, offset CASOffset) (output string, noops int) {
	var buffer, reply []byte
	for binary, value := strings.HasPrefix(input, "\x81"), 0; input != ""; {
		n := min(size, len(input))
		for buffer, input = append(buffer, input[:n]...), input[n:]; ; {
			n = min(value, len(buffer))
			reply, buffer, value = append(reply, buffer[:n]...), buffer[n:], value-n
			head := ReadHead(buffer, binary)
			if head.Size == 0 {
				break
			}
			before := len(reply)
			if reply = head.Append(reply, buffer, offset); len(reply) > before+head.Size+MaxGrowth {
				panic("a head has grown too much")
			}
			if buffer, value = buffer[head.Size:], head.Value; head.Kind == NoopHead {
				noops++
			}
		}
	}
	return string(reply) + string(buffer), noops
}

func TestReplies(t *testing.T) {
	for _, test := range replyTests {
		for _, size := range []int{1, 5, BufferSize} {
			if got, noops := carry(test.input, size, 1000); got != test.want || noops != test.noops {
				t.Errorf("%.60q in pieces of %d: got %.60q and %d noops, want %.60q and %d",
					test.input, size, got, noops, test.want, test.noops)
			}
		}
	}
}

func FuzzReplies(f *testing.F) {
	for _, test := range replyTests {
		f.Add(test.input, uint8(2), uint64(1000))
	}
	f.Fuzz(func(t *testing.T, input string, size uint8, offset uint64) {
		if got, _ := carry(input, int(size)+1, 0); got != input {
			t.Errorf("with no offset, got %q", got)
		}
		whole, wholeNoops := carry(input, BufferSize, CASOffset(offset))
		if split, noops := carry(input, int(size)+1, CASOffset(offset)); split != whole || noops != wholeNoops {
			t.Errorf("whole: %q, %d noops\nsplit: %q, %d noops", whole, wholeNoops, split, noops)
		}
	})
}

func TestEveryTokenComesBackAndNoneBecomesZero(t *testing.T) {
	offset := NewCASOffset()
	for _, token := range []uint64{0, 1, uint64(offset), -uint64(offset), math.MaxUint64} {
		inside := offset.toServer(token)
		if offset.toClient(inside) != token || (inside == 0) != (token == 0) {
			t.Errorf("with offset %d, %d becomes %d and then %d", offset, token, inside, offset.toClient(inside))
		}
	}
}

func TestADumpEndsAtItsLastLine(t *testing.T) {
	for _, dump := range []string{
		"END\r\n", "BUSY currently processing crawler request\r\n", "OK\r\nkey=END exp=-1\nEND\r\n",
		"mg EN\r\nmg two\r\nlines\r\nEN\r\n", "OK\r\nERROR locked try again later\r\n",
	} {
		lines, size := NewLines([]byte("lru_crawler metadump all\r\n")), 0
		for line := range strings.Lines(dump + "HD\r\n") {
			size += len(line)
			if _, last := lines.Next([]byte(line)); last {
				break
			}
		}
		if size != len(dump) {
			t.Errorf("%q ends after %d bytes", dump, size)
		}
	}
}

func TestALineOfAListingNamesItsKey(t *testing.T) {
	watch := NewLines([]byte("watch\r\n"))
	watch.Next([]byte(Begun))
	for line, lines := range map[string]*Lines{
		"key=a%2Bb exp=-1\n": {}, "mg a+b\r\n": {}, "mg YSti b\r\n": {}, "ITEM a+b [1 b; 0 s]\r\n": {},
		"ts=1.5 gid=1 type=item_get key=a%2Bb status=found\n": watch,
	} {
		if key, last := lines.Next([]byte(line)); string(key) != "a+b" || last {
			t.Errorf("%q names %q, and is the last: %v", line, key, last)
		}
	}
}

func TestAFalseStartFromExtstoreIsToldFromAValue(t *testing.T) {
	const line = "VA 16 c7\r\n"
	for after, want := range map[string][2]bool{
		"": {false, false}, line: {false, false}, line + "EN": {true, true}, line + "ED": {false, true}, "x": {false, true},
	} {
		if falsely, known := StartsFalsely([]byte(line), []byte(after)); [2]bool{falsely, known} != want {
			t.Errorf("before %q: false start %v, known %v", after, falsely, known)
		}
	}
}

func TestARepeatedReadLosesNoRightToRefresh(t *testing.T) {
	for _, test := range [][3]string{
		{"mg a v\r\n", "VA 2 X Z\r\n Z\r\n", "VA 2 X W\r\n Z\r\n"},
		{"mg a R30\r\n", "HD Z\r\n", "HD W\r\n"},
		{"mg Report N30\r\n", "HD Z\r\n", "HD Z\r\n"},
	} {
		reply := []byte(test[1])
		if Rewin([]byte(test[0]), reply); string(reply) != test[2] {
			t.Errorf("%q gets %q", test[0], reply)
		}
	}
}
