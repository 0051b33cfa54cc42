package plan

import (
	"errors"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

// ErrPaused stands for the writes that the pause annotation forbids.
var ErrPaused = &verdict.WaitingError{
	Reason: cachev1.ReasonPaused, Message: "The cache differs from its spec. " + rollout.HowToResume,
}

// NoAddressError is the refusal of a shard's Service. Clients are then told of no new server.
type NoAddressError struct{ Err error }

func (e NoAddressError) Error() string { return e.Err.Error() }
func (e NoAddressError) Unwrap() error { return e.Err }

// LacksAddress reports whether any part of an error is one.
func LacksAddress(err error) bool {
	_, lacks := errors.AsType[NoAddressError](err)
	return lacks
}
