// Package agents is how the operator hears its agents, and tells them what only it knows. It asks in the background,
// so that no reconcile waits for a pod.
package agents

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

const (
	// The wait between two questions is a tenth of the time since anything changed, within these bounds. An agent
	// trusts a notice for 30 s.
	shortestWait, longestWait = 250 * time.Millisecond, 10 * time.Second
	// listeningWait is the longest for a pod that is listened to, and cannot say when it has news.
	listeningWait = time.Second
	// An agent is unheard after so many failures in a row, or as long as two take on a lost node: one that has just
	// started is not yet listening.
	failuresToGiveUp, timeoutsToGiveUp = 5, 2
)

// Poller puts questions to agents until it is told to stop. As a controller's source, it queues a cache whenever one of
// its answers changes.
type Poller struct {
	ways Ways

	mutex  sync.Mutex
	start  func(types.NamespacedName, *poll)
	caches map[types.NamespacedName]map[types.UID]*poll
	// keys are each cache's, the newest first. They outlast the cache, for its last pods.
	keys map[types.NamespacedName][][]byte
	// caughtUp are the caches whose first questions have all been answered, or given up.
	caughtUp sets.Set[types.NamespacedName]
}

// poll is the asking of one pod. The Poller's mutex guards it.
type poll struct {
	question rollout.Question
	changed  chan struct{}
	stop     context.CancelFunc
	heard    *rollout.Heard
}

// NewPoller returns one that asks nobody yet.
func NewPoller(ways Ways) *Poller {
	return &Poller{
		ways: ways, caches: map[types.NamespacedName]map[types.UID]*poll{}, keys: map[types.NamespacedName][][]byte{},
		caughtUp: sets.New[types.NamespacedName](),
	}
}

// Start comes before any reconcile, and so before Ask.
func (p *Poller) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.start = func(cache types.NamespacedName, one *poll) {
		asking, stop := context.WithCancel(ctx)
		one.stop = stop
		go p.run(asking, p.newClient(cache), one, func() { queue.Add(reconcile.Request{NamespacedName: cache}) })
	}
	return nil
}

// String names the source in the controller's log.
func (*Poller) String() string { return "agents" }

func (p *Poller) newClient(cache types.NamespacedName) *client {
	return &client{ways: p.ways, cache: cache, keys: func() [][]byte { return p.keysOf(cache) }}
}

func (p *Poller) keysOf(cache types.NamespacedName) [][]byte {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.keys[cache]
}

// Ask replaces a cache's questions. With none, its agents are left alone. keys are its handover keys, if it still has
// any.
func (p *Poller) Ask(cache types.NamespacedName, keys [][]byte, questions map[types.UID]rollout.Question) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(keys) > 0 {
		p.keys[cache] = keys
	}
	polls := map[types.UID]*poll{}
	for uid, question := range questions {
		one := p.caches[cache][uid]
		switch {
		case one == nil:
			one = &poll{question: question, changed: make(chan struct{}, 1)}
			p.start(cache, one)
		case !one.question.Equal(question):
			one.question = question
			select {
			case one.changed <- struct{}{}:
			default:
			}
		}
		polls[uid] = one
	}
	for uid, one := range p.caches[cache] {
		if polls[uid] == nil {
			one.stop()
		}
	}
	p.caches[cache] = polls
	if len(polls) == 0 {
		delete(p.caches, cache)
	}
}

// Heard returns the last answer of each pod that is being asked, if it has one yet.
func (p *Poller) Heard(cache types.NamespacedName) map[types.UID]rollout.Heard {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	answers := map[types.UID]rollout.Heard{}
	for uid, one := range p.caches[cache] {
		if one.heard != nil {
			answers[uid] = *one.heard
		}
	}
	return answers
}

// HasCaughtUp is false from the Poller's start until the first time that heardAll holds for the cache.
func (p *Poller) HasCaughtUp(cache types.NamespacedName, heardAll func() bool) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.caughtUp.Has(cache) && heardAll() {
		p.caughtUp.Insert(cache)
	}
	return p.caughtUp.Has(cache)
}

// Forget is for a cache that has gone. Its last pods may still be asked, if it has any.
func (p *Poller) Forget(cache types.NamespacedName, hasPods bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.caughtUp.Delete(cache)
	if !hasPods {
		delete(p.keys, cache)
	}
}

func (p *Poller) run(ctx context.Context, agent *client, one *poll, announce func()) {
	defer agent.close()
	var failingSince time.Time
	for failures, changedAt := 0, time.Now(); ctx.Err() == nil; {
		p.mutex.Lock()
		question := one.question
		p.mutex.Unlock()

		if failures == 0 {
			failingSince = time.Now()
		}
		report, err := agent.ask(ctx, question)
		if err == nil {
			failures = 0
		} else {
			failures++
			report = contract.Report{}
		}
		isSilent := time.Since(failingSince) >= timeoutsToGiveUp*agent.timeout(question)
		if (err == nil || failures >= failuresToGiveUp || isSilent) &&
			p.record(one, rollout.Heard{Question: question, Report: report, Err: err}) {
			changedAt = time.Now()
			announce()
		}

		wait := min(max(time.Since(changedAt)/10, shortestWait), longestWait)
		if question.Listen && report.Membership == nil {
			wait = min(wait, listeningWait)
		}
		one.rest(ctx, agent, question, report.Membership, wait)
	}
}

// rest ends early when the question changes, or the pod's membership does.
func (one *poll) rest(
	ctx context.Context, agent *client, q rollout.Question, known *contract.Membership, wait time.Duration,
) {
	ctx, cancel := context.WithCancel(ctx)
	waited := make(chan struct{})
	go func() {
		defer close(waited)
		if known != nil && agent.await(ctx, q, contract.Await{Known: *known, Within: wait}) == nil {
			return
		}
		if known != nil {
			wait = shortestWait
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}()
	select {
	case <-one.changed:
	case <-waited:
	}
	cancel()
	<-waited
}

func (p *Poller) record(one *poll, heard rollout.Heard) (news bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if news = one.heard == nil || !one.heard.Equal(heard); news {
		one.heard = &heard
	}
	return news
}
