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
	keys := [][]byte{k.current}
	if k.previous != nil && time.Since(k.replacedAt) < contract.KeyOverlap {
		keys = append(keys, k.previous)
	}
	// Only the Secret tells a pod that has started since.
	for _, last := range mounted[[]contract.LastKey](k, contract.LastKeysFile) {
		if time.Now().Before(last.Until) && len(last.Key) >= minKeyBytes && !bytes.Equal(last.Key, keys[len(keys)-1]) {
			keys = append(keys, last.Key)
		}
	}
	return keys, nil
}

// mounted reads another entry of the key's Secret, which may be missing.
func mounted[T any](k *key, name string) (entry T) {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(k.file), name))
	if err == nil {
		err = json.Unmarshal(text, &entry)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("Cannot read an entry of the handover Secret", "name", name, "error", err)
	}
	return entry
}
