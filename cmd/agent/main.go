// The agent runs beside memcached in a shard's pod, and as a router in pods of its own.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/example/memcached-operator/internal/agent"
	"github.com/example/memcached-operator/internal/agent/storage"
	"github.com/example/memcached-operator/internal/contract"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	options, err := contract.ParseOptions(os.Args[1:])
	if err == nil {
		err = agent.Run(ctx, options)
	}
	stop()
	if err != nil {
		slog.Error("The agent cannot run", "error", err)
		if errors.Is(err, storage.ErrFailed) {
			os.Exit(contract.ExitStorageFailed)
		}
		os.Exit(1)
	}
}
