package kube

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// GoneOr turns "not found" into ErrGone.
func GoneOr(err error) error {
	if apierrors.IsNotFound(err) {
		return verdict.ErrGone
	}
	return err
}

// StaleOr recognizes the refusals that mean only that the object has changed since the informer saw it.
func StaleOr(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		return verdict.ErrStale
	}
	return err
}

// WriteError gives the error of a write its type.
func WriteError(object resources.Key, err error) error {
	switch {
	case errors.Is(StaleOr(err), verdict.ErrStale):
		return verdict.ErrStale
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return verdict.ErrNamespaceEnding
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		return &verdict.StalledError{Poll: true, Problem: diagnosis.Problemf(cachev1.ReasonObjectRejected,
			"The cluster refuses %s. %s", object, diagnosis.PolicyAdvice(err.Error())).
			Quoting("The API server", err.Error())}
	}
	return fmt.Errorf("writing %s: %w", object, err)
}
