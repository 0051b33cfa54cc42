package steps

import (
	"errors"

	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

// ErrFlushDue means that a delayed flush_all fell due after the copy began.
var ErrFlushDue = errors.New("a delayed flush_all fell due during the copy")

var errNoPause = errors.New("no pause was long enough for the last changed keys")

// Failure is why contents did not move. It is part of the peer protocol.
type Failure struct { //nolint:errname // It is named as in reports and on the wire.
	Reason contract.Reason `json:"reason"`
	Detail string          `json:"detail,omitempty"`
}

func (f *Failure) Error() string { return f.Detail }

// Fail returns a Failure.
func Fail(reason contract.Reason, detail string) *Failure { return &Failure{reason, detail} }

// Explain gives an error its Reason, or else the fallback.
func Explain(err error, fallback contract.Reason) *Failure {
	if known, ok := errors.AsType[*Failure](err); ok {
		return known
	}
	f := &Failure{Reason: fallback, Detail: err.Error()}
	switch {
	case errors.Is(err, peer.ErrWrongKey):
		f.Reason = contract.WrongKey
	case errors.Is(err, peer.ErrOtherVersion):
		f.Reason = contract.OtherVersion
	case errors.Is(err, transfer.ErrUnsupported):
		f.Reason = contract.Unsupported
	case errors.Is(err, ErrFlushDue), errors.Is(err, relay.ErrFlushed):
		f.Reason = contract.UntrackedChange
	case errors.Is(err, errNoPause):
		f.Reason = contract.TooBusy
	}
	return f
}

// Or stands in for a missing one.
func (f *Failure) Or(reason contract.Reason, detail string) *Failure {
	if f == nil {
		return &Failure{reason, detail}
	}
	return f
}

// Outcome is that of starting empty for this reason.
func (f *Failure) Outcome() contract.Outcome {
	return contract.Outcome{Result: contract.Empty, Reason: f.Reason, Detail: f.Detail}
}
