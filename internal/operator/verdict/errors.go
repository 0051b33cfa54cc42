// Package verdict is how a reconcile ends: errors whose type says what will help, and the state and the conditions that
// they give. It is pure.
package verdict

import (
	"errors"

	"github.com/example/memcached-operator/internal/operator/diagnosis"
)

// An error's type says what will help. A StalledError needs a person, and a WaitingError only time. Any other is
// retried with a back-off, but for these, which end a reconcile early and are neither logged nor reported.
var (
	ErrGone            = errors.New("the object no longer exists")
	ErrStale           = errors.New("the informer is behind the API server")
	ErrNamespaceEnding = errors.New("the namespace is being deleted")
)

// IsRoutine reports whether an error is one of those three.
func IsRoutine(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, ErrStale) || errors.Is(err, ErrNamespaceEnding)
}

// StalledError gives the state ERROR.
type StalledError struct {
	*diagnosis.Problem
	// Poll means that no watch will tell when it is mended, as with a foreign object, a quota or a policy.
	Poll bool
}

func (e *StalledError) Error() string { return e.Message }

// Stall returns a StalledError that a watched change will mend, or nil for no problem.
func Stall(problem *diagnosis.Problem) error {
	if problem == nil {
		return nil
	}
	return &StalledError{Problem: problem}
}

// WaitingError gives the state PENDING.
type WaitingError struct {
	Reason, Message string
	// Poll means that no watch will tell when the wait is over.
	Poll bool
}

func (e *WaitingError) Error() string { return e.Message }

// findCause returns the first error that matches, among those that may have been joined.
func findCause(err error, matches func(error) bool) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if err != nil && matches(err) {
			return err
		}
		return nil
	}
	for _, part := range joined.Unwrap() {
		if found := findCause(part, matches); found != nil {
			return found
		}
	}
	return nil
}

// Retriable returns the part of an error that only a retry can mend, or nil.
func Retriable(err error) error {
	return findCause(err, func(err error) bool {
		_, stalled := errors.AsType[*StalledError](err)
		_, waiting := errors.AsType[*WaitingError](err)
		return !stalled && !waiting && !IsRoutine(err)
	})
}

// NeedsPolling reports whether any part of an error says Poll.
func NeedsPolling(err error) bool {
	return findCause(err, func(err error) bool {
		stalled, isStalled := errors.AsType[*StalledError](err)
		waiting, isWaiting := errors.AsType[*WaitingError](err)
		return isStalled && stalled.Poll || isWaiting && waiting.Poll
	}) != nil
}
