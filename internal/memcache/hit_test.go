package memcache

import (
	"bufio"
	"strings"
	"testing"
)

func TestAFalseStartFromExtstoreIsNotCopied(t *testing.T) {
	const head = "VA 900 f0 t-1 c7\r\n"
	c := &Conn{replies: bufio.NewReader(strings.NewReader(head + head + "EN\r\n" + head + head + "value"))}
	for _, want := range []bool{false, true} {
		if _, hit, err := c.ReadHit(); hit != want || err != nil {
			t.Errorf("hit is %v, with the error %v", hit, err)
		}
	}
}
