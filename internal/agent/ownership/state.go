package ownership

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"reflect"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/contract"
)

const stateName = "ownership.json"

// state is all that a restarted agent knows. It ends with the pod, whose image never changes, so its form is free.
type state struct {
	Role role.Role `json:"role"`
	// Holdings are an owner's, if its shard has a layout.
	Holdings *holdings.State `json:"holdings,omitempty"`
	record
}

// record is the part of the state that neither machine keeps.
type record struct {
	// Latest is the newest layout that the pod has heard of, as the owner or not.
	Latest contract.Layout `json:"latest,omitzero"`
	// Arrival is how the pod last came by the shard, and Predecessor the pod that granted it, if any.
	Arrival     contract.Move `json:"arrival,omitzero"`
	Predecessor netip.Addr    `json:"predecessor,omitzero"`
	// Outcome is that of the last surrender, unless the pod has owned the shard since.
	Outcome *contract.Outcome `json:"outcome,omitempty"`
}

// stateFile holds the state. Its modification time is when the agent was last alive. It is never synced: what
// loses the file loses memcached's contents too.
type stateFile struct {
	dir   shareddir.Dir
	saved state
}

func (f *stateFile) load() (saved state, away time.Duration, err error) {
	info, err := os.Stat(f.dir.Path(stateName))
	if errors.Is(err, fs.ErrNotExist) {
		return saved, 0, nil
	} else if err != nil {
		return saved, 0, err
	}
	text, err := f.dir.Read(stateName)
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err != nil {
		return saved, 0, fmt.Errorf("reading %s: %w", f.dir.Path(stateName), err)
	}
	return saved, time.Since(info.ModTime()), nil
}

// save writes only what is new.
func (f *stateFile) save(next state) error {
	if reflect.DeepEqual(next, f.saved) {
		return nil
	}
	text, err := json.Marshal(next)
	if err == nil {
		err = f.dir.Write(stateName, text)
	}
	if err == nil {
		f.saved = next
	} else if !next.Role.Owner {
		// The file may still say that the pod is the owner. After so long an absence, the next agent starts over.
		f.aliveAt(time.Unix(1, 0))
	}
	return err
}

// aliveAt may fail, which only makes a restarted owner start over.
func (f *stateFile) aliveAt(when time.Time) { _ = os.Chtimes(f.dir.Path(stateName), time.Time{}, when) }
