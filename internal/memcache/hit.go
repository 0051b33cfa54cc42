package memcache

import (
	"bytes"
	"math"
	"strconv"

	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Hit is the first line of a hit of mg, which must have asked for f, t and v.
type Hit struct {
	Size, Flags, CAS uint64
	// Seconds is the lifetime left, unless the item is immortal.
	Seconds  uint64
	Immortal bool
	// Fetched means that a client has read it.
	Fetched bool
	// A stale item has one token, which tells a client to refresh it. So has one that stands in for a value on its
	// way, or is being refreshed early. Won means that this read was given the token, and Claimed that another was.
	Stale, Won, Claimed bool
	// Base64 is set for an item that was stored under an encoded key, and is returned under it.
	Base64 bool
}

// ParseHit reads a reply such as "VA 5 f0 t-1 h1 c7".
func ParseHit(line []byte) (it Hit, ok bool) {
	rest, ok := bytes.CutPrefix(line, []byte("VA "))
	if !ok {
		return it, false
	}
	size, rest := nextWord(rest)
	it.Size, ok = parseNumber(size)
	var hasFlags, hasLifetime bool
	for len(rest) > 0 {
		var word []byte
		if word, rest = nextWord(rest); len(word) == 0 {
			continue
		}
		switch word[0] {
		case 'f':
			it.Flags, hasFlags = parseNumber(word[1:])
		case 't':
			if it.Immortal = string(word) == "t-1"; !it.Immortal {
				it.Seconds, hasLifetime = parseNumber(word[1:])
			}
		case 'c':
			it.CAS, _ = parseNumber(word[1:])
		case 'h':
			it.Fetched = string(word) == "h1"
		case 'b':
			it.Base64 = true
		case 'X':
			it.Stale = true
		case 'W':
			it.Won = true
		case 'Z':
			it.Claimed = true
		}
	}
	return it, ok && it.Size <= math.MaxInt32 && hasFlags && (hasLifetime || it.Immortal)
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

// ReadHit returns false for a miss, and leaves a hit's value to be read.
func (c *Conn) ReadHit() (it Hit, hit bool, err error) {
	reply, err := c.ReadLine()
	if err != nil || bytes.HasPrefix(reply, []byte("EN")) {
		return it, false, err
	}
	if it, hit = ParseHit(reply); !hit {
		if word, _ := nextWord(reply); !bytes.HasSuffix(word, []byte("ERROR")) {
			reply = word // the rest may hold the key
		}
		return it, false, unexpected(reply)
	}
	c.head = append(append(c.head[:0], reply...), "\r\n"...) // Peek may overwrite the line
	// The first look stays within what a hit is sure to have sent.
	if next, _ := c.replies.Peek(min(int(it.Size)+len("\r\n"), len(c.head))); bytes.HasPrefix(c.head, next) {
		sign := protocol.FalseStart(c.head)
		if next, _ = c.replies.Peek(len(sign)); bytes.Equal(next, sign) {
			_, _ = c.replies.Discard(len(c.head))
			return c.ReadHit()
		}
	}
	return it, true, nil
}
