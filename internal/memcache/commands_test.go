package memcache

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"
	"unicode"
)

// canned is a server that has said all that it will.
type canned struct {
	net.Conn
	replies io.Reader
}

func (c canned) Read(p []byte) (int, error) { return c.replies.Read(p) }
func (canned) SetDeadline(time.Time) error  { return nil }

func FuzzReplies(f *testing.F) {
	for _, seed := range []string{
		"VA 2 f0 t-1 c7 X W\r\nab\r\n", "VA 2000000000 f0 t1 c1\r\n", "STAT a 1\r\nEND\r\n", "HD c7\r\n", "\r\n",
		"ERROR \x1b[2J\u202e\r\n",
		"\x81\x00\x00\x01\x04\x00\x00\x20\x00\x00\x00\x07" + strings.Repeat("\x00", 16) + "k\x1b]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		from := func() *Conn {
			c, _ := Open(canned{replies: bytes.NewReader(reply)}, Login{}, time.Second)
			return c
		}
		for _, d := range []dialect{text{}, binaryProtocol{}} {
			item, badItem := d.readFound(from())
			badStats := d.readStats(from(), Stats{})
			_, badChange := d.readChange(from())
			if item != nil && !bytes.Contains(reply, item.Value) {
				t.Errorf("%T finds the value %q", d, item.Value)
			}
			for _, err := range []error{badItem, badStats, badChange, d.readDone(from())} {
				if err != nil && strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
					t.Errorf("%T would print %q", d, err)
				}
			}
		}
	})
}
