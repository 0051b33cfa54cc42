package protocol

import (
	"bytes"
	"errors"
	"strconv"
)

// The errors of AppendValues.
var (
	ErrNoRoom    = errors.New("the reply does not fit its buffer")
	ErrNotValues = errors.New("the reply is not that of a get")
)

// AppendValues adds to the reply to a PlainGet, within its capacity. It takes the whole items at
// the start of input and the END after them, and returns how many bytes those were. It gives what Replies does,
// in less time.
func (o CASOffset) AppendValues(reply, input []byte) (longer []byte, size int, ended bool, err error) {
	for {
		rest := input[size:]
		line := rest[:bytes.IndexByte(rest, '\n')+1]
		var value, tokenAt int
		switch {
		case string(line) == EndOfValues:
			return append(reply, line...), size + len(line), true, nil
		case len(line) == 0:
			value = len(rest) + 1 // at least
		case bytes.HasPrefix(line, []byte("VALUE ")):
			value, tokenAt = scanValueLine(line)
		default:
			return reply, size, false, ErrNotValues
		}
		if len(reply)+len(line)+maxTokenDigits+value+len(EndOfValues) > cap(reply) {
			return reply, size, false, ErrNoRoom
		}
		if len(line)+value > len(rest) {
			return reply, size, false, nil
		}

		item := rest[:len(line)+value]
		size += len(item)
		if token, end := digitsAt(line, tokenAt); end > tokenAt && o != 0 {
			reply = strconv.AppendUint(append(reply, item[:tokenAt]...), o.toClient(token), 10)
			item = item[end:]
		}
		reply = append(reply, item...)
	}
}
