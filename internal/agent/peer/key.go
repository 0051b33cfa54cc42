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

const minKeyBytes = 16

// Key is the cache's, in its mounted Secret.
type Key struct {
	// File is read at each handshake, so that agents agree again after their Secret is replaced.
	File string
	// Overlap is for how long the key before it still counts, since the kubelets update their pods at different times.
	Overlap time.Duration

	mutex             sync.Mutex
	current, previous []byte
	replacedAt        time.Time
}

// Check says whether the key is usable.
func (k *Key) Check() error {
	_, err := k.valid()
	return err
}

// valid returns the keys that count, the newest first.
func (k *Key) valid() ([][]byte, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	key, err := os.ReadFile(k.File)
	if err != nil {
		return nil, err
	}
	if len(key) < minKeyBytes {
		return nil, fmt.Errorf("the handover key has %d bytes, and needs at least %d", len(key), minKeyBytes)
	}
	if !bytes.Equal(key, k.current) {
		k.current, k.previous, k.replacedAt = key, k.current, time.Now()
	}
	if k.previous == nil || time.Since(k.replacedAt) >= k.Overlap {
		return [][]byte{key}, nil
	}
	return [][]byte{key, k.previous}, nil
}

// Fenced are the pods that the key no longer admits. A running pod sees a new one a minute or so late.
func (k *Key) Fenced() (pods contract.Fenced) {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(k.File), contract.FencedKey))
	if err == nil {
		err = json.Unmarshal(text, &pods)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("Cannot read which pods are fenced", "error", err)
	}
	return pods
}
