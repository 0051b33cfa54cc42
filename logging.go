package main

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// withoutRoutineErrors makes debug lines of the errors that libraries log when nothing is wrong: for each
// request that a shutdown cuts short, for an Event whose namespace is going or gone, and for a lost race to lead.
func withoutRoutineErrors(ctx context.Context, logger logr.Logger) logr.Logger {
	return logger.WithSink(quietSink{logger.GetSink(), ctx.Err})
}

type quietSink struct {
	logr.LogSink
	stopping func() error
}

func (s quietSink) Error(err error, message string, keysAndValues ...any) {
	if s.stopping() == nil && !namespaceEnding(err) && !lostElection(err) {
		s.LogSink.Error(err, message, keysAndValues...)
	} else {
		s.Info(1, message, append(keysAndValues, "error", err)...)
	}
}

func (s quietSink) WithName(name string) logr.LogSink {
	return quietSink{s.LogSink.WithName(name), s.stopping}
}

func (s quietSink) WithValues(keysAndValues ...any) logr.LogSink {
	return quietSink{s.LogSink.WithValues(keysAndValues...), s.stopping}
}

func namespaceEnding(err error) bool {
	gone := apierrors.IsNotFound(err) && resourceOf(err) == "namespaces"
	return gone || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func lostElection(err error) bool {
	return (apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err)) && resourceOf(err) == "leases"
}

// resourceOf is what the API server's error is about, if it says.
func resourceOf(err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Kind
	}
	return ""
}
