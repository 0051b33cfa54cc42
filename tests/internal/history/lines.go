package history

import (
	"strconv"
	"strings"
)

// An outage leaves hundreds of commands with no answer, and the search would try every subset of them. But most differ
// only in a value that nobody has read. Such commands stand in one line, and take effect in its order.

const (
	// unread stands for any value that no reply has shown.
	unread = "?"
	// mostInARow is how many of a line may have taken effect, with no answer between them. Only for increments does
	// their number show.
	mostInARow = 8
)

// step is an operation as the search sees it.
type step struct {
	operation
	of *operation
	// line is -1 for one that was answered.
	line  int
	place rune
}

// state is a key's item, and for each line how many have had their turn.
type state struct {
	item
	turns string
}

func inLines(operations []*operation, from item) (steps []step, start state) {
	var shown strings.Builder
	for _, op := range operations {
		shown.WriteString(op.expected + " ")
		if op.verb == get {
			shown.WriteString(op.value + " ")
		}
	}
	lines, lengths, inARow := map[operation]int{}, []rune{}, map[operation]int{}
	most := map[verb]int{incr: largestRise(operations, from)}
	for _, op := range operations {
		s := step{operation: *op, of: op, line: -1}
		if op.result.answered() {
			clear(inARow)
		} else {
			if _, err := strconv.Atoi(s.value); err != nil && !strings.Contains(shown.String(), s.value) {
				s.value, s.padding = unread, s.padding+int32(len(s.value)-len(unread))
			}
			kind := operation{verb: s.verb, value: s.value, expected: s.expected, padding: s.padding}
			if inARow[kind]++; inARow[kind] > mostInARow+most[s.verb] {
				continue
			}
			if _, exists := lines[kind]; !exists {
				lines[kind], lengths = len(lengths), append(lengths, 0)
			}
			s.line = lines[kind]
			s.place = lengths[s.line]
			lengths[s.line]++
		}
		steps = append(steps, s)
	}
	return steps, state{from, string(make([]rune, len(lengths)))}
}

// largestRise is that from one count that a client has seen to the next.
func largestRise(operations []*operation, from item) (rise int) {
	last, _ := strconv.Atoi(from.value)
	for _, op := range operations {
		if count, err := strconv.Atoi(op.value); err == nil && op.result == done {
			if op.verb == incr || op.verb == get {
				rise = max(rise, count-last)
			}
			last = count
		}
	}
	return rise
}

func (s step) take(r rules, now state) (possible bool, next state) {
	next = now
	if s.line >= 0 {
		turns := []rune(now.turns)
		if turns[s.line] != s.place {
			return false, now
		}
		turns[s.line]++
		next.turns = string(turns)
	}
	possible, next.item = r.apply(&s.operation, now.item)
	return possible, next
}
