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
	return carryBy(NewReplies(strings.HasPrefix(input, "\x81"), offset), input, size)
}

func carryBy(replies *Replies, input string, size int) (output string, noops int) {
	var buffer []byte
	for {
		piece := replies.Next(buffer)
		switch {
		case piece.Size == 0 && input == "":
			return output + string(buffer), noops
		case piece.Size == 0:
			n := min(size, len(input), BufferSize-len(buffer))
			buffer, input = append(buffer, input[:n]...), input[n:]
		default:
			output += string(buffer[:piece.Kept]) + string(piece.Token)
		}
		if piece.Noop {
			noops++
		}
		buffer = buffer[piece.Size:]
	}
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
		replies := NewReplies(false, 0)
		replies.ExpectDump()
		if piece := replies.Next([]byte(dump + "HD\r\n")); !piece.EndsDump || piece.Size != len(dump) {
			t.Errorf("%q: %+v", dump, piece)
		}
	}
}

func TestAFalseStartFromExtstoreIsAMiss(t *testing.T) {
	const line = "VA 16 c7\r\n"
	const input = line + line + "EN\r\n" + line + line + "ED\r\nxx\r\nMN\r\n"
	for _, size := range []int{1, 5, BufferSize} {
		replies := NewReplies(false, 1000)
		replies.Extstore = true
		got, noops := carryBy(replies, input, size)
		if got != "EN\r\nVA 16 c1007\r\n"+line+"ED\r\nxx\r\nMN\r\n" || noops != 1 {
			t.Errorf("in pieces of %d: got %q and %d noops", size, got, noops)
		}
	}
}
