package history

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	forever = time.Duration(math.MaxInt64)
	// patience limits the search for an order in which one stretch's commands fit.
	patience = time.Minute
	// stretchLength is where a key's history is cut if it can be. The search needs memory by the square of the length.
	stretchLength = 200
)

// stretch is a part of one key's history that can be judged by itself.
type stretch struct {
	from item
	// operations are in the order in which they began.
	operations []*operation
	// failedBefore are the last few failed commands of earlier stretches.
	failedBefore []*operation
}

// stretches cuts each key's history after commands that overlap no other, and that leave no doubt about the item.
func (h *History) stretches(r rules) iter.Seq[stretch] {
	byKey := map[string][]*operation{}
	for i := range h.operations {
		op := &h.operations[i]
		byKey[op.key] = append(byKey[op.key], op)
	}
	return func(yield func(stretch) bool) {
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			operations := byKey[key]
			slices.SortFunc(operations, func(a, b *operation) int { return cmp.Compare(a.began, b.began) })
			for s := (stretch{operations: operations}); len(s.operations) > 0; {
				var first stretch
				if first, s = s.cut(r); !yield(first) {
					return
				}
			}
		}
	}
}

func (s stretch) cut(r rules) (first, rest stretch) {
	busyUntil := time.Duration(-1)
	for i, op := range s.operations[:len(s.operations)-1] {
		alone := busyUntil < op.began && op.ended < s.operations[i+1].began
		if next, certain := r.leaves(op); certain && alone && i+1 >= stretchLength {
			first = stretch{s.from, s.operations[:i+1], s.failedBefore}
			failures := first.failures()
			return first, stretch{next, s.operations[i+1:], failures[max(len(failures)-2, 0):]}
		}
		if r.considers(op) {
			busyUntil = max(busyUntil, op.settled())
		}
	}
	return s, stretch{}
}

func (s stretch) failures() []*operation {
	return slices.DeleteFunc(slices.Concat(s.failedBefore, s.operations), func(op *operation) bool {
		return op.result != failed
	})
}

// settled is the last moment at which the operation can take effect.
func (op *operation) settled() time.Duration {
	if op.result.answered() {
		return op.ended
	}
	return forever
}

func (s stretch) search(r rules) (porcupine.Model, []porcupine.Operation) {
	var operations []porcupine.Operation
	considered := slices.DeleteFunc(slices.Concat(s.failedBefore, s.operations), func(op *operation) bool {
		return !r.considers(op)
	})
	steps, start := inLines(considered, s.from)
	for _, step := range steps {
		operations = append(operations,
			porcupine.Operation{Input: step, Call: int64(step.of.began), Return: int64(step.of.settled())})
	}
	return porcupine.Model{
		Init: func() any { return start },
		Step: func(from, input, _ any) (bool, any) { return input.(step).take(r, from.(state)) },
	}, operations
}

// fits says whether one server that kept to the rules could have given these answers.
func (s stretch) fits(r rules) (bool, error) {
	model, operations := s.search(r)
	if len(operations) == 0 {
		return true, nil
	}
	result := porcupine.CheckOperationsTimeout(model, operations, patience)
	if result == porcupine.Unknown {
		return false, fmt.Errorf("the history of %s could not be judged in %v", s.operations[0].key, patience)
	}
	return result == porcupine.Ok, nil
}

// describe lists the commands around the first that does not fit, failed ones included.
func (s stretch) describe(r rules) string {
	model, operations := s.search(r)
	_, info := porcupine.CheckOperationsVerbose(model, operations, patience)
	// An unanswered command fits anywhere, so the misfit is the first answered one that the best order lacks.
	misfit := 0
	for _, partial := range info.PartialLinearizations()[0] {
		slices.Sort(partial)
		for i, op := range operations {
			if _, fits := slices.BinarySearch(partial, i); !fits && op.Input.(step).result.answered() {
				misfit = max(misfit, i)
				break
			}
		}
	}
	all := slices.Concat(s.failedBefore, s.operations)
	at := slices.Index(all, operations[misfit].Input.(step).of)
	var text strings.Builder
	for _, op := range all[max(at-8, 0):min(at+3, len(all))] {
		fmt.Fprintf(&text, "  %v\n", op)
	}
	return text.String()
}
