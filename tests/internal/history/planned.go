package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Excuses are what may explain a miss. Expiry needs none: the load knows the lifetimes that it gave.
type Excuses struct {
	// Evictions is for a server that ran out of room, where any item may vanish, a lock included.
	Evictions bool
	// ShedFrom is for a move that reported a shed: a value of at least so many bytes may vanish if a plain set wrote
	// it last.
	ShedFrom int
	// UnseenClocks is for a routed cache, where a lock goes by its own shard's clock. That may skip a second, and the
	// lock may be in two moves.
	UnseenClocks bool
}

// Fault is a way to break the promise of a planned move.
type Fault string

// The faults.
const (
	LateWrite       Fault = "a failed command took effect"
	DoubleCount     Fault = "a failed increment was counted"
	UnexplainedMiss Fault = "an item vanished"
	Stale           Fault = "an acknowledged write was undone"
	LockFreedEarly  Fault = "a lock was granted again too soon"
	LockHeldLate    Fault = "a lock was held too long"
	Unanswered      Fault = "a command timed out, or got a torn reply or an error"
	Unchecked       Fault = "the load could not see enough to judge"
)

// BrokenPromiseError lists what a planned move did wrong.
type BrokenPromiseError struct {
	// Faults counts each kind. Faults that follow closely on one key count once.
	Faults map[Fault]int

	examples map[Fault]string
}

func (e *BrokenPromiseError) Error() string {
	var text strings.Builder
	for _, fault := range slices.Sorted(maps.Keys(e.Faults)) {
		fmt.Fprintf(&text, "%s (%d times), as in:\n%s", fault, e.Faults[fault], e.examples[fault])
	}
	return text.String()
}

func (e *BrokenPromiseError) add(fault Fault, times int, example func() string) {
	if times > 0 {
		if e.Faults[fault] == 0 {
			e.examples[fault] = example()
		}
		e.Faults[fault] += times
	}
}

// CheckPlanned returns a *BrokenPromiseError unless the clients saw what one memcached that never moved could have
// shown them. It differs only in this: a connection may close, and the command that meets that has no effect; a cas
// may fail on an unchanged value; and a lock may last 2 s longer for each move.
func (h *History) CheckPlanned(excuses Excuses) error {
	broken, err := h.misfits(rules{Excuses: excuses})
	if err != nil {
		return err
	}
	for _, l := range h.locks {
		if fault, wrong := l.excusing(excuses).judge(h.clocks); wrong && (fault != LockFreedEarly || !excuses.Evictions) {
			broken.add(fault, 1, func() string { return fmt.Sprintf("  %v\n", l) })
		}
	}

	summary := func() string { return fmt.Sprintf("  %v; %d keys not read back\n", h, h.unread) }
	broken.add(Unanswered, h.Timeouts+h.Torn, summary)
	broken.add(Unchecked, h.unread, summary)
	if len(h.operations) == 0 {
		broken.add(Unchecked, 1, summary)
	}
	if len(broken.Faults) > 0 {
		return broken
	}
	return nil
}

// misfits counts a fault for each stretch that breaks the rules. It fails if one cannot be judged.
func (h *History) misfits(r rules) (*BrokenPromiseError, error) {
	broken := &BrokenPromiseError{Faults: map[Fault]int{}, examples: map[Fault]string{}}
	for s := range h.stretches(r) {
		fits, err := s.fits(r)
		if err != nil {
			return nil, err
		}
		if !fits {
			broken.add(s.diagnose(r), 1, func() string { return s.describe(r) })
		}
	}
	return broken, nil
}

// diagnose names a stretch's fault after the least that would have to be allowed for it to fit.
func (s stretch) diagnose(strict rules) Fault {
	landing, vanishing := strict, strict
	landing.failedMayLand, vanishing.Evictions = true, true
	if fits, _ := s.fits(landing); fits {
		if !slices.ContainsFunc(s.failures(), func(op *operation) bool { return op.verb != incr }) {
			return DoubleCount
		}
		return LateWrite
	}
	if fits, _ := s.fits(vanishing); fits {
		return UnexplainedMiss
	}
	return Stale
}
