package protocol

import (
	"errors"
	"strings"
	"testing"
)

// gather reads the reply to a get as it arrives in pieces of the given size. It also returns the input that was used.
func gather(input string, size, room int, offset CASOffset) (reply []byte, used string, err error) {
	reply = make([]byte, 0, room)
	for taken, arrived := 0, 0; arrived < len(input); {
		arrived = min(arrived+size, len(input))
		var n int
		var ended bool
		reply, n, ended, err = offset.AppendValues(reply, []byte(input[taken:arrived]))
		if taken += n; ended || err != nil {
			return reply, input[:taken], err
		}
	}
	return reply, "", errors.New("more is needed")
}

var valuesTests = []struct {
	input, want string
	err         error
}{
	{"END\r\nEND\r\n", "END\r\n", nil},
	{"VALUE a 1 2\r\nhi\r\nVALUE 7 7 0\r\n\r\nEND\r\nVALUE", "VALUE a 1 2\r\nhi\r\nVALUE 7 7 0\r\n\r\nEND\r\n", nil},
	{"VALUE a 0 5 7\r\nEND\r\n\r\nEND\r\n", "VALUE a 0 5 1007\r\nEND\r\n\r\nEND\r\n", nil},
	{"VALUE a 0 1\r\nx\r\nSERVER_ERROR out of memory\r\n", "", ErrNotValues},
	{strings.Repeat("x", 200), "", ErrNoRoom},
	{"VALUE a 0 200\r\n", "", ErrNoRoom},
	{strings.Repeat("VALUE a 0 1 7\r\nx\r\n", 10) + "END\r\n", "", ErrNoRoom},
}

func TestAppendValues(t *testing.T) {
	for _, test := range valuesTests {
		for _, size := range []int{1, 5, BufferSize} {
			got, _, err := gather(test.input, size, 128, 1000)
			if !errors.Is(err, test.err) || err == nil && string(got) != test.want {
				t.Errorf("%q in pieces of %d: got %q and %v, want %q and %v", test.input, size, got, err, test.want, test.err)
			}
		}
	}
}

func FuzzAppendValues(f *testing.F) {
	for _, test := range valuesTests {
		f.Add(test.input, uint8(2), uint8(128), uint64(1000))
	}
	f.Fuzz(func(t *testing.T, input string, size, room uint8, offset uint64) {
		capacity := int(room) + len(EndOfValues)
		got, used, err := gather(input, int(size)+1, capacity, CASOffset(offset))
		if cap(got) != capacity {
			t.Errorf("the reply grew to %d bytes", cap(got))
		}
		if want, _ := carry(used, BufferSize, CASOffset(offset)); err == nil && string(got) != want {
			t.Errorf("got %q, and from Replies %q", got, want)
		}
	})
}
