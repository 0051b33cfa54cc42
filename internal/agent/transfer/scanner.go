package transfer

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"

	"github.com/example/memcached-operator/internal/memcache"
)

// maxCommandLine leaves room for the longest key, and every flag that a Source sends.
const maxCommandLine = 2 * memcache.MaxKeyBytes

// scanner splits a Source's stream, which comes in any pieces.
type scanner struct {
	// line is the start of a command, and value is how much of an item's is still to come.
	line  []byte
	value uint64
}

// command lasts until the scanner's next call.
type command struct {
	line, key []byte
	stores    bool
}

func (s *scanner) isBetweenCommands() bool { return len(s.line) == 0 && s.value == 0 }

// next takes a part of a value or of a line. The command is zero unless that ends its line. No error quotes a key.
func (s *scanner) next(in []byte) (value []byte, c command, rest []byte, err error) {
	if n := min(s.value, uint64(len(in))); n > 0 {
		s.value -= n
		return in[:n], c, in[n:], nil
	}
	part, rest, isWhole := bytes.Cut(in, []byte("\n"))
	if s.line = append(s.line, part...); len(s.line) > maxCommandLine {
		return nil, c, nil, errors.New("a command of a copy is too long")
	}
	if isWhole {
		c, err = s.parse(bytes.TrimSuffix(s.line, []byte("\r")))
		s.line = s.line[:0]
	}
	return nil, c, rest, err
}

func (s *scanner) parse(line []byte) (c command, err error) {
	words := bytes.Split(line, []byte(" "))
	if len(words) < 3 {
		return c, errors.New("a command of a copy is too short")
	}
	flags := words[2:]
	if c = (command{line: line, key: words[1], stores: string(words[0]) == "ms"}); c.stores {
		s.value, err = strconv.ParseUint(string(words[2]), 10, 31)
		s.value, flags = s.value+uint64(len("\r\n")), words[3:]
	}
	if err == nil && len(flags) > 0 && string(flags[0]) == "b" {
		c.key, err = base64.StdEncoding.AppendDecode(nil, c.key)
	}
	if err != nil {
		return command{}, errors.New("a command of a copy has a malformed key or size")
	}
	return c, nil
}
