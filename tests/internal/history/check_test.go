package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCheck(t *testing.T) {
	lost := func(v verb, value string) operation { return operation{verb: v, value: value, result: unknown} }
	swap := func(from, to string, r result) operation {
		return operation{verb: cas, expected: from, value: to, result: r}
	}
	miss := operation{verb: get, result: missing}

	for name, test := range map[string]struct {
		operations []operation
		stale      bool
	}{
		"the last value":             {[]operation{did(set, "a"), did(appendTo, "b"), did(get, "ab")}, false},
		"a miss":                     {[]operation{did(set, "a"), miss}, false},
		"an add after an eviction":   {[]operation{did(set, "a"), did(add, "b"), did(get, "b")}, false},
		"a token lost in a move":     {[]operation{did(set, "a"), swap("a", "b", declined), did(get, "a")}, false},
		"an unanswered set, late":    {[]operation{did(set, "a"), lost(set, "b"), did(get, "a"), did(get, "b")}, false},
		"an unanswered incr":         {[]operation{did(set, "1"), lost(incr, ""), did(incr, "3")}, false},
		"an overwritten value":       {[]operation{did(set, "a"), did(set, "b"), did(get, "a")}, true},
		"a deleted value":            {[]operation{did(set, "a"), did(remove, ""), did(get, "a")}, true},
		"an expired value":           {[]operation{did(set, "a"), did(expire, ""), did(touch, "")}, true},
		"a value back after a miss":  {[]operation{did(set, "a"), miss, did(get, "a")}, true},
		"a lost append":              {[]operation{did(set, "a"), did(appendTo, "b"), did(get, "a")}, true},
		"a lost incr":                {[]operation{did(set, "1"), did(incr, "2"), did(incr, "2")}, true},
		"an old token that works":    {[]operation{did(set, "a"), did(set, "b"), swap("a", "c", done)}, true},
		"an unanswered set, undone":  {[]operation{did(set, "a"), lost(set, "b"), did(get, "b"), did(get, "a")}, true},
		"an add refused by a ghost":  {[]operation{did(set, "a"), did(remove, ""), {verb: add, result: declined}}, true},
		"a value that nobody stored": {[]operation{did(get, "a")}, true},
	} {
		t.Run(name, func(t *testing.T) {
			err := inTurn(test.operations...).Check()
			if _, stale := errors.AsType[*StaleError](err); stale != test.stale || !stale && err != nil {
				t.Errorf("Check() = %v; want stale: %v", err, test.stale)
			}
		})
	}
}

func TestCheckLetsOverlappingCommandsGoInEitherOrder(t *testing.T) {
	h := History{operations: []operation{
		{verb: set, value: "a", result: done, began: 0, ended: 10},
		{verb: set, value: "b", result: done, began: 1, ended: 2},
		{verb: get, value: "a", result: done, began: 11, ended: 12},
	}}
	if err := h.Check(); err != nil {
		t.Error(err)
	}
}

func TestOnlyAMissDuringAnOutageMayBeFollowedByTheValue(t *testing.T) {
	for missAt, stale := range map[time.Duration]bool{time.Second: false, 2 * time.Second: true} {
		h := History{operations: []operation{
			{verb: set, value: "a", result: done, began: 0, ended: 1},
			{verb: set, value: "b", result: failed, began: time.Second - 2, ended: time.Second - 1},
			{verb: get, result: missing, began: missAt, ended: missAt + 1},
			{verb: get, value: "a", result: done, began: 3 * time.Second, ended: 3*time.Second + 1},
		}}
		if err := h.CheckThroughOutage(); (err != nil) != stale || h.Check() == nil {
			t.Errorf("with a miss at %v: %v", missAt, err)
		}
	}
}

func TestASetThatWasGivenUpMustNotLandBehindALaterChange(t *testing.T) {
	for deleteBegan, stale := range map[time.Duration]bool{12: false, 20: true} {
		h := History{operations: []operation{
			{verb: set, value: "a", result: unknown, began: 0, ended: 10},
			{verb: remove, result: missing, began: deleteBegan, ended: 21},
			{verb: get, value: "a", result: done, began: 30, ended: 31},
		}}
		if err := h.CheckGivenUp(5); (err != nil) != stale || h.Check() != nil {
			t.Errorf("with a delete at %d: %v", deleteBegan, err)
		}
	}
}

func TestCheckJudgesALongOutage(t *testing.T) {
	for last, stale := range map[operation]bool{
		did(get, "7"): false, did(get, "[50]"): false, did(get, "6"): true,
		did(incr, "8"): false, did(incr, "109"): false, did(incr, "2009"): true, did(incr, "7"): true,
	} {
		all := []operation{did(set, "6"), did(set, "7")}
		for i := range 2000 {
			if last.verb == incr {
				all = append(all, operation{verb: incr, result: unknown})
			} else {
				all = append(all, operation{verb: set, value: fmt.Sprintf("[%d]", i), result: failed})
			}
		}
		all = append(all, last)
		err := inTurn(all...).Check()
		if _, isStale := errors.AsType[*StaleError](err); isStale != stale || !isStale && err != nil {
			t.Errorf("with %v, Check() = %v; want stale: %v", last, err, stale)
		}
	}
}

func TestCheckShowsTheMisfitAmongManyUnansweredCommands(t *testing.T) {
	all := []operation{did(set, "1")}
	for range 5 {
		all = append(all, slices.Repeat([]operation{{verb: incr, result: unknown}}, mostInARow)...)
		all = append(all, did(get, "1"))
	}
	all = append(append(all, did(get, "0")), slices.Repeat([]operation{did(get, "1")}, 30)...)
	if err := inTurn(all...).Check(); err == nil || !strings.Contains(err.Error(), " 0: done") {
		t.Errorf("Check() = %v", err)
	}
}
