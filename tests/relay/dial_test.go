//go:build agent

package relay_test

import (
	"testing"

	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/server"
)

func TestADialTellsOneMemcachedFromTheNext(t *testing.T) {
	memcached := server.Unix(t)
	listener := func() int64 {
		socket, listener, err := loop.DialUnix(memcached.Address)
		must.Succeed(t, err)
		socket.Close(false)
		return listener
	}
	first, again := listener(), listener()
	memcached.Restart()
	if next := listener(); again != first || next == first {
		t.Errorf("the listeners are %d, %d and after a restart %d", first, again, next)
	}
}
