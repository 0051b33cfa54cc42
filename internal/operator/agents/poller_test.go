package agents

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

var cache = types.NamespacedName{Namespace: "shop", Name: "pages"}

// trial is a Poller, and one agent that answers each notice with what reply returns.
type trial struct {
	*WithT
	*Poller
	dials, asked, queued atomic.Int32
	// news ends the agent's wait for some.
	news chan struct{}
}

// counter stands in for the controller's queue.
type counter struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	added *atomic.Int32
}

func (c counter) Add(reconcile.Request) { c.added.Add(1) }

func begin(t *testing.T, reply func(contract.Notice) string) *trial {
	t.Helper()
	tr := &trial{WithT: NewWithT(t), news: make(chan struct{})}
	tr.Poller = NewPoller(Ways{Forward: func(context.Context, types.NamespacedName, int) (io.ReadWriteCloser, error) {
		if tr.dials.Add(1); reply == nil {
			return nil, errors.New("forbidden")
		}
		ours, theirs := net.Pipe()
		go func() {
			for requests := bufio.NewReader(theirs); ; tr.asked.Add(1) {
				request, err := http.ReadRequest(requests)
				if err != nil {
					return
				}
				var given struct {
					contract.Notice
					contract.Await
				}
				if _ = json.NewDecoder(request.Body).Decode(&given); request.URL.Path == contract.AwaitPath {
					select {
					case <-tr.news:
					case <-time.After(given.Within):
					}
				}
				if body := reply(given.Notice); body != "" {
					_, _ = fmt.Fprintf(theirs, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
				}
			}
		}()
		return ours, nil
	}})
	tr.Expect(tr.Start(t.Context(), counter{added: &tr.queued})).To(Succeed())
	return tr
}

func (tr *trial) ask(notice contract.Notice) {
	tr.Ask(cache, nil, map[types.UID]rollout.Question{"a": {Notice: notice}})
	synctest.Wait()
}

func TestAnAgentIsAskedUntilThereIsNoQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := begin(t, func(n contract.Notice) string { return fmt.Sprintf(`{"owner":%v,"later":1}`, !n.NoSuccessor) })
		tr.ask(contract.Notice{})
		tr.Expect(tr.Heard(cache)["a"].Owner).To(BeTrue())

		time.Sleep(time.Hour)
		tr.Expect(tr.queued.Load()).To(BeEquivalentTo(1), "the same answer is no news")
		tr.Expect(tr.dials.Load()).To(BeEquivalentTo(1))
		tr.Expect(tr.asked.Load()).To(BeNumerically("~", time.Hour/longestWait, 60))

		tr.ask(contract.Notice{NoSuccessor: true})
		tr.Expect(tr.Heard(cache)["a"].Owner).To(BeFalse(), "a new notice is sent at once")
		tr.Expect(tr.queued.Load()).To(BeEquivalentTo(2))

		tr.Ask(cache, nil, nil)
		asked := tr.asked.Load()
		time.Sleep(time.Hour)
		tr.Expect(tr.asked.Load()).To(Equal(asked))
		tr.Expect(tr.Heard(cache)).To(BeEmpty())
	})
}

func TestAPodWithABackupIsHeardAsSoonAsItHasNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var silent atomic.Bool
		tr := begin(t, func(contract.Notice) string {
			return fmt.Sprintf(`{"membership":{"owner":%v}}`, !silent.Load())
		})
		tr.ask(contract.Notice{})
		time.Sleep(time.Hour)
		tr.Expect(tr.dials.Load()).To(BeEquivalentTo(1))
		tr.Expect(tr.asked.Load()).To(BeNumerically("~", 2*time.Hour/longestWait, 120))

		silent.Store(true)
		tr.news <- struct{}{}
		synctest.Wait()
		tr.Expect(tr.Heard(cache)["a"].Membership.Owner).To(BeFalse())
		tr.Ask(cache, nil, nil)
		time.Sleep(longestWait)
	})
}

func TestACacheIsCaughtUpWithOnce(t *testing.T) {
	g, p := NewWithT(t), NewPoller(Ways{})
	hasCaughtUp := func(heardAll bool) bool { return p.HasCaughtUp(cache, func() bool { return heardAll }) }
	g.Expect(hasCaughtUp(false)).To(BeFalse())
	g.Expect(hasCaughtUp(true)).To(BeTrue())
	g.Expect(hasCaughtUp(false)).To(BeTrue(), "a later question holds up nothing")
	p.Forget(cache, false)
	g.Expect(hasCaughtUp(false)).To(BeFalse())
}

func TestAnAgentThatGivesNoReportIsUnheardAfterAFewTries(t *testing.T) {
	always := func(body string) func(contract.Notice) string { return func(contract.Notice) string { return body } }
	for name, reply := range map[string]func(contract.Notice) string{
		"no right to forward": nil, "silence": always(""), "no JSON": always("<html>"),
		"no end": always(`{"owner":true}` + strings.Repeat(" ", maxReplyBytes)),
	} {
		synctest.Test(t, func(t *testing.T) {
			tr := begin(t, reply)
			tr.ask(contract.Notice{})
			tr.Expect(tr.Heard(cache)).To(BeEmpty(), name)
			time.Sleep(time.Minute)
			tr.Expect(tr.Heard(cache)["a"]).To(And(HaveField("Err", HaveOccurred()), HaveField("Owner", false)), name)
			tr.Expect(tr.queued.Load()).To(BeEquivalentTo(1), name)
		})
	}
}
