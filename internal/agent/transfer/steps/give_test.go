package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

// fakeShard plays every seam of a giver, on synctest's clock.
type fakeShard struct {
	// keyTime is how long a key takes to copy, and bulkTime all the items.
	keyTime, bulkTime time.Duration
	// queueTime is how long the commands that are under way take to finish, unless clients are held.
	queueTime time.Duration
	// written gives the keys that clients have changed in so much time.
	written func(elapsed time.Duration, pace relay.Pace) relay.Changes
	// heldDelays are added to the first confirmations during a pause.
	heldDelays []time.Duration
	failures   map[string]error

	mu        sync.Mutex
	calls     []string
	pace      relay.Pace
	takenAt   time.Time
	copyTook  time.Duration
	heldAt    time.Time
	pauses    []time.Duration
	successor map[string]bool // whether it has the key's last value
	orders    []Order
}

func (f *fakeShard) call(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, name)
	return f.failures[name]
}

func (f *fakeShard) give(t *testing.T) (outcome contract.Outcome, err error) {
	synctest.Test(t, func(t *testing.T) {
		f.successor = map[string]bool{}
		outcome, err = Give(t.Context(), f, 5*time.Second)
	})
	if f.held() || f.failures["start noting"] == nil && f.calls[len(f.calls)-1] != "stop noting" {
		t.Errorf("the relay is not left as it was: %v", f.calls)
	}
	return outcome, err
}

func (f *fakeShard) Open(context.Context) (Contents, error) { return f, f.call("open") }
func (f *fakeShard) Deadline() time.Time                    { return time.Now().Add(time.Minute) }
func (f *fakeShard) Dropped() int64                         { return 0 }
func (f *fakeShard) PendingFlush() (int64, error)           { return 9, f.call("pending flush") }
func (f *fakeShard) Reach(Step) bool                        { return true }
func (f *fakeShard) Close()                                 { _ = f.call("stop noting") }
func (f *fakeShard) Pressing() bool                         { return f.changes().Work >= f.pace.Work/2 }

func (f *fakeShard) Surrender(contract.Outcome) error {
	if !f.held() {
		panic("surrendered while clients were served")
	}
	return f.call("surrender")
}

func (f *fakeShard) Hold() {
	_ = f.call("hold")
	f.mu.Lock()
	defer f.mu.Unlock()
	f.heldAt = time.Now()
}

func (f *fakeShard) Resume() {
	_ = f.call("release")
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pauses, f.heldAt = append(f.pauses, time.Since(f.heldAt)), time.Time{}
}

func (f *fakeShard) held() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.heldAt.IsZero()
}

func (f *fakeShard) Confirm(o Order, _ time.Duration) (int64, error) {
	if f.held() && len(f.heldDelays) > 0 {
		time.Sleep(f.heldDelays[0])
		f.heldDelays = f.heldDelays[1:]
	}
	f.orders = append(f.orders, o)
	return 42, f.call(string(o.Verb))
}

func (f *fakeShard) CopyAll(_ context.Context, between func() error) error {
	const pageTime = 10 * time.Millisecond
	began := time.Now()
	for range f.bulkTime / pageTime {
		time.Sleep(pageTime)
		if err := between(); err != nil {
			return err
		}
	}
	f.copyTook = time.Since(began)
	return f.call("copy all")
}

func (f *fakeShard) CopyKeys(keys []string) error {
	for _, key := range keys {
		f.successor[key] = true
	}
	time.Sleep(time.Duration(len(keys)) * f.keyTime)
	return nil
}

func (f *fakeShard) DeleteKeys(keys []string) error {
	for _, key := range keys {
		delete(f.successor, key)
	}
	return nil
}

func (f *fakeShard) Follow(_ context.Context, pace relay.Pace) (ChangeLog, error) {
	f.pace, f.takenAt = pace, time.Now()
	return f, f.call("start noting")
}

func (f *fakeShard) changes() relay.Changes {
	if f.written == nil {
		return relay.Changes{}
	}
	return f.written(time.Since(f.takenAt), f.pace)
}

func (f *fakeShard) Take(_ context.Context, pace relay.Pace) (relay.Changes, error) {
	changed := f.changes()
	for _, key := range slices.Concat(changed.Keys, changed.Large) {
		f.successor[key] = false
	}
	if f.pace, f.takenAt = pace, time.Now(); !f.held() {
		time.Sleep(f.queueTime)
	}
	return changed, f.call("take noted")
}

func (f *fakeShard) expectNothingStale(t *testing.T) {
	if slices.Contains(slices.Collect(maps.Values(f.successor)), false) {
		t.Error("the successor has an outdated value")
	}
}

// keysEvery names a new key for each interval of the time that has just passed, up to a limit.
func keysEvery(interval, elapsed time.Duration, most int) (keys []string) {
	for i := range min(int(elapsed/interval), most) {
		keys = append(keys, fmt.Sprint(time.Now().UnixNano(), ":", i))
	}
	return keys
}

func TestTheStepsOfAGiver(t *testing.T) {
	f := &fakeShard{}
	outcome, err := f.give(t)
	const want = "start noting, open, copy all, take noted, sync, " +
		"hold, take noted, sync, pending flush, sync, surrender, grant, release, stop noting"
	moved := contract.Outcome{Result: contract.Moved, Items: 42}
	if got := strings.Join(f.calls, ", "); got != want || err != nil || outcome != moved {
		t.Errorf("%s\n%+v, %v", got, outcome, err)
	}
	if last := f.orders[len(f.orders)-2]; last.FlushIn != 9 {
		t.Errorf("the last sync is %+v", last)
	}
}

func TestAGiverThatFailsHasNotSurrendered(t *testing.T) {
	for _, call := range []string{
		"start noting", "open", "copy all", "take noted", "sync", "pending flush", "surrender",
	} {
		f := &fakeShard{failures: map[string]error{call: io.ErrClosedPipe}}
		if _, err := f.give(t); !errors.Is(err, io.ErrClosedPipe) || slices.Contains(f.calls, "grant") {
			t.Errorf("when %q fails: %v after %v", call, err, f.calls)
		}
	}
}

func TestWhatAGiverReports(t *testing.T) {
	for name, test := range map[string]struct {
		failures map[string]error
		want     string
	}{
		"a lost grant":     {failures: map[string]error{"grant": io.EOF}, want: "Empty Interrupted"},
		"a copy cut short": {failures: map[string]error{"copy all": transfer.ErrOutOfTime}, want: "Partial OutOfTime"},
	} {
		outcome, err := (&fakeShard{failures: test.failures}).give(t)
		if got := fmt.Sprint(outcome.Result, " ", outcome.Reason); got != test.want || err != nil {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
}

func TestAPauseThatRunsOverEndsOnTimeAndIsTriedAgain(t *testing.T) {
	f := &fakeShard{heldDelays: slices.Repeat([]time.Duration{500 * time.Millisecond}, 4)}
	outcome, err := f.give(t)
	want := []time.Duration{MaxPause, MaxPause, MaxPause, 500 * time.Millisecond}
	if err != nil || outcome.Result != contract.Moved || !slices.Equal(f.pauses, want) {
		t.Errorf("%+v, %v after pauses of %v", outcome, err, f.pauses)
	}
}

func TestWithNoPauseToBeHadTheReasonIsTooBusy(t *testing.T) {
	f := &fakeShard{heldDelays: slices.Repeat([]time.Duration{4 * time.Second}, maxPauses)}
	if _, err := f.give(t); err == nil || Explain(err, contract.Interrupted).Reason != contract.TooBusy {
		t.Errorf("%v after %v", err, f.calls)
	}
}

// outrun has clients write ten times as fast as keys are copied, where the pace lets them.
func (f *fakeShard) outrun(elapsed time.Duration, pace relay.Pace) relay.Changes {
	keys := keysEvery(f.keyTime/10, elapsed, pace.Work/relay.KeyWork)
	return relay.Changes{Keys: keys, Work: len(keys) * relay.KeyWork}
}

func TestTheItemsGetHalfOfTheTimeWhileClientsCommandsQueue(t *testing.T) {
	f := &fakeShard{keyTime: 100 * time.Microsecond, bulkTime: 20 * time.Second, queueTime: 200 * time.Millisecond}
	f.written = f.outrun
	if _, err := f.give(t); err != nil || f.copyTook > f.bulkTime*5/2 {
		t.Errorf("%v of copying took %v: %v", f.bulkTime, f.copyTook, err)
	}
}

func TestWritersThatOutrunTheCopyAreSlowedAndNothingIsLost(t *testing.T) {
	f := &fakeShard{keyTime: 100 * time.Microsecond, bulkTime: 2 * time.Second}
	f.written = f.outrun
	outcome, err := f.give(t)
	if err != nil || outcome.Result != contract.Moved || len(f.pauses) != 1 || f.pauses[0] > 2*roundTime {
		t.Errorf("%+v, %v after pauses of %v", outcome, err, f.pauses)
	}
	f.expectNothingStale(t)
}

func TestLargeValuesAreShedOnlyWhenTheyOutrunTheCopy(t *testing.T) {
	const keyTime = 4 * time.Millisecond
	for interval, want := range map[time.Duration]string{2 * keyTime: "Moved ", keyTime / 2: "Partial TooBusy"} {
		f := &fakeShard{keyTime: keyTime, bulkTime: 5 * time.Second}
		f.written = func(elapsed time.Duration, _ relay.Pace) relay.Changes {
			return relay.Changes{Large: keysEvery(interval, elapsed, 1e6)}
		}
		outcome, err := f.give(t)
		if got := fmt.Sprint(outcome.Result, " ", outcome.Reason); got != want || err != nil || f.pauses[0] > 2*roundTime {
			t.Errorf("a value every %v: %+v, %v after pauses of %v", interval, outcome, err, f.pauses)
		}
		f.expectNothingStale(t)
	}
}
