package protocol

import "bytes"

// FalseStart is how memcached 1.6.45 begins its reply to an mg whose value is in extstore, when it has no memory to
// read that into: with the line of a hit twice, no value, and then a miss. Taken at its word, the hit would have the
// replies to later requests as its value. The result is what follows the first line, as far as it tells.
func FalseStart(line []byte) []byte { return append(bytes.Clone(line), "EN"...) }

// skipFalseStart takes the line of a hit, and what has arrived after it. decided is false if that is an ordinary
// value. With too little to tell the piece is empty: more will come, if only the reply to a no-op.
func (r *Replies) skipFalseStart(line, after []byte) (piece Piece, decided bool) {
	if len(after) > 0 && after[0] != 'V' {
		return Piece{}, false
	}
	sign := FalseStart(line)
	if bytes.HasPrefix(after, sign) {
		r.Skipped = true
		return Piece{Size: 2 * len(line), Token: r.token[:0]}, true
	}
	return Piece{}, bytes.HasPrefix(sign, after)
}
