package steps

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

// fakeSuccessor plays every seam of a taker. A command comes before each sync.
type fakeSuccessor struct {
	orders []Order
	// leavesAfter is the call after which the pod is told to stop, and fails is the call that fails.
	leavesAfter, fails string

	calls   []string
	outcome contract.Outcome
}

func (f *fakeSuccessor) call(name string) error {
	if f.calls = append(f.calls, name); name == f.fails {
		return io.ErrClosedPipe
	}
	return nil
}

func (f *fakeSuccessor) NextOrder(commands io.Writer, _ time.Duration) (o Order, err error) {
	if len(f.orders) == 0 {
		return o, io.EOF
	}
	if o, f.orders = f.orders[0], f.orders[1:]; o.Verb == VerbSync {
		_, err = io.WriteString(commands, "write")
	}
	return o, err
}

func (*fakeSuccessor) MakeRoom(transfer.Need) (float64, error) { return 1, nil }

func (f *fakeSuccessor) Leaving() bool {
	return f.leavesAfter != "" && strings.Contains(strings.Join(f.calls, ", "), f.leavesAfter)
}

func (*fakeSuccessor) Complete(holdings.CopyID) error { return nil }

func (f *fakeSuccessor) Granted(grant Order) (err error) {
	if err = f.call("own"); err == nil {
		f.outcome = grant.Outcome
	}
	return err
}

func (f *fakeSuccessor) Timed(seconds, pause float64) {
	f.outcome.Seconds, f.outcome.PauseSeconds = seconds, pause
}

func (f *fakeSuccessor) Confirm(c Confirmation) error { return f.call(fmt.Sprint("confirm ", c.Items)) }
func (f *fakeSuccessor) Write(p []byte) (int, error)  { return len(p), f.call(string(p)) }
func (f *fakeSuccessor) Sync() error                  { return f.call("sync") }
func (f *fakeSuccessor) ScheduleFlush(in int64) error { return f.call(fmt.Sprint("flush ", in)) }
func (f *fakeSuccessor) Items() (int64, error)        { return 3, nil }

func TestATaker(t *testing.T) {
	granted := contract.Outcome{Result: contract.Partial, Reason: contract.TooBusy, Items: 4}
	timed := contract.Outcome{Result: contract.Partial, Reason: contract.TooBusy, Items: 4, Seconds: 2, PauseSeconds: 1}
	sync, grant := Order{Verb: VerbSync, FlushIn: 9}, Order{Verb: VerbGrant, Outcome: granted}
	var none contract.Outcome
	tooBusy := &Failure{Reason: contract.TooBusy}
	const synced, owned = "write, sync, flush 9, confirm 3", ", own, confirm 4"

	for name, test := range map[string]struct {
		fakeSuccessor
		want    string
		outcome contract.Outcome
		err     error
	}{
		"owns the shard before it confirms the grant": {
			fakeSuccessor{orders: []Order{sync, grant, {Verb: VerbDone, Outcome: timed}}}, synced + owned, timed, nil,
		},
		"keeps it when the link then fails": {
			fakeSuccessor{orders: []Order{sync, grant}, fails: "confirm 4"}, synced + owned, granted, nil,
		},
		"takes nothing without a grant": {fakeSuccessor{orders: []Order{sync}}, synced, none, io.EOF},
		"keeps the owner's reason": {
			fakeSuccessor{orders: []Order{sync, {Verb: VerbAbandon, Failure: tooBusy}}}, synced, none, tooBusy,
		},
		"confirms nothing that memcached has not done": {
			fakeSuccessor{orders: []Order{sync, grant}, fails: "sync"}, "write, sync, flush 9", none, io.ErrClosedPipe,
		},
		"confirms no grant that it could not save": {
			fakeSuccessor{orders: []Order{sync, grant}, fails: "own"}, synced + ", own", none, io.ErrClosedPipe,
		},
		"gives up when it is told to stop": {
			fakeSuccessor{orders: []Order{sync, grant}, leavesAfter: "write"}, "write", none, errLeaving,
		},
		"but accepts a grant even then": {
			fakeSuccessor{orders: []Order{sync, grant}, leavesAfter: "confirm"}, synced + owned, granted, nil,
		},
	} {
		f := &test.fakeSuccessor
		err := Take(f, f, 0)
		if got := strings.Join(f.calls, ", "); got != test.want || f.outcome != test.outcome || !errors.Is(err, test.err) {
			t.Errorf("%s: %s; %+v, %v", name, got, f.outcome, err)
		}
	}
}
