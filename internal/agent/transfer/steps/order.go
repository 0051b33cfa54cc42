package steps

import (
	"io"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/contract"
)

// Order is the owner's side of a handover. Between orders come the commands that fill the successor.
type Order struct {
	Verb Verb `json:"verb"`
	// FlushIn, with sync, is the delay of a pending flush_all.
	FlushIn int64 `json:"flushIn,omitempty"`
	// Copy comes with the sync that ends a pause, after which the giver may surrender.
	Copy holdings.CopyID `json:"copy,omitempty"`
	// Need, with room, is that of the items which are to come.
	Need transfer.Need `json:"need,omitzero"`
	// Outcome comes with grant, and again with done, when the pause is known.
	Outcome contract.Outcome `json:"outcome,omitzero"`
	// Holdings come with the grant of a shard that has a layout.
	Holdings *holdings.State `json:"holdings,omitempty"`
	// Epoch comes with the grant of a shard.
	Epoch contract.Epoch `json:"epoch,omitzero"`
	// Failure comes with abandon.
	Failure *Failure `json:"failure,omitempty"`
}

// Verb is what an Order asks.
type Verb string

// The verbs.
const (
	VerbRoom    Verb = "room"    // make room; confirm at once, with the share that fits if that is known by now
	VerbSync    Verb = "sync"    // confirm when all commands so far have been carried out
	VerbGrant   Verb = "grant"   // the owner has surrendered; confirm when serving
	VerbDone    Verb = "done"    // the last word
	VerbAbandon Verb = "abandon" // the owner serves on
)

// Confirmation answers room, sync and grant.
type Confirmation struct {
	Items int64   `json:"items"`
	Share float64 `json:"share,omitempty"`
}

// Receiver is a taker's end of the link.
type Receiver struct{ Conn *peer.Conn }

// NextOrder is as in Successor.
func (r Receiver) NextOrder(commands io.Writer, within time.Duration) (Order, error) {
	r.Conn.Stall = within
	return peer.Read[Order](r.Conn, commands)
}

// Confirm answers an order.
func (r Receiver) Confirm(c Confirmation) error { return peer.Send(r.Conn, c) }
