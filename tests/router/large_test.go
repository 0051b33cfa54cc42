//go:build agent

package router_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/example/memcached-operator/tests/internal/must"
)

func TestALongGetKeepsItsOrder(t *testing.T) {
	tr := begin(t, 3, 1)
	c := connect(t, tr.Dial)
	c.expect(repeat(20_000, "ms many:%d 1 q\r\nv\r\n"), "")
	c.expect("get"+repeat(25_000, " many:%d")+"\r\n", repeat(20_000, "VALUE many:%d 0 1\r\nv\r\n")+"END\r\n")
	c.expect("get"+repeat(5000, " none:%d")+" "+strings.Repeat("k", 20_000)+" many:1\r\nmg many:1\r\n",
		"CLIENT_ERROR bad command line format\r\nHD\r\n")
}

func TestAValueThatIsTooLargeRemovesTheOldOne(t *testing.T) {
	tr := begin(t, 2, 1)
	const size = 80 << 20
	connect(t, tr.Dial).expect(
		fmt.Sprintf("set k 0 0 1\r\nv\r\nset k 0 0 %d\r\n%s\r\nget k\r\n", size, strings.Repeat("v", size)),
		"STORED\r\nSERVER_ERROR object too large for cache\r\nEND\r\n")
}

func TestStatsAreTheSumsOfTheShards(t *testing.T) {
	tr := begin(t, 3, 1)
	stats := connect(t, tr.Dial).ask("stats\r\n")
	for _, want := range []string{"curr_items 5000", fmt.Sprint("limit_maxbytes ", 3*64<<20), "pointer_size 64"} {
		if !strings.Contains(stats, "STAT "+want+"\r\n") {
			t.Errorf("no %q in\n%s", want, stats)
		}
	}
}

func TestNoRequestPutsASharedLinkOutOfStep(t *testing.T) {
	tr := begin(t, 1, 1)
	c := connect(t, tr.Dial)
	c.expect("set a 0 0 1\r\na\r\nset b 0 0 1\r\nb\r\n", "STORED\r\nSTORED\r\n")
	c.expect(" get a\r\n get b\r\n get abcmn\r\n get x\r\n",
		"VALUE a 0 1\r\na\r\nEND\r\nVALUE b 0 1\r\nb\r\nEND\r\nEND\r\nEND\r\n")

	// The binary protocol stores a key with a line break raw.
	const key, encoded = "k\r\nMN\r\n", "aw0KTU4NCg=="
	binary := connect(t, tr.Dial)
	binary.send("\x80\x01\x00\x07\x08\x00\x00\x00\x00\x00\x00\x10" + strings.Repeat("\x00", 20) + key + "v")
	_, err := io.ReadFull(binary, make([]byte, 24))
	must.Succeed(t, err)
	c.expect("mg "+encoded+" b k v\r\n", "VA 1 k"+encoded+" b\r\nv\r\n")

	// Each long line arrives whole, and straddles the shard's buffer behind the requests of others.
	var clients sync.WaitGroup
	for range 8 {
		c := connect(t, tr.Dial)
		clients.Go(func() {
			for range 50 {
				c.expect("gat 0"+repeat(8, " "+strings.Repeat("k", 240)+"%d")+"\r\n", "END\r\n")
				c.expect("get"+repeat(40, " "+strings.Repeat("k", 240)+"%d")+"\r\n", "END\r\n")
			}
		})
	}
	if clients.Wait(); tr.Routers.Pods()[0].RouterMetric("broken_links_total") > 0 {
		t.Error("a link has broken")
	}
}

func TestAClientThatLeavesCostsNoOtherItsReply(t *testing.T) {
	tr := begin(t, 1, 1)
	c := connect(t, tr.Dial)
	c.expect("ms large 500000 q\r\n"+strings.Repeat("v", 500_000)+"\r\n", "")
	for range 50 {
		leaver := connect(t, tr.Dial)
		leaver.send(strings.Repeat("get large\r\n", 5))
		must.Succeed(t, leaver.Close())
		if reply := c.ask("version\r\n"); !strings.HasPrefix(reply, "VERSION") {
			t.Fatalf("version gets %q", reply)
		}
	}
}
