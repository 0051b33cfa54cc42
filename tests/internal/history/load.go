package history

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Dial opens a connection that is ready for text commands: past any TLS handshake and login.
type Dial func(ctx context.Context) (net.Conn, error)

// TCP dials a plain server. It tries a second source port if the first gets no answer: after a cut, conntrack can still
// tie that one to a pod that has gone, and kube-proxy clears no TCP entries.
func TCP(address string) Dial {
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", address)
		if os.IsTimeout(err) && ctx.Err() == nil {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
		return conn, err
	}
}

// Load is a number of gomemcache clients, each with one connection.
type Load struct {
	Dial Dial
	// Habit is what each client does.
	Habit Habit
	// Clients defaults to 8, and Keys, which SharedKeys clients share, to 2,000.
	Clients, Keys int
	// ValueBytes is the least size of what NewKeys and OwnKeys clients store.
	ValueBytes int
	// Retry makes a client send a failed command again, at once and on a new connection.
	Retry bool
	// Rest is each client's wait between commands.
	Rest time.Duration
	// Timeout limits each command, and defaults to gomemcache's 500 ms.
	Timeout time.Duration
	Seed    uint64
}

// Run is a load under way.
type Run struct {
	began   time.Time
	prefix  string
	clients []*client

	stopWork, stopWatching context.CancelFunc
	working, watching      sync.WaitGroup
	// watchers lasts until the clients have finished, which for locks is well after they are told to stop.
	watchers context.Context
	clocks   []*clock
}

// Start returns at once. The load's keys are its own, so loads may follow each other on one server.
func (l Load) Start() *Run {
	r := start(l)
	if l.Habit == Locks {
		r.WatchClock(l.Dial)
	}
	return r
}

func start(loads ...Load) *Run {
	r := &Run{began: time.Now()}
	r.prefix = "load:" + strconv.FormatInt(r.began.UnixMicro(), 36) + ":"
	var ctx context.Context
	ctx, r.stopWork = context.WithCancel(context.Background())
	r.watchers, r.stopWatching = context.WithCancel(context.Background())
	for _, l := range loads {
		l.Clients, l.Keys = cmp.Or(l.Clients, 8), cmp.Or(l.Keys, 2000)
		if l.Habit != NewKeys && l.Habit != OwnKeys {
			l.ValueBytes = 0
		}
		for range l.Clients {
			c := newClient(r, l, len(r.clients))
			r.clients = append(r.clients, c)
			r.working.Go(func() { c.work(ctx) })
		}
	}
	return r
}

func (r *Run) now() time.Duration { return time.Since(r.began) }

// Answered is how many commands have been answered so far.
func (r *Run) Answered() (sum int64) {
	for _, c := range r.clients {
		sum += c.answered.Load()
	}
	return sum
}

// AwaitEveryClient waits until each client has had a few more answers.
func (r *Run) AwaitEveryClient() error {
	const few, limit = 10, 30 * time.Second
	enough := make([]int64, len(r.clients))
	for i, c := range r.clients {
		enough[i] = c.answered.Load() + few
	}
	deadline := time.Now().Add(limit)
	for i, c := range r.clients {
		for ; c.answered.Load() < enough[i]; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				return fmt.Errorf("client %d got fewer than %d answers in %v", i, few, limit)
			}
		}
	}
	return nil
}

// Stop ends the load, once it has read its keys back and seen its locks expire. It may be called again.
func (r *Run) Stop() *History {
	r.stopWork()
	r.working.Wait()
	if len(r.clocks) > 0 && r.watchers.Err() == nil {
		time.Sleep(4 * clockPoll) // the tick that freed the last lock may have skipped
	}
	r.stopWatching()
	r.watching.Wait()

	h := &History{Answered: int(r.Answered()), clocks: slices.Clone(r.clocks)}
	for _, c := range r.clients {
		h.operations = append(h.operations, c.operations...)
		h.locks = append(h.locks, c.locks...)
		h.unread += c.unread
		h.Timeouts += c.timeouts
		h.Refused += c.refused
		h.Torn += c.torn
		h.Closed += c.closed
		h.MostClosed = max(h.MostClosed, c.closed)
		h.Slowest = max(h.Slowest, c.slowest)
	}
	return h
}
