package transfer

import (
	"bufio"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/memcache"
)

// recorder is a memcached that only notes its commands, in one text for each Sync.
type recorder struct {
	net.Conn
	mutex     sync.Mutex
	exchanges []string
}

func newRecorder(t *testing.T) (*recorder, *Sink) {
	near, far := net.Pipe()
	r := &recorder{Conn: far}
	t.Cleanup(func() {
		_ = r.Close()
		time.Sleep(maxLag)
	})
	go func() {
		var commands []string
		for lines := bufio.NewScanner(far); lines.Scan(); {
			if lines.Text() != "mn" {
				commands = append(commands, lines.Text())
				continue
			}
			r.mutex.Lock()
			r.exchanges, commands = append(r.exchanges, strings.Join(commands, " ")), nil
			r.mutex.Unlock()
			_, _ = far.Write([]byte("MN\r\n"))
		}
	}()
	sink := &Sink{stall: time.Second, synced: make(chan struct{}, 1), ended: make(chan struct{})}
	sink.data, _ = memcache.Open(near, memcache.Login{}, time.Second)
	go func() {
		sink.failure = sink.readReplies(func([]byte) {})
		close(sink.ended)
	}()
	return r, sink
}

func (r *recorder) seen() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.exchanges[1:] // the first is Resume's
}

func (b *Backlog) take(command string, urgent bool) error {
	if _, err := b.Write([]byte(command + "\r\n")); err != nil {
		return err
	}
	return b.EndRound(urgent)
}

func withBacklog(t *testing.T, test func(g *WithT, t *testing.T, b *Backlog, server *recorder)) {
	synctest.Test(t, func(t *testing.T) {
		g, b := NewWithT(t), &Backlog{}
		server, sink := newRecorder(t)
		g.Expect(b.Resume(sink)).To(Succeed())
		g.Expect(b.take("a", false)).To(Succeed())
		g.Expect(b.take("b", false)).To(Succeed())
		g.Expect(server.seen()).To(BeEmpty())
		test(g, t, b, server)
	})
}

func TestKeptRoundsShareAnExchangeThatLeavesOutOneInMidArrival(t *testing.T) {
	withBacklog(t, func(g *WithT, _ *testing.T, b *Backlog, server *recorder) {
		g.Expect(b.Write([]byte("half"))).Error().To(Succeed())
		time.Sleep(maxLag + restTime)
		g.Expect(server.seen()).To(HaveExactElements("a b"))
		g.Expect(b.take("-c", false)).To(Succeed())
		g.Expect(server.seen()).To(HaveExactElements("a b", "half-c"), "after a rest, a round is not kept")
	})
}

func TestAnUrgentOrLargeRoundIsCarriedOutAtOnceBehindTheKeptOnes(t *testing.T) {
	withBacklog(t, func(g *WithT, _ *testing.T, b *Backlog, server *recorder) {
		large := strings.Repeat("l", leastChunkBytes)
		g.Expect(b.take("urgent", true)).To(Succeed())
		g.Expect(b.take("c", false)).To(Succeed())
		g.Expect(b.Write([]byte("head\r\n"))).Error().To(Succeed())
		g.Expect(b.take(large, false)).To(Succeed())
		g.Expect(server.seen()).To(HaveExactElements("a b urgent", "c", "head "+large))
	})
}

func TestABacklogIsBounded(t *testing.T) {
	withBacklog(t, func(g *WithT, _ *testing.T, b *Backlog, _ *recorder) {
		for range 1000 {
			g.Expect(b.take(strings.Repeat("v", 1000), false)).To(Succeed())
			g.Expect(len(b.kept)).To(BeNumerically("<", maxKeptBytes+leastChunkBytes))
		}
	})
}

func TestConfirmedRoundsOutlastABrokenConnection(t *testing.T) {
	withBacklog(t, func(g *WithT, t *testing.T, b *Backlog, server *recorder) {
		g.Expect(server.Close()).To(Succeed())
		g.Expect(b.Write([]byte("unconfirmed\r\n"))).Error().To(Succeed())
		b.CatchUp()
		g.Expect(b.take("late", false)).NotTo(Succeed())

		next, sink := newRecorder(t)
		g.Expect(b.Resume(sink)).To(Succeed())
		g.Expect(next.exchanges).To(HaveExactElements("a b"))
	})
}
