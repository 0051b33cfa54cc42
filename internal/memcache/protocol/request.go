// Package protocol splits memcached's text, meta and binary streams into requests and replies. It does no I/O.
//
// Versions of memcached disagree on where a malformed request ends, and a relay that disagreed with its server would
// miss changes. So a Parser passes on only what every version frames alike. It rewrites a request that is valid but
// oddly spelled, and gives the reply itself for one whose end is in question, in the server's Dialect.
package protocol

const (
	// BufferSize is the size of memcached's own read buffer. A Parser never needs to see more at once.
	BufferSize = 16 << 10

	maxKeyLength = 250
)

// Kind says what a request does.
type Kind uint8

const (
	// Incomplete means that more input is needed.
	Incomplete Kind = iota
	// Read changes no item.
	Read
	// Change may change the items that its Route names.
	Change
	// Flush is flush_all, with or without a delay.
	Flush
	// Answered is not for the server: Reply answers it, and Value is dropped.
	Answered
	// Last is answered by Reply, after which the connection is closed.
	Last
)

// Request is one command. It points into the input and the Parser, and lasts until the next call of Next.
type Request struct {
	Kind Kind
	// Size is how many bytes of the input the request's head takes.
	Size int
	// Head is what to send to the server in place of those bytes.
	Head []byte
	// Value is how many bytes follow the head, or RestOfLine.
	Value int
	// Reply is the answer to a request that is not for the server. It is empty after noreply.
	Reply []byte
	// Quiet marks a Change or a Flush whose client waits for no reply.
	Quiet bool
	// Mute marks one of those that is not told of a failure either.
	Mute bool
	// PlainSet marks a Change that replaces an item on no condition.
	PlainSet bool
	// Touch marks a Change that reads items and renews them, and so can be repeated.
	Touch bool
	// Token marks a request that has a CAS token.
	Token bool

	key     []byte
	keyList []byte
}

// RestOfLine is the Value of a get with more keys than fit the buffer: it goes on through the next line feed.
const RestOfLine = -1

func storable(key []byte) bool { return len(key) > 0 && len(key) <= maxKeyLength }

// Parser reads the requests of one connection.
type Parser struct {
	Dialect Dialect

	login              Login
	loggedIn           bool
	sasl               saslState
	negotiated, binary bool
	fromRouter         bool

	request Request
	tokens  [maxTokens][]byte
	head    []byte
	key     [maxKeyLength]byte
}

// NewParser returns a parser that lets through only what memcached would before the given login.
func NewParser(login Login) *Parser {
	return &Parser{login: login, loggedIn: login == nil}
}

// Binary reports whether the connection speaks the binary protocol. Its first byte decides, for good.
func (p *Parser) Binary() bool { return p.binary }

// Next parses the request at the start of input, and takes offset off its CAS tokens. A request for the server may be
// parsed again, with another offset.
func (p *Parser) Next(input []byte, offset CASOffset) *Request {
	p.request = Request{}
	if len(input) == 0 {
		return &p.request
	}
	if !p.negotiated {
		p.negotiated, p.binary = true, input[0] == requestMagic
	}
	input = input[:min(len(input), BufferSize)]
	switch {
	case p.binary:
		p.parseBinary(input, offset)
	case p.loggedIn:
		p.parseText(input, offset)
	default:
		p.parseTextLogin(input)
	}
	if p.request.Kind == Incomplete && len(input) == BufferSize {
		p.request = Request{Kind: Last}
	}
	return &p.request
}

// NoopRequest returns mn, or its binary twin. It is always answered, and so shows that the requests before it are done.
func NoopRequest(binary bool) []byte {
	if binary {
		return binaryNoop[:]
	}
	return textNoop
}
