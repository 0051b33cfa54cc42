package relay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// startInLane returns a client whose last get went in a lane, with the backend's ends of its link and the lane.
func startInLane(t *testing.T) (client, link, lane end) {
	scripted, accept := scripted(t)
	backend := Memcached(scripted.dial)
	backend.offset = 1000
	_, client = start(t, backend)

	client.send("version\r\n")
	link = accept()
	link.serve("version\r\n", "VERSION 1\r\n")
	client.expect("VERSION 1\r\n")
	for range getsBeforeLanes {
		client.send("get a\r\n")
		link.serve("get a\r\n", "END\r\n")
		client.expect("END\r\n")
	}

	client.send("gets a\r\n")
	lane = accept()
	lane.expect("gets a\r\n")
	lane.send("VALUE a 0 5 7\r\nEND\r\n\r\nEND\r\n")
	client.expect("VALUE a 0 5 1007\r\nEND\r\n\r\nEND\r\n")
	return client, link, lane
}

func TestAGetNeverOvertakesItsClientsRequests(t *testing.T) {
	for _, request := range []string{"delete a\r\n", "delete a noreply\r\n", "md a q\r\n", "get b\r\nget c\r\n"} {
		client, link, _ := startInLane(t)
		client.send(request + "get a\r\n")
		link.expect(request + "get a\r\n")
	}
}

func TestAGetIsRepeatedWhenItsLaneFails(t *testing.T) {
	for _, reply := range []string{
		"SERVER_ERROR out of memory writing get response\r\n",
		fmt.Sprintf("VALUE a 0 %d\r\n%s\r\nEND\r\n", protocol.BufferSize, strings.Repeat("x", protocol.BufferSize)),
		"VALUE a 0 5\r\nhe",
	} {
		client, link, lane := startInLane(t)
		client.send("get a\r\n")
		lane.expect("get a\r\n")
		lane.send(reply)
		_ = lane.Close()
		link.serve("get a\r\n", "END\r\n")
		client.expect("END\r\n")
	}
}

func TestAFurtherLaneStartsOnlyForAFullLoad(t *testing.T) {
	const fullLoad = 8
	b, g := newLanes(nil), &get{request: make([]byte, fullLaneBytes/fullLoad)}
	first := b.enqueue(g)
	if first == nil || !b.load(first) {
		t.Fatal("a lone get has to wait")
	}
	for waiting := 1; waiting < fullLoad; waiting++ {
		if b.enqueue(g) != nil {
			t.Fatalf("a second lane starts for %d gets", waiting)
		}
	}
	second := b.enqueue(g)
	if second == nil || !b.load(second) || len(second.gets) != fullLoad {
		t.Fatal("a full load has to wait")
	}
	if b.load(first) || b.load(second) || b.enqueue(g) == nil {
		t.Fatal("a lone get has to wait after the lanes have emptied")
	}
}
