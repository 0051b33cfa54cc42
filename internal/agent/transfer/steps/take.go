package steps

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

var errLeaving = errors.New("the successor was told to stop")

// Successor is what a taker needs of its pod.
type Successor interface {
	// NextOrder writes the commands that come before the order. Each part may take so long.
	NextOrder(commands io.Writer, within time.Duration) (Order, error)
	Confirm(Confirmation) error
	Leaving() bool
	// MakeRoom begins that, and returns the share that fits, or 0 while it is at work.
	MakeRoom(transfer.Need) (float64, error)
	// Complete notes that the pod has all of a copy.
	Complete(holdings.CopyID) error
	// Granted makes the pod the owner.
	Granted(Order) error
	// Timed corrects the outcome, since the pause ends only after the grant.
	Timed(seconds, pauseSeconds float64)
}

// Server is the successor's memcached. See transfer.Sink.
type Server interface {
	io.Writer
	Sync() error
	ScheduleFlush(seconds int64) error
	Items() (int64, error)
}

// taker is the successor's side of one attempt at a handover.
type taker struct {
	successor Successor
	server    Server
	stall     time.Duration
}

// Take carries out the owner's orders, up to the grant. It gives up when the pod is told to stop, but accepts a grant
// even then, since the owner has surrendered by the time it sends one.
func Take(successor Successor, server Server, stall time.Duration) error {
	t := &taker{successor: successor, server: server, stall: stall}
	for {
		o, err := t.successor.NextOrder(t, t.stall)
		if err != nil {
			return fmt.Errorf("receiving from the owner: %w", err)
		}
		switch o.Verb {
		case VerbRoom:
			share, err := t.successor.MakeRoom(o.Need)
			if err = errors.Join(err, t.successor.Confirm(Confirmation{Share: share})); err != nil {
				return err
			}
		case VerbSync:
			if err := t.sync(o); err != nil {
				return err
			}
		case VerbGrant:
			return t.accept(o)
		case VerbAbandon:
			return o.Failure.Or(contract.Interrupted, "the owner gave no reason")
		default:
			return fmt.Errorf("the owner's order %q is unknown", o.Verb)
		}
	}
}

// Write fills memcached.
func (t *taker) Write(commands []byte) (int, error) {
	if t.successor.Leaving() {
		return 0, errLeaving
	}
	return t.server.Write(commands)
}

func (t *taker) sync(o Order) error {
	if t.successor.Leaving() {
		return errLeaving
	}
	if err := errors.Join(t.server.Sync(), t.server.ScheduleFlush(o.FlushIn)); err != nil {
		return err
	}
	items, err := t.server.Items()
	if err == nil && o.Copy != 0 {
		err = t.successor.Complete(o.Copy)
	}
	if err != nil {
		return err
	}
	return t.successor.Confirm(Confirmation{Items: items})
}

func (t *taker) accept(grant Order) error {
	if err := t.successor.Granted(grant); err != nil {
		return err
	}
	// The shard is this pod's now, whatever becomes of the link.
	_ = t.successor.Confirm(Confirmation{Items: grant.Outcome.Items})
	if last, err := t.successor.NextOrder(nil, confirmTimeout); err == nil && last.Verb == VerbDone {
		t.successor.Timed(last.Outcome.Seconds, last.Outcome.PauseSeconds)
	}
	return nil
}
