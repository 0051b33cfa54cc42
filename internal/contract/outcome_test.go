package contract

import (
	"encoding/json"
	"testing"
)

// Operators read the messages of agents from every earlier release.
func TestAnOutcomeKeepsItsForm(t *testing.T) {
	const want = `{"result":"Empty","reason":"TooBusy","detail":"why","items":1,"dropped":3,` +
		`"seconds":2,"pauseSeconds":0.5}`
	got, err := json.Marshal(Outcome{Empty, TooBusy, "why", 1, 3, 2, 0.5})
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
