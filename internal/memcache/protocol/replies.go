package protocol

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// HeadKind says what a Head begins.
type HeadKind uint8

const (
	// OtherHead is any that the rest do not name.
	OtherHead HeadKind = iota
	// ValueHead is that of a hit of get or gat.
	ValueHead
	// MetaValueHead is that of one of mg.
	MetaValueHead
	// NoopHead is the reply to a NoopRequest.
	NoopHead
	// DroppedHead is the error with which memcached also drops the replies to earlier requests that it has yet to send.
	DroppedHead
)

// Head is a line of a reply, or a binary header.
type Head struct {
	Kind HeadKind
	// Size is zero if more input is needed. Value is how many bytes follow, before the next head.
	Size, Value int
	// Found means that the request has found its item, if it is a read.
	Found bool

	binary  bool
	tokenAt int
}

// ReadHead reads the one at the start of a server's replies.
func ReadHead(input []byte, isBinary bool) (h Head) {
	if isBinary {
		if len(input) >= headerSize {
			h = Head{Size: headerSize, Value: int(min(header(input).bodyLength(), maxBody+BufferSize)), binary: true}
			if header(input).opcode() == opNoop {
				h.Kind = NoopHead
			}
			h.Found = h.Kind != NoopHead && binary.BigEndian.Uint16(input[6:]) == 0
		}
		return h
	}
	h.Size = bytes.IndexByte(input, '\n') + 1
	switch line := input[:h.Size]; {
	case bytes.HasPrefix(line, []byte("VALUE ")):
		h.Kind, h.Found = ValueHead, true
		h.Value, h.tokenAt = scanValueLine(line)
	case h.Size == 0, string(line) == EndOfValues:
	case bytes.Equal(line, textNoopReply):
		h.Kind = NoopHead
	case string(line) == "SERVER_ERROR out of memory writing get response\r\n":
		h.Kind = DroppedHead
	default:
		if h.Value, h.tokenAt = scanOtherLine(line); h.Value > 0 {
			h.Kind = MetaValueHead
		}
		h.Found = h.Value > 0 || bytes.HasPrefix(line, []byte("HD"))
	}
	return h
}

// MaxGrowth is the most that Append adds to a head.
const MaxGrowth = maxTokenDigits

// Append adds the head at the start of input to a reply, with the offset on its CAS token.
func (h Head) Append(reply, input []byte, offset CASOffset) []byte {
	line := input[:h.Size]
	if h.binary {
		return binary.BigEndian.AppendUint64(append(reply, line[:headerSize-8]...), offset.toClient(header(line).cas()))
	}
	if h.tokenAt > 0 && offset != 0 {
		if token, end := digitsAt(line, h.tokenAt); end > h.tokenAt {
			reply, line = strconv.AppendUint(append(reply, line[:h.tokenAt]...), offset.toClient(token), 10), line[end:]
		}
	}
	return append(reply, line...)
}

// Rewin mends the reply to an mg that was repeated. The first try may have won the right to refresh the item, and no
// client would then be told to. Two that are told only work twice.
func Rewin(request, reply []byte) {
	line := reply[:bytes.IndexByte(reply, '\n')+1]
	name, rest := cutToken(request)
	_, flags := cutToken(rest)
	refreshes := bytes.Contains(line, []byte(" X")) || bytes.Contains(flags, []byte(" R"))
	if at := bytes.Index(line, []byte(" Z")); at >= 0 && refreshes && string(name) == "mg" {
		line[at+1] = 'W'
	}
}

// scanValueLine reads VALUE KEY FLAGS LENGTH [CAS]. There is one for each hit, so it takes the server at its word.
func scanValueLine(line []byte) (value, tokenAt int) {
	const keyAt = len("VALUE ")
	_, end := digitsAt(line, keyAt+bytes.IndexByte(line[keyAt:], ' ')+1)
	length, end := digitsAt(line, end+1)
	if end < len(line) && line[end] == ' ' {
		tokenAt = end + 1
	}
	return int(min(length, maxBody)) + len(lineBreak), tokenAt
}

// scanOtherLine returns the size of the value that follows a line, and where its CAS token is, if it has them.
func scanOtherLine(line []byte) (value, tokenAt int) {
	name, fields := cutToken(line)
	prefix := " c"
	switch string(name) {
	case "VA": // LENGTH FLAG...
		length, _ := digitsAt(fields, 1)
		value = int(min(length, maxBody)) + len(lineBreak)
	case "HD", "EX", "NF", "NS": // FLAG...
	case "ME": // KEY NAME=VALUE...
		_, fields = cutToken(fields)
		prefix = " cas="
	default:
		if !bytes.HasPrefix(name, []byte("key=")) { // as in a metadump
			return 0, 0
		}
		prefix = " cas="
	}
	if _, token, found := bytes.Cut(fields, []byte(prefix)); found {
		tokenAt = len(line) - len(token)
	}
	return value, tokenAt
}

func digitsAt(line []byte, start int) (n uint64, end int) {
	for end = start; end < len(line) && isDigit(line[end]); end++ {
		n = n*10 + uint64(line[end]-'0')
	}
	return n, end
}

// isError reports whether a line of a text reply refuses its command.
func isError(line []byte) bool {
	return bytes.HasPrefix(line, []byte("ERROR")) || bytes.HasPrefix(line, []byte("CLIENT_ERROR")) ||
		bytes.HasPrefix(line, []byte("SERVER_ERROR"))
}
