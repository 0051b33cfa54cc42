package main

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func newLogger(options *zap.Options) logr.Logger {
	logger := zap.New(zap.UseFlagOptions(options))
	return logger.WithSink(shutdownIsNoError{logger.GetSink()})
}

// shutdownIsNoError drops the errors that libraries log for the requests that a shutdown cancels.
type shutdownIsNoError struct{ logr.LogSink }

func (s shutdownIsNoError) Error(err error, message string, keysAndValues ...any) {
	if !errors.Is(err, context.Canceled) {
		s.LogSink.Error(err, message, keysAndValues...)
	}
}

func (s shutdownIsNoError) WithName(name string) logr.LogSink {
	return shutdownIsNoError{s.LogSink.WithName(name)}
}

func (s shutdownIsNoError) WithValues(keysAndValues ...any) logr.LogSink {
	return shutdownIsNoError{s.LogSink.WithValues(keysAndValues...)}
}
