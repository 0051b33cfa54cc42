package history

import (
	"fmt"
	"slices"
	"time"
)

// StaleError means that a key's history fits no single server: a client saw an overwritten or deleted value.
type StaleError struct {
	Keys int
	// Example is the part of one key's history around the fault.
	Example string
}

func (e *StaleError) Error() string {
	return fmt.Sprintf("%d keys were stale, among them:\n%s", e.Keys, e.Example)
}

// Check is what holds even through a crash. It returns a *StaleError unless every key's history is linearizable,
// where any item may vanish, and a command with no answer may take effect at any later time.
func (h *History) Check() error {
	lenient := rules{Excuses: Excuses{Evictions: true}, failedMayLand: true}
	stale, example := map[string]bool{}, ""
	for s := range h.stretches(lenient) {
		fits, err := s.fits(lenient)
		if err != nil {
			return err
		}
		if !fits {
			stale[s.operations[0].key] = true
			if example == "" {
				example = s.describe(lenient)
			}
		}
	}
	if len(stale) > 0 {
		return &StaleError{Keys: len(stale), Example: example}
	}
	return nil
}

// CheckThroughOutage is Check for a shard that was out of reach for a while, and may have kept its items. Only the
// misses of that time prove nothing.
func (h *History) CheckThroughOutage() error { return h.served().Check() }

// CheckRouted is Check for a cache behind routers. They give misses for a shard that is down, which may then come back
// with its items. So a miss proves nothing, and every hit must still be the latest. A shard whose memcached has ended
// stores nothing, and says so.
func (h *History) CheckRouted() error {
	hits := *h
	hits.operations = slices.DeleteFunc(slices.Clone(h.operations), func(op operation) bool {
		return op.verb == get && op.result == missing || op.verb == add && op.result == declined
	})
	for i, op := range hits.operations {
		if op.verb == set && op.result == declined {
			hits.operations[i].result = missing
		}
	}
	return hits.Check()
}

// CheckGivenUp returns a *StaleError if a set that got no answer has landed later: its value was read after another
// change, which began more than slack after its client had given it up.
func (h *History) CheckGivenUp(slack time.Duration) error {
	byKey := map[string][]operation{}
	for _, op := range h.operations {
		byKey[op.key] = append(byKey[op.key], op)
	}
	for _, all := range byKey {
		for _, late := range all {
			if late.verb != set || late.result.answered() {
				continue
			}
			changedAt := forever
			for _, op := range all {
				if (op.verb == set && op.result == done || op.verb == remove && op.result.answered()) &&
					op.began > late.ended+slack {
					changedAt = min(changedAt, op.ended)
				}
			}
			if i := slices.IndexFunc(all, func(op operation) bool {
				return op.verb == get && op.result == done && op.value == late.value && op.began > changedAt
			}); i >= 0 {
				return &StaleError{Keys: 1, Example: fmt.Sprintf("  %v\n  changed by %v\n  %v\n", late, changedAt, all[i])}
			}
		}
	}
	return nil
}
