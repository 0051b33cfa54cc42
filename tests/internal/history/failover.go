package history

import (
	"fmt"
	"slices"
	"time"
)

// CheckFailover is the promise of two copies. It returns a *BrokenPromiseError unless the clients saw what one
// memcached could have shown them that never lost an item, and was out of reach for a while. A command that failed may
// have been carried out.
func (h *History) CheckFailover() error {
	broken, err := h.served().misfits(rules{failedMayLand: true})
	if err != nil {
		return err
	}
	for _, l := range h.locks {
		if fault, wrong := l.excusing(Excuses{UnseenClocks: true}).judge(h.clocks); wrong && fault == LockFreedEarly {
			broken.add(fault, 1, func() string { return fmt.Sprintf("  %v\n", l) })
		}
	}
	if len(h.operations) == 0 {
		broken.add(Unchecked, 1, h.String)
	}
	if len(broken.Faults) > 0 {
		return broken
	}
	return nil
}

// served is the history without the misses of an outage.
func (h *History) served() *History {
	served := *h
	served.operations = slices.DeleteFunc(slices.Clone(h.operations), h.missesOfAnOutage())
	return &served
}

// missesOfAnOutage picks the reads that a router may have given up. Those come as changes get errors, or after a long
// wait.
func (h *History) missesOfAnOutage() func(operation) bool {
	const near, longWait = 250 * time.Millisecond, 3 * time.Second
	var failures []time.Duration
	for _, op := range h.operations {
		if op.result == failed {
			failures = append(failures, op.ended)
		}
	}
	slices.Sort(failures)
	return func(op operation) bool {
		next, _ := slices.BinarySearch(failures, op.began-near)
		return op.verb == get && op.result == missing &&
			(op.ended-op.began >= longWait || next < len(failures) && failures[next] <= op.ended+near)
	}
}

// LongestOutage is the longest time for which a client had no answer, though it kept asking.
func (h *History) LongestOutage() (longest time.Duration) {
	isGivenUp, since := h.missesOfAnOutage(), map[int]time.Duration{}
	for _, op := range h.operations { // which are in each client's order
		began, isWaiting := since[op.client]
		if !isWaiting {
			began = op.began
		}
		longest = max(longest, op.ended-began)
		if op.result.answered() && !isGivenUp(op) {
			delete(since, op.client)
		} else {
			since[op.client] = began
		}
	}
	return longest
}
