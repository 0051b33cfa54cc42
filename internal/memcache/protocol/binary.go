package protocol

import "encoding/binary"

const (
	requestMagic = 0x80
	replyMagic   = 0x81
	headerSize   = 24
	// No item can be larger, and memcached's arithmetic overflows not far above.
	maxBody = 1 << 30

	opGet            = 0x00
	opSet            = 0x01
	opAdd            = 0x02
	opReplace        = 0x03
	opDelete         = 0x04
	opIncrement      = 0x05
	opDecrement      = 0x06
	opQuit           = 0x07
	opFlush          = 0x08
	opGetQuiet       = 0x09
	opNoop           = 0x0a
	opVersion        = 0x0b
	opGetKey         = 0x0c
	opGetKeyQuiet    = 0x0d
	opAppend         = 0x0e
	opPrepend        = 0x0f
	opStat           = 0x10
	opSetQuiet       = 0x11
	opAddQuiet       = 0x12
	opReplaceQuiet   = 0x13
	opDeleteQuiet    = 0x14
	opIncrementQuiet = 0x15
	opDecrementQuiet = 0x16
	opQuitQuiet      = 0x17
	opFlushQuiet     = 0x18
	opAppendQuiet    = 0x19
	opPrependQuiet   = 0x1a
	opTouch          = 0x1c
	opGat            = 0x1d
	opGatQuiet       = 0x1e
	opSASLList       = 0x20
	opSASLAuth       = 0x21
	opSASLStep       = 0x22
	opGatKey         = 0x23
	opGatKeyQuiet    = 0x24
)

var binaryNoop = [headerSize]byte{requestMagic, opNoop}

// header is the first headerSize bytes of a binary request or reply.
type header []byte

func (h header) opcode() byte        { return h[1] }
func (h header) keyLength() int      { return int(binary.BigEndian.Uint16(h[2:])) }
func (h header) extrasLength() int   { return int(h[4]) }
func (h header) bodyLength() int64   { return int64(binary.BigEndian.Uint32(h[8:])) }
func (h header) cas() uint64         { return binary.BigEndian.Uint64(h[16:]) }
func (h header) setBodyLength(n int) { binary.BigEndian.PutUint32(h[8:], uint32(n)) }
func (h header) setCAS(cas uint64)   { binary.BigEndian.PutUint64(h[16:], cas) }

// status is the outcome of a binary request, with memcached's words for it.
type status struct {
	code uint16
	text string
}

var (
	statusOK             = status{}
	statusInvalid        = status{0x04, "Invalid arguments"}
	statusAuthFailure    = status{0x20, "Auth failure."}
	statusAuthContinue   = status{0x21, ""}
	statusUnknownCommand = status{0x81, "Unknown command"}
)

// presence says whether a part of a request may be there.
type presence uint8

const (
	forbidden presence = iota
	required
	optional
	// unread is a value that memcached neither refuses nor reads, and so takes for the next request.
	unread
)

func (p presence) allows(length int) bool { return p >= optional || (p == required) == (length > 0) }

// shape is what an opcode does, and what memcached demands of its requests.
type shape struct {
	kind       Kind
	extras     int
	key, value presence
}

var shapes = func() (shapes [256]shape) {
	for s, opcodes := range map[shape][]byte{
		{Read, 0, required, forbidden}:    {opGet, opGetQuiet, opGetKey, opGetKeyQuiet},
		{Change, 8, required, optional}:   {opSet, opAdd, opReplace, opSetQuiet, opAddQuiet, opReplaceQuiet},
		{Change, 0, required, forbidden}:  {opDelete, opDeleteQuiet},
		{Change, 20, required, forbidden}: {opIncrement, opDecrement, opIncrementQuiet, opDecrementQuiet},
		{Change, 0, required, optional}:   {opAppend, opPrepend, opAppendQuiet, opPrependQuiet},
		{Change, 4, required, unread}:     {opTouch, opGat, opGatQuiet, opGatKey, opGatKeyQuiet},
		{Flush, 4, forbidden, forbidden}:  {opFlush, opFlushQuiet},
		{Read, 0, optional, unread}:       {opStat},
		{Read, 0, forbidden, forbidden}:   {opVersion, opNoop},

		{Last, 0, forbidden, forbidden}:     {opQuit, opQuitQuiet},
		{Answered, 0, forbidden, forbidden}: {opSASLList},
		{Answered, 0, required, optional}:   {opSASLAuth, opSASLStep},
	} {
		for _, opcode := range opcodes {
			shapes[opcode] = s
		}
	}
	return shapes
}()

func (s shape) allows(extras, key, value int) bool {
	return (extras == s.extras || s.kind == Flush && extras == 0) && s.key.allows(key) && s.value.allows(value)
}

func (p *Parser) parseBinary(input []byte, offset CASOffset) {
	if len(input) < headerSize {
		return
	}
	r, h := &p.request, header(input)
	if h[0] != requestMagic {
		r.Kind = Last
		return
	}
	extras, key := h.extrasLength(), h.keyLength()
	if r.Size = headerSize + extras + key; len(input) < r.Size {
		return
	}

	shape, value := shapes[h.opcode()], int(h.bodyLength())-extras-key
	switch {
	case h.bodyLength() < int64(extras+key):
		p.reply(Last, h, statusUnknownCommand)
	case !p.loggedIn && shape.kind != Answered && h.opcode() != opVersion:
		p.reply(Last, h, statusAuthFailure)
	case h.bodyLength() > maxBody || key > maxKeyLength:
		p.reply(Last, h, statusInvalid)
	case shape == unknownShape:
		// The binary protocol is frozen, so no server knows better. memcached drops the extras and the key twice.
		p.reply(Answered, h, statusUnknownCommand)
		r.Value = int(h.bodyLength())
	case !shape.allows(extras, key, value):
		p.reply(Last, h, statusInvalid)
	case h.opcode() == opQuit:
		p.reply(Last, h, statusOK)
	case h.opcode() == opNoop:
		p.reply(Answered, h, statusOK)
	case shape.kind == Answered:
		p.parseSASL(input, value)
	default:
		p.passBinary(input[:r.Size], shape, value, offset)
	}
}

var unknownShape shape

func (p *Parser) passBinary(head header, s shape, value int, offset CASOffset) {
	r := &p.request
	r.Kind, r.Head, r.key = s.kind, head, head[headerSize+head.extrasLength():]
	r.Quiet = opSetQuiet <= head.opcode() && head.opcode() <= opPrependQuiet
	r.PlainSet = (head.opcode() == opSet || head.opcode() == opSetQuiet) && head.cas() == 0
	r.Touch, r.Token = s.kind == Change && head.opcode() > opTouch, head.cas() != 0
	if s.value != unread {
		r.Value = value
	}
	if cas := offset.toServer(head.cas()); cas != head.cas() || r.Value != value {
		p.head = append(p.head[:0], head...)
		header(p.head).setCAS(cas)
		header(p.head).setBodyLength(len(head) - headerSize + r.Value)
		r.Head = p.head
	}
}

// reply answers a binary request in the server's place.
func (p *Parser) reply(kind Kind, request header, s status) {
	p.request.Kind, p.request.Reply = kind, replyTo(request, s)
}

func replyTo(request header, s status) []byte {
	reply := make(header, headerSize, headerSize+len(s.text))
	reply[0], reply[1] = replyMagic, request.opcode()
	binary.BigEndian.PutUint16(reply[6:], s.code)
	reply.setBodyLength(len(s.text))
	copy(reply[12:16], request[12:16]) // the opaque
	return append(reply, s.text...)
}
