package link

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/loop/looptest"
)

// log is either end of a link. It has room for replies of an even size.
type log []string

func (l *log) Submit(r *Request)              { *l = append(*l, fmt.Sprint(*r)) }
func (l *log) Answer(r Reply)                 { *l = append(*l, fmt.Sprint(r)) }
func (l *log) Announce(t Terms)               { *l = append(*l, fmt.Sprint(t.Number, t.Owner)) }
func (l *log) Admits(_ uint32, size int) bool { return size%2 == 0 }

func (*log) Received([]byte) {}
func (*log) Progressed()     {}
func (*log) Ended(error)     {}

func written(send func(*loop.Conn)) []byte {
	w := looptest.New()
	ours, theirs := w.Pipe(math.MaxInt)
	send(w.Loop.Open(ours, &log{}))
	w.Settle()
	data, _ := theirs.Read(math.MaxInt)
	return data
}

func read(stream []byte, piece int) (requests, replies log) {
	r, a := NewRequests(&loop.Pool{}), NewReplies(&loop.Pool{})
	var requestsErr, repliesErr error
	for part := range slices.Chunk(stream, piece) {
		if requestsErr == nil {
			requestsErr = r.Read(part, &requests)
		}
		if repliesErr == nil {
			repliesErr = a.Read(part, &replies)
		}
	}
	return requests, replies
}

func FuzzWhatIsSentIsRead(f *testing.F) {
	f.Add([]byte("key"), []byte("data"), uint32(7), uint8(0))
	f.Add([]byte{}, bytes.Repeat([]byte{1}, 5001), uint32(1<<31), uint8(200))
	f.Fuzz(func(t *testing.T, key, data []byte, n uint32, piece uint8) {
		request := &Request{
			n, n + 1, n + 2, n + 3, n + 4, Clock(n + 5), Verb(n % 5), Flags(n), key[:min(len(key), 1<<15)], data,
		}
		var want log
		want.Submit(request)
		want.Submit(request)
		stream := written(func(c *loop.Conn) { SendRequest(c, request); SendRequest(c, request) })
		if got, _ := read(stream, int(piece)+1); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}

		reply := Reply{ID: n, Status: Status(n % 9), Hint: n + 1, Clock: Clock(n + 2), Data: data}
		stream = written(func(c *loop.Conn) {
			SendReply(c, Reply{reply.ID, reply.Status, reply.Hint, reply.Clock, bytes.Clone(data)})
			SendTerms(c, Terms{Number: n, Owner: true})
		})
		if want = nil; len(data)%2 != 0 {
			reply = Reply{ID: n, Status: Cut, Hint: uint32(len(data)), Clock: reply.Clock}
		}
		want.Answer(reply)
		want.Announce(Terms{Number: n, Owner: true})
		if _, got := read(stream, int(piece)+1); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzAnyStreamIsReadAlikeInAnyPieces(f *testing.F) {
	f.Add(written(func(c *loop.Conn) { SendRequest(c, &Request{Key: []byte("k"), Data: []byte("get")}) }), uint8(1))
	f.Add(written(func(c *loop.Conn) { SendTerms(c, Terms{}) }), uint8(1))
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		requests, replies := read(stream, len(stream)+1)
		if a, b := read(stream, int(piece)+1); !slices.Equal(a, requests) || !slices.Equal(b, replies) {
			t.Errorf("whole: %q, %q\nsplit: %q, %q", requests, replies, a, b)
		}
	})
}
