package protocol

import "bytes"

const maxMechanismLength = 32

// saslState is how far a connection's SASL exchange has come.
type saslState struct {
	awaitingStep bool
	// succeeded is for good: memcached's SASL library allows one login on a connection.
	succeeded bool
}

// Login judges what a client presents: by SASL PLAIN in the binary protocol, as with memcached's -S, and else as with
// its -Y. If it is nil, no client logs in.
type Login func(username, password string) bool

// parseTextLogin reads a set, of any key, whose value is "USERNAME PASSWORD". Nothing else is let through.
func (p *Parser) parseTextLogin(input []byte) {
	r := &p.request
	end := bytes.IndexByte(input, '\n')
	if end < 0 {
		if len(input) > maxOpenLine {
			r.Kind = Last
		}
		return
	}
	r.Size = end + 1
	var length uint64
	tokens := p.split(beforeNUL(input[:end]))
	ok := len(tokens) >= 5 && string(tokens[0]) == "set"
	if ok {
		length, ok = parseUnsigned(tokens[4])
	}
	if !ok {
		p.answer("CLIENT_ERROR unauthenticated\r\n")
		return
	}
	if length > BufferSize {
		r.Kind = Last
		return
	}
	if r.Size += int(length) + len(lineBreak); len(input) < r.Size {
		return
	}

	value, terminated := bytes.CutSuffix(input[end+1:r.Size], lineBreak)
	switch tokens = p.split(beforeNUL(value)); {
	case !terminated:
		p.answer("CLIENT_ERROR bad command line termination\r\n")
	case len(tokens) < 2:
		p.answer("CLIENT_ERROR bad authentication token format\r\n")
	case p.login(string(tokens[0]), string(tokens[1])):
		p.loggedIn = true
		p.answer("STORED\r\n")
	default:
		p.answer("CLIENT_ERROR authentication failure\r\n")
	}
}

// parseSASL answers a well-formed SASL request. As in memcached, any of them undoes an earlier login.
func (p *Parser) parseSASL(input []byte, valueLength int) {
	r, h := &p.request, header(input)
	mechanism := input[headerSize:r.Size]
	switch {
	case p.login == nil:
		p.reply(Answered, h, statusUnknownCommand)
		r.Value = valueLength
	case len(mechanism) > maxMechanismLength:
		p.reply(Answered, h, statusInvalid)
		r.Value = valueLength
	case h.opcode() == opSASLList:
		p.loggedIn = false
		p.reply(Answered, h, status{text: "PLAIN"})
	case r.Size+valueLength > BufferSize:
		p.loggedIn, p.sasl.awaitingStep = false, false
		p.reply(Answered, h, statusAuthFailure)
		r.Value = valueLength
	case r.Size+valueLength <= len(input):
		message := input[r.Size : r.Size+valueLength]
		r.Size += valueLength
		p.reply(Answered, h, p.stepSASL(h.opcode(), mechanism, message))
	}
}

// stepSASL is the server's side of PLAIN (RFC 4616), whose one message is "[IDENTITY] NUL USERNAME NUL PASSWORD".
func (p *Parser) stepSASL(opcode byte, mechanism, message []byte) status {
	expected := p.sasl.awaitingStep
	if opcode == opSASLAuth {
		expected = bytes.EqualFold(beforeNUL(mechanism), []byte("PLAIN"))
	}
	p.loggedIn = false
	if p.sasl.awaitingStep = expected && opcode == opSASLAuth && len(message) == 0; p.sasl.awaitingStep {
		return statusAuthContinue
	}
	parts := bytes.SplitN(message, []byte{0}, 4)
	if !expected || p.sasl.succeeded || len(parts) != 3 ||
		len(parts[0]) > 0 && !bytes.Equal(parts[0], parts[1]) || !p.login(string(parts[1]), string(parts[2])) {
		return statusAuthFailure
	}
	p.loggedIn, p.sasl.succeeded = true, true
	return status{text: "Authenticated"}
}
