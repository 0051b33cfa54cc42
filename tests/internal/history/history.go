// Package history puts load on one memcached address, records what its clients saw, and judges it: by Check, which
// holds through a crash too, by CheckPlanned, which is the whole promise of a planned move, or by CheckFailover, which
// is that of two copies. It also fills a server with keys that the load leaves alone, and counts those that survive.
package history

import (
	"fmt"
	"time"
)

// History is what a load's clients saw.
type History struct {
	Answered int
	// Timeouts ran into the load's Timeout, and Refused got no connection.
	Timeouts, Refused int
	// Closed counts connections that ended between commands, and MostClosed those of the client with the most.
	Closed, MostClosed int
	// Torn counts connections that ended within a reply, and replies that were errors.
	Torn    int
	Slowest time.Duration

	operations []operation
	// unread counts the keys that the clients could not read back at the end.
	unread int
	locks  []lock
	clocks clocks
}

func (h *History) String() string {
	return fmt.Sprintf("%d answered, the slowest in %v; %d timeouts, %d refused, %d torn, %d closed (at most %d a client)",
		h.Answered, h.Slowest.Round(time.Millisecond), h.Timeouts, h.Refused, h.Torn, h.Closed, h.MostClosed) +
		describeLocks(h.locks)
}

// Moves is how often another memcached took over while a Scenario ran.
func (h *History) Moves() int { return h.clocks.moves(0, forever) }

type verb string

const (
	get      verb = "get"
	set      verb = "set"
	add      verb = "add"
	cas      verb = "cas"
	incr     verb = "incr"
	appendTo verb = "append"
	touch    verb = "touch"
	expire   verb = "expire" // a touch that ends the item's life
	remove   verb = "delete"
)

// stores says whether a command can leave a new value.
func (v verb) stores() bool { return v == set || v == add || v == cas || v == incr || v == appendTo }

type result string

const (
	done     result = "done"
	missing  result = "missing"
	declined result = "declined" // NOT_STORED or EXISTS
	failed   result = "failed"   // the connection ended with no whole reply, or the reply was an error
	unknown  result = "unknown"  // the client gave up waiting
)

func (r result) answered() bool { return r != failed && r != unknown }

type operation struct {
	client int
	key    string
	verb   verb
	// value is what was sent or, for get and incr, what came back. expected is the value that a cas had read.
	value, expected string
	// padding is how many bytes followed the value, and lifetime is in seconds.
	padding, lifetime int32
	result            result
	began, ended      time.Duration
}

func (op operation) String() string {
	return fmt.Sprintf("%v to %v, client %d: %s %s %s %s: %s",
		op.began, op.ended, op.client, op.verb, op.key, op.expected, op.value, op.result)
}
