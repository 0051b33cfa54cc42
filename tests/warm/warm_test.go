//go:build agent

// These tests import from one real memcached into another.
package warm_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	gomemcache "github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/memcache"
	"github.com/example/memcached-operator/internal/plugin/warm"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/server"
)

const stockKeys = 5000

type trial struct {
	*WithT
	warm.Job
	olds  []*gomemcache.Client
	fresh *gomemcache.Client
	stock *history.Stock
	dial  history.Dial
}

// inBothProtocols has two sources, of which the first holds the stock.
func inBothProtocols(t *testing.T, test func(*testing.T, *trial)) {
	for _, binary := range []bool{false, true} {
		t.Run(fmt.Sprint("binary=", binary), func(t *testing.T) {
			t.Parallel()
			target := server.TCP(t).Address
			tr := &trial{
				WithT: NewWithT(t), fresh: connect(target), stock: &history.Stock{Keys: stockKeys}, dial: history.TCP(target),
			}
			tr.Progress = func(_, _ int64) {}
			tr.Targets = []warm.Target{{Name: "new", Open: func(context.Context) (*memcache.Conn, error) {
				conn, err := net.Dial("tcp", target)
				if err != nil {
					return nil, err
				}
				return memcache.Open(conn, memcache.Login{Binary: binary}, time.Minute)
			}}}
			for i := range 2 {
				address := server.TCP(t, "-I", "4m").Address
				tr.olds = append(tr.olds, connect(address))
				tr.Sources = append(tr.Sources, warm.Source{
					Name: fmt.Sprint("old-", i), Server: transfer.Server{Connect: history.TCP(address), Stall: time.Minute},
				})
			}
			tr.Expect(tr.stock.Fill(t.Context(), tr.Sources[0].Connect)).To(Succeed())
			test(t, tr)
		})
	}
}

func connect(address string) *gomemcache.Client {
	c := gomemcache.New(address)
	c.Timeout = time.Minute
	return c
}

func (tr *trial) set(c *gomemcache.Client, key, value string) {
	tr.Expect(c.Set(&gomemcache.Item{Key: key, Value: []byte(value)})).To(Succeed())
}

// meanwhile acts once, after the first page.
func (tr *trial) meanwhile(act func()) {
	act = sync.OnceFunc(act)
	tr.Progress = func(_, _ int64) { act() }
}

func TestAnImportKeepsItemsWholeAndOverwritesNone(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, tr *trial) {
		tr.set(tr.olds[1], "both", "old")
		tr.set(tr.fresh, "both", "new")
		tr.set(tr.olds[0], "twice", "one")
		tr.set(tr.olds[1], "twice", "other")
		tr.set(tr.olds[1], "large", strings.Repeat("v", 2<<20))
		tr.set(tr.fresh, "large", "new")

		tr.Expect(tr.Run(t.Context())).To(Equal(warm.Result{Added: stockKeys, Present: 1, Refused: 1, Ambiguous: 1}))
		tr.Expect(tr.stock.Count(t.Context(), tr.dial, 1)).To(Equal(history.Count{Whole: stockKeys}))
		tr.Expect(tr.fresh.GetMulti([]string{"both", "twice", "large"})).
			To(And(HaveLen(2), HaveEach(HaveField("Value", []byte("new")))))
	})
}

func TestAnImportThatMayBeStaleIsTakenBack(t *testing.T) {
	for want, change := range map[string]func(*trial){
		"old-0 changed.*cmd_set":     func(tr *trial) { tr.set(tr.olds[0], "stock:1", "newer") },
		"old-0 changed.*delete_hits": func(tr *trial) { _ = tr.olds[0].Delete("stock:1") },
		"old-1 changed.*cmd_flush":   func(tr *trial) { _ = tr.olds[1].FlushAll() },
		"new changed.*delete_misses": func(tr *trial) { _ = tr.fresh.Delete("later") },
	} {
		inBothProtocols(t, func(t *testing.T, tr *trial) {
			tr.meanwhile(func() { change(tr) })
			_, err := tr.Run(t.Context())
			tr.Expect(err).To(MatchError(MatchRegexp("(?s)" + want + ".*--allow-stale.*taken back")))
			tr.Expect(tr.stock.Count(t.Context(), tr.dial, 1)).To(Equal(history.Count{Missing: stockKeys}))

			tr.AllowStale = true
			tr.meanwhile(func() { tr.set(tr.olds[1], "other", "v") })
			tr.Expect(tr.Run(t.Context())).To(And(
				HaveField("Added", BeNumerically(">=", stockKeys)), HaveField("Stale", ContainSubstring("old-1 changed"))))
		})
	}
}

func TestAnInterruptTakesBackAllButWhatClientsHaveWritten(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, tr *trial) {
		ctx, interrupt := context.WithCancel(t.Context())
		tr.set(tr.olds[1], "never", "v")
		tr.Progress = func(done, _ int64) {
			if done == stockKeys {
				tr.set(tr.fresh, "stock:1", "theirs")
				interrupt()
			}
		}
		_, err := tr.Run(ctx)
		tr.Expect(err).To(MatchError(ContainSubstring("taken back, but for 1 items")))
		tr.Expect(tr.stock.Count(t.Context(), tr.dial, 1)).To(HaveField("Missing", stockKeys-1))
		tr.Expect(tr.fresh.Get("stock:1")).To(HaveField("Value", []byte("theirs")))
	})
}

func TestAnImportDoesNotUndoAnEarlierDelete(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, tr *trial) {
		tr.Expect(tr.fresh.Delete("stock:1")).To(MatchError(gomemcache.ErrCacheMiss))
		_, err := tr.Run(t.Context())
		tr.Expect(err).To(MatchError(ContainSubstring("already been deleted on new")))
		tr.Expect(tr.stock.Count(t.Context(), tr.dial, 1)).To(HaveField("Whole", 0))
	})
}

func TestNeitherAnImportNorAFindTakesAStaleItemsToken(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, tr *trial) {
		conn, err := tr.Sources[1].Dial(t.Context())
		tr.Expect(err).NotTo(HaveOccurred())
		old, err := memcache.Open(conn, memcache.Login{}, time.Minute)
		tr.Expect(err).NotTo(HaveOccurred())
		defer old.Close()
		ask := func(command string) (string, error) {
			_, _ = fmt.Fprint(conn, command, "\r\n")
			return bufio.NewReader(conn).ReadString('\n')
		}
		for _, key := range []string{"found", "imported"} {
			tr.set(tr.olds[1], key, "v")
			tr.Expect(ask("md " + key + " I")).To(Equal("HD\r\n"))
		}
		tr.Expect(old.Peek("found")).To(HaveField("Value", []byte("v")))
		tr.Expect(ask("mg found")).To(ContainSubstring(" W"))
		tr.Expect(tr.Run(t.Context())).To(HaveField("Added", stockKeys))
		tr.Expect(ask("mg imported")).To(ContainSubstring(" W"))
	})
}
