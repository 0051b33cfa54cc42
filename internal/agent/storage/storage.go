// Package storage watches the volume of memcached's extstore.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/tasks"
)

const (
	interval = 5 * time.Second
	// patience allows for a sync that waits behind all of memcached's writes.
	patience = time.Minute
	// reportedFile tells the agent's next run that this one has ended to report a failure.
	reportedFile = "storage-failed"
)

// ErrFailed makes the agent exit with contract.ExitStorageFailed.
var ErrFailed = errors.New("the storage volume takes no writes")

// Watch stands in for memcached, which ignores a write that fails, and only misses later.
func Watch(volume string, dir shareddir.Dir, metrics prometheus.Registerer) tasks.Task {
	writable := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "memcached_agent_storage_writable", Help: "Whether the storage volume took the agent's last write.",
	})
	writable.Set(1)
	metrics.MustRegister(writable)
	// After it has reported, the agent serves on. The next exit hides that report, so the run after it reports again.
	reported := os.Remove(dir.Path(reportedFile)) == nil
	return func(ctx context.Context) error {
		return tryWrites(ctx, filepath.Join(volume, "probe"), func(err error) error {
			if err == nil {
				writable.Set(1)
				return nil
			}
			writable.Set(0)
			if reported {
				return nil
			}
			return errors.Join(fmt.Errorf("%w: %w", ErrFailed, err),
				os.WriteFile(dir.Path(reportedFile), nil, 0o600))
		})
	}
}

// tryWrites tells of each write that works, and of each failure that follows another.
func tryWrites(ctx context.Context, probe string, tell func(error) error) error {
	results := make(chan error)
	go func() {
		for {
			select {
			case results <- tryWrite(probe):
				time.Sleep(interval)
			case <-ctx.Done():
				return
			}
		}
	}()
	for failedBefore := false; ; {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case err = <-results:
		case <-time.After(patience):
			err = fmt.Errorf("a write has taken over %v", patience)
		}
		if err == nil || failedBefore {
			if err := tell(err); err != nil {
				return err
			}
		}
		failedBefore = err != nil
	}
}

func tryWrite(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 64<<10))
	return cmp.Or(err, file.Sync(), file.Close(), os.Remove(path))
}
