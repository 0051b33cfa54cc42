package protocol

import "math/rand/v2"

const maxTokenDigits = len("18446744073709551615")

// CASOffset is the difference between the CAS tokens that clients see and those of one server. Every memcached counts
// from 1, so without it a token from one server would soon match an unrelated value on the next.
//
// Adding keeps the tokens' order, on which `ms` with the flag I relies. Zero means "no token", and stays zero.
type CASOffset uint64

// NewCASOffset draws an offset. A token from another offset matches a given value about once in 2^51 tries, and tokens
// stay below 2^53, for clients that keep them in a float.
func NewCASOffset() CASOffset { return CASOffset(1<<51 + rand.Uint64N(1<<51)) }

func (o CASOffset) toClient(token uint64) uint64 { return shift(token, uint64(o)) }
func (o CASOffset) toServer(token uint64) uint64 { return shift(token, -uint64(o)) }

// shift adds, modulo 2^64. The one token that would become zero takes the place that zero leaves free.
func shift(token, by uint64) uint64 {
	switch token {
	case 0:
		return 0
	case -by:
		return by
	}
	return token + by
}
