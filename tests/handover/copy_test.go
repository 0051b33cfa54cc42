//go:build agent

package handover_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/server"
)

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestAStaleKeyThatIsSetWhileItsPageIsCopiedKeepsItsValue(t *testing.T) {
	t.Parallel()
	memcached := server.Unix(t)
	tr := &trial{T: t, dial: memcached.Dial}
	tr.say(set("key", "old"), "md key I", set("large", strings.Repeat("v", 200_000)))

	// The large value is passed on after the stale key was read, and before its page ends.
	setAgain := sync.OnceFunc(func() { tr.expect("STORED", set("key", "new")) })
	sink := writerFunc(func(commands []byte) {
		if strings.Contains(string(commands), "vvv") {
			setAgain()
		}
	})
	source, err := transfer.Server{Socket: memcached.Address, Stall: time.Minute}.Read(t.Context(), sink, transfer.Clock{})
	must.Succeed(t, err)
	must.Succeed(t, source.CopyKeys([]string{"key", "large"}))
	tr.expect("VA 3\r\nnew", "mg key v")
}
