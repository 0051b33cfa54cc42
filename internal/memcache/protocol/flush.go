package protocol

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

// LongestRelativeTime is in seconds. memcached takes more for a Unix time.
const LongestRelativeTime = 30 * 24 * 60 * 60

// SecondsUntil takes a time as a client gives it.
func SecondsUntil(exptime int64, now time.Time) int64 {
	if exptime > LongestRelativeTime {
		return exptime - now.Unix()
	}
	return exptime
}

// ReadFlush returns the delay of a request of the Kind Flush, and the reply for when it is done. It is not ok for one
// that memcached refuses.
func ReadFlush(isBinary bool, request []byte, now time.Time) (delay time.Duration, reply []byte, ok bool) {
	var seconds int64
	if isBinary {
		if header(request).extrasLength() > 0 {
			seconds = int64(int32(binary.BigEndian.Uint32(request[headerSize:])))
		}
		if header(request).opcode() != opFlushQuiet {
			reply = replyTo(request, statusOK)
		}
	} else {
		arguments := new(Parser).split(trimLineBreak(request))[1:]
		if len(arguments) > 2 {
			return 0, nil, false
		}
		reply = []byte("OK\r\n")
		if isNoreply(arguments) {
			arguments, reply = arguments[:len(arguments)-1], nil
		}
		if len(arguments) > 0 {
			given, isNumber := parseSigned(arguments[0])
			seconds = int64(given)
			if !isNumber {
				return 0, nil, false
			}
		}
	}
	return time.Duration(max(SecondsUntil(seconds, now), 0)) * time.Second, reply, true
}

// PendingFlushStat gives the seconds until a delayed flush_all that memcached itself has not been told of.
const PendingFlushStat = "pending_flush_seconds"

// WithPendingFlush adds that to the reply to a text stats settings, if any time is left.
func WithPendingFlush(request, reply []byte, left time.Duration) []byte {
	if left <= 0 || !bytes.HasPrefix(request, []byte("stats settings")) {
		return reply
	}
	return append(fmt.Appendf(nil, "STAT %s %.0f\r\n", PendingFlushStat, math.Ceil(left.Seconds())), reply...)
}
