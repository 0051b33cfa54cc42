package handover

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/contract"
)

// record is what a restarted agent knows.
type record struct {
	role.Role
	Outcome *contract.Outcome `json:"outcome,omitempty"`
	Arrival contract.Move     `json:"arrival,omitzero"`
}

// roleFile holds the record. Its modification time is when the agent was last alive. It is never synced: what
// loses the file loses memcached's contents too.
type roleFile struct {
	path  string
	saved []byte
}

func (f *roleFile) load() (saved record, away time.Duration, err error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, 0, nil
	} else if err != nil {
		return saved, 0, err
	}
	text, err := os.ReadFile(f.path)
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err != nil {
		return saved, 0, fmt.Errorf("reading %s: %w", f.path, err)
	}
	return saved, time.Since(info.ModTime()), nil
}

func (f *roleFile) save(r record) error {
	text, err := json.Marshal(r)
	if err != nil || bytes.Equal(text, f.saved) {
		return err
	}
	if err := os.WriteFile(f.path+".partial", text, 0o600); err != nil {
		return err
	}
	if err := os.Rename(f.path+".partial", f.path); err != nil {
		return err
	}
	f.saved = text
	return nil
}

func (f *roleFile) keepFresh(ctx context.Context) {
	for ticks := time.Tick(time.Second); ; {
		_ = os.Chtimes(f.path, time.Time{}, time.Now()) // a failure only makes a restarted owner start over
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
