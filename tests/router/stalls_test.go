//go:build agent

package router_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

func TestAWriteThatWasGivenUpAtAStoppedRouterDoesNotLand(t *testing.T) {
	tr := begin(t, 2, 2)
	stopped, other := tr.Routers.Pods()[0], connect(t, tr.Routers.Pods()[1].Dial)
	open := connect(t, stopped.Dial)
	open.expect("mg k\r\n", "EN\r\n")
	must.Succeed(t, stopped.Process().Signal(syscall.SIGSTOP))
	time.Sleep(100 * time.Millisecond)
	unaccepted := connect(t, stopped.Dial)
	open.send("set k 0 0 4\r\nlate\r\n")
	unaccepted.send("set l 0 0 4\r\nlate\r\n")
	time.Sleep(100 * time.Millisecond)
	must.Succeed(t, open.Close())
	must.Succeed(t, unaccepted.Close())

	other.expect("ms k 0\r\n\r\nmd k\r\n", "HD\r\nHD\r\n")
	must.Succeed(t, stopped.Process().Signal(syscall.SIGCONT))
	tr.Await("the router has worked through both", func() bool { return stopped.RouterMetric("connections") == 0 })
	connect(t, stopped.Dial).expect("mg k\r\nmg l\r\n", "EN\r\nEN\r\n")
}

func TestAHungMemcachedIsDownAndAPodWithOneDoesNotWaitForASuccessor(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for 10 s")
	}
	t.Parallel()
	cache := rig.NewCache(t, rig.Options{Agent: agent, Grace: 10 * time.Minute}, rig.Spec{}, 1, 0)
	pod := cache.Pod(0)
	must.Succeed(t, pod.Memcached.Process().Signal(syscall.SIGSTOP))
	cache.Await("the pod is not ready", func() bool { return !pod.Ready() })
	pod.Delete()
	cache.Await("the pod has ended", pod.Ended)
}

func TestNoTokenFromBeforeACrashMatches(t *testing.T) {
	inEachShape(t, rig.Spec{}, 1, func(s setting) {
		token := strings.TrimSpace(strings.TrimPrefix(s.connect().ask("ms k 1 c\r\na\r\n"), "HD c"))
		s.shards()[0].KillMemcached()
		s.connect().expect("ms k 1\r\nb\r\ncas k 0 0 1 "+token+"\r\nc\r\n", "HD\r\nEXISTS\r\n")
	})
}
