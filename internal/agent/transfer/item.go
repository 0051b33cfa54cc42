package transfer

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// item is the first line of a hit.
type item struct {
	size, flags, cas uint64
	// seconds is the lifetime left, unless the item is immortal.
	seconds  uint64
	immortal bool
	// fetched means that a client has read it.
	fetched bool
	// A stale item has one token, which tells a client to refresh it. So has one that stands in for a value on its
	// way, or is being refreshed early. won means that this read was given the token, and claimed that another was.
	stale, won, claimed bool
	// base64 is set for an item that was stored under an encoded key, and is returned under it.
	base64 bool
}

// parseItem reads a reply such as "VA 5 f0 t-1 h1 c7".
func parseItem(line []byte) (it item, ok bool) {
	rest, ok := bytes.CutPrefix(line, []byte("VA "))
	if !ok {
		return it, false
	}
	size, rest := nextWord(rest)
	it.size, ok = parseNumber(size)
	var hasFlags, hasLifetime bool
	for len(rest) > 0 {
		var word []byte
		if word, rest = nextWord(rest); len(word) == 0 {
			continue
		}
		switch word[0] {
		case 'f':
			it.flags, hasFlags = parseNumber(word[1:])
		case 't':
			if it.immortal = string(word) == "t-1"; !it.immortal {
				it.seconds, hasLifetime = parseNumber(word[1:])
			}
		case 'c':
			it.cas, _ = parseNumber(word[1:])
		case 'h':
			it.fetched = string(word) == "h1"
		case 'b':
			it.base64 = true
		case 'X':
			it.stale = true
		case 'W':
			it.won = true
		case 'Z':
			it.claimed = true
		}
	}
	return it, ok && it.size <= math.MaxInt32 && hasFlags && (hasLifetime || it.immortal)
}

// worthCopying leaves out a stale item and a stand-in, since a copy would pass for the real thing. It also leaves out
// one that expired as it was read, whose lifetime has wrapped around.
func (it item) worthCopying() bool {
	return !it.stale && (!it.claimed || it.size > 0) && (it.immortal || it.seconds > 0 && it.seconds <= math.MaxInt32)
}

// expiry is the copy's exptime. Each memcached's clock ticks once a second, at a moment of its own, so it takes a
// second more for a copy never to expire before its original. now is the successor's Unix time, or a second less.
func (it item) expiry(now int64) int64 {
	switch seconds := int64(it.seconds) + 1; {
	case it.immortal:
		return 0
	case seconds > longestRelativeTime:
		return min(now+1+seconds, math.MaxInt32)
	default:
		return seconds
	}
}

// appendStore appends the command that stores the item, up to its value.
func (it item) appendStore(buffer []byte, k key, now int64) []byte {
	buffer = append(append(append(buffer, "ms "...), k.text...), ' ')
	buffer = strconv.AppendUint(buffer, it.size, 10)
	if k.base64 {
		buffer = append(buffer, " b"...)
	}
	if it.flags != 0 {
		buffer = strconv.AppendUint(append(buffer, " F"...), it.flags, 10)
	}
	if !it.immortal {
		buffer = strconv.AppendInt(append(buffer, " T"...), it.expiry(now), 10)
	}
	return append(buffer, " q\r\n"...)
}

// appendReads appends commands that count as reads of an item that clients have read. One marks it as fetched, and
// a second as active, which keeps it from eviction. touch is the only such command that has no reply, as a sink of
// any version requires, and it cannot name an encoded key.
func (it item) appendReads(buffer []byte, k key, now int64, reads int) []byte {
	for ; reads > 0 && it.fetched && !k.base64; reads-- {
		buffer = append(append(append(buffer, "touch "...), k.text...), ' ')
		buffer = append(strconv.AppendInt(buffer, it.expiry(now), 10), " noreply\r\n"...)
	}
	return buffer
}

func nextWord(text []byte) (word, rest []byte) {
	for i, c := range text {
		if c == ' ' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

func parseNumber(digits []byte) (uint64, bool) {
	n, err := strconv.ParseUint(string(digits), 10, 64)
	return n, err == nil
}

// readHit returns false for a miss, and leaves a hit's value to be read.
func (l *line) readHit() (it item, hit bool, err error) {
	reply, err := l.readLine()
	if err != nil || bytes.HasPrefix(reply, []byte("EN")) {
		return it, false, err
	}
	if it, hit = parseItem(reply); !hit {
		word, _ := nextWord(reply) // the rest may hold the key
		return it, false, fmt.Errorf("memcached answers mg with %.40q", word)
	}
	l.head = append(append(l.head[:0], reply...), "\r\n"...) // Peek may overwrite the line
	// The first look stays within what a hit is sure to have sent.
	if next, _ := l.replies.Peek(min(int(it.size)+len("\r\n"), len(l.head))); bytes.HasPrefix(l.head, next) {
		sign := protocol.FalseStart(l.head)
		if next, _ = l.replies.Peek(len(sign)); bytes.Equal(next, sign) {
			_, _ = l.replies.Discard(len(l.head))
			return l.readHit()
		}
	}
	return it, true, nil
}
