package loop_test

import (
	"testing"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/loop/looptest"
)

// fullness is what a handler last saw of its connection.
type fullness struct {
	conn *loop.Conn
	full bool
}

func (f *fullness) Received([]byte) {}
func (f *fullness) Progressed()     { f.full = f.conn.Full() }
func (f *fullness) Ended(error)     {}

// No event follows if the other side is busy writing, so a handler that was not told would wait for ever.
func TestAHandlerHearsOfOutputThatWaitsEvenIfNoByteOfItWasTaken(t *testing.T) {
	const room = 100
	w, handler := looptest.New(), &fullness{}
	ours, _ := w.Pipe(room)
	handler.conn = w.Loop.Open(ours, handler)
	for _, write := range []struct {
		bytes int
		full  bool
	}{{room, false}, {1, true}} {
		w.Loop.Post(func() { handler.conn.Write(make([]byte, write.bytes)) })
		if w.Settle(); handler.full != write.full {
			t.Errorf("after %d bytes more, the handler has it as full: %v", write.bytes, handler.full)
		}
	}
}
