package main

import (
	"context"

	"github.com/go-logr/logr"
)

// quietOnShutdown makes debug lines of the errors that come after ctx has ended. Libraries log one for
// each request and watch that a shutdown cuts short.
func quietOnShutdown(ctx context.Context, logger logr.Logger) logr.Logger {
	return logger.WithSink(shutdownSink{logger.GetSink(), ctx.Err})
}

type shutdownSink struct {
	logr.LogSink
	stopping func() error
}

func (s shutdownSink) Error(err error, message string, keysAndValues ...any) {
	if s.stopping() == nil {
		s.LogSink.Error(err, message, keysAndValues...)
	} else {
		s.Info(1, message, append(keysAndValues, "error", err)...)
	}
}

func (s shutdownSink) WithName(name string) logr.LogSink {
	return shutdownSink{s.LogSink.WithName(name), s.stopping}
}

func (s shutdownSink) WithValues(keysAndValues ...any) logr.LogSink {
	return shutdownSink{s.LogSink.WithValues(keysAndValues...), s.stopping}
}
