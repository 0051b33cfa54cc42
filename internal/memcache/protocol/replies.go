package protocol

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

// Piece is the next stretch of a server's replies. It lasts until the next call of Next.
type Piece struct {
	// Size is how many bytes of the input it takes. It is zero if more input is needed.
	Size int
	// The client gets the first Kept of those bytes, and then Token, a CAS token in place of the rest.
	Kept  int
	Token []byte
	// Noop marks the reply to a Noop, which is always a piece of its own.
	Noop bool
	// Goodbye marks a shard's last word to a router, and Dropped the error DroppedReplies. Each is a piece of its own.
	Goodbye, Dropped bool
	// EndsDump marks the piece that ends with the last line of a dump.
	EndsDump bool
}

func (p Piece) alone() bool { return p.Noop || p.Goodbye || p.Dropped }

// Replies follows the replies on one connection, to add an offset to their CAS tokens and to find those to a Noop.
type Replies struct {
	// Extstore has each FalseStart left out, and Skipped is set then. A value can be made to look like one.
	Extstore, Skipped bool

	binary bool
	offset CASOffset

	dumping, listing bool // a dump was asked for; it has begun

	unparsed int // bytes before the next head, mostly a value
	token    [maxTokenDigits]byte
}

// NewReplies starts at the beginning of a connection.
func NewReplies(binary bool, offset CASOffset) *Replies {
	return &Replies{binary: binary, offset: offset}
}

// ExpectDump says that the next reply is a dump, or the one line that refuses it.
func (r *Replies) ExpectDump() { r.dumping, r.listing = true, false }

func (r *Replies) endsDump(line []byte) bool {
	switch word, _ := cutToken(bytes.TrimRight(line, "\r\n")); {
	case string(word) == "OK", string(word) == "mg", bytes.HasPrefix(word, []byte("key=")):
		r.listing = true
	case string(word) == "END", string(word) == "EN", string(word) == "ERROR", !r.listing:
		r.dumping = false
	}
	return !r.dumping
}

// Next returns the piece at the start of input: all that it can, up to the first CAS token.
func (r *Replies) Next(input []byte) (piece Piece) {
	for piece.Token == nil && !piece.alone() && !piece.EndsDump {
		skip := min(r.unparsed, len(input)-piece.Size)
		r.unparsed -= skip
		piece.Size += skip
		piece.Kept = piece.Size

		var head Piece
		var unparsed int
		if r.binary {
			head, unparsed = r.binaryHead(input[piece.Size:])
		} else {
			head, unparsed = r.textHead(input[piece.Size:])
		}
		if head.Size == 0 || head.alone() && piece.Size > 0 {
			break
		}
		r.unparsed = unparsed
		head.Size, head.Kept = piece.Size+head.Size, piece.Size+head.Kept
		piece = head
	}
	return piece
}

func (r *Replies) binaryHead(input []byte) (head Piece, unparsed int) {
	if len(input) < headerSize {
		return Piece{}, 0
	}
	h := header(input)
	head = Piece{Size: headerSize, Kept: headerSize, Noop: h.opcode() == opNoop, Goodbye: h.opcode() == opGoodbye}
	if cas := r.offset.toClient(h.cas()); cas != h.cas() {
		head.Token = binary.BigEndian.AppendUint64(r.token[:0], cas)
		head.Kept -= len(head.Token)
	}
	return head, int(min(h.bodyLength(), maxBody+BufferSize))
}

// textHead reads a line. If that has a token, the head ends with it, and the rest of the line goes unparsed.
func (r *Replies) textHead(input []byte) (head Piece, unparsed int) {
	size := bytes.IndexByte(input, '\n') + 1
	if size == 0 {
		if len(input) >= BufferSize { // no line that matters is this long
			size = len(input)
		}
		return Piece{Size: size, Kept: size}, 0
	}
	line := input[:size]
	head = Piece{Size: size, Kept: size}

	var tokenAt int
	if bytes.HasPrefix(line, []byte("VALUE ")) {
		unparsed, tokenAt = scanValueLine(line)
	} else {
		head.Noop, head.EndsDump = string(line) == "MN\r\n", r.dumping && r.endsDump(line)
		head.Goodbye, head.Dropped = bytes.HasPrefix(line, []byte(textGoodbye)), string(line) == DroppedReplies
		if unparsed, tokenAt = scanOtherLine(line); r.Extstore && unparsed > 0 {
			if piece, decided := r.skipFalseStart(line, input[size:]); decided {
				return piece, 0
			}
		}
	}
	if tokenAt == 0 || r.offset == 0 {
		return head, unparsed
	}
	if cas, end := digitsAt(line, tokenAt); end > tokenAt {
		head.Size, head.Kept = end, tokenAt
		head.Token = strconv.AppendUint(r.token[:0], r.offset.toClient(cas), 10)
		unparsed += size - end
	}
	return head, unparsed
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

// IsError reports whether a line of a text reply refuses its command.
func IsError(line []byte) bool {
	return bytes.HasPrefix(line, []byte("ERROR")) || bytes.HasPrefix(line, []byte("CLIENT_ERROR")) ||
		bytes.HasPrefix(line, []byte("SERVER_ERROR"))
}
