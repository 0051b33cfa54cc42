package protocol

import "bytes"

// FalseStart is how memcached 1.6.45 begins its reply to an mg whose value is in extstore, when it has no memory to
// read that into: with the line of a hit twice, no value, and then a miss. Taken at its word, the hit would have the
// replies to later requests as its value. The result is what follows the first line, as far as it tells.
func FalseStart(line []byte) []byte { return append(bytes.Clone(line), "EN"...) }

// StartsFalsely takes the line of a hit, and what has arrived after it. With too little to tell, more will come, if
// only the reply to a no-op. A value can be made to look like a FalseStart, so what follows one cannot be trusted.
func StartsFalsely(line, after []byte) (falsely, known bool) {
	if len(after) > 0 && after[0] != 'V' {
		return false, true
	}
	sign := FalseStart(line)
	falsely = bytes.HasPrefix(after, sign)
	return falsely, falsely || !bytes.HasPrefix(sign, after)
}
