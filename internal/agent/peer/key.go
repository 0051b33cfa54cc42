package peer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	minKeyBytes = 16
	// keyOverlap is for how long a replaced key still counts, since the kubelets update their pods at different times.
	keyOverlap = 10 * time.Minute
)

// key is the cache's, in its mounted Secret.
type key struct {
	// file is read at each handshake, so that agents agree again after their Secret is replaced.
	file string

	mutex             sync.Mutex
	current, previous []byte
	replacedAt        time.Time
}

// valid returns the keys that count, the newest first. It fails only if there has never been a usable one.
func (k *key) valid() ([][]byte, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	found, err := os.ReadFile(k.file)
	if err == nil && len(found) < minKeyBytes {
		err = fmt.Errorf("the handover key has %d bytes, and needs at least %d", len(found), minKeyBytes)
	}
	switch {
	case err != nil && k.current == nil:
		return nil, err
	case err == nil && !bytes.Equal(found, k.current):
		k.current, k.previous, k.replacedAt = found, k.current, time.Now()
	}
	if k.previous == nil || time.Since(k.replacedAt) >= keyOverlap {
		return [][]byte{k.current}, nil
	}
	return [][]byte{k.current, k.previous}, nil
}

func (k *key) fenced() (pods contract.Fenced) {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(k.file), contract.FencedKey))
	if err == nil {
		err = json.Unmarshal(text, &pods)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("Cannot read which pods are fenced", "error", err)
	}
	return pods
}
