package protocol

import (
	"bytes"
	"strconv"
)

const (
	// memcached closes a connection that sends more than this with no line feed, unless it is a get.
	maxOpenLine = 2048
	// Even a get may begin with no more spaces than this.
	maxIndent = 100
	// A meta command may have this many tokens.
	maxMetaTokens = 19

	replyError     = "ERROR\r\n"
	replyBadFormat = "CLIENT_ERROR bad command line format\r\n"

	// TooManyConnections is what memcached says before it closes a connection over its limit.
	TooManyConnections = "ERROR Too many open connections\r\n"
)

var (
	lineBreak               = []byte("\r\n")
	textNoop, textNoopReply = []byte("mn\r\n"), []byte("MN\r\n")
)

func (p *Parser) parseText(input []byte, offset CASOffset) {
	r := &p.request
	end := bytes.IndexByte(input, '\n')
	if end < 0 {
		p.parseOpenLine(input)
		return
	}
	r.Size, r.Head = end+1, input[:end+1]
	line := bytes.TrimSuffix(input[:end], []byte{'\r'})
	if seen := bytes.TrimLeft(beforeNUL(line), " "); len(seen) != len(line) {
		line = seen
		p.respell(line)
	}

	// memcached closes a connection on which such a line arrives in parts, and the relay's are shared.
	p.parseLine(line, offset)
	if len(r.Head) > maxOpenLine && r.Kind < Answered && !r.mayBeLong() {
		p.answer(replyBadFormat)
	}
}

// mayBeLong holds for a get, and for a gat with keys, which a router sends in short lines.
func (r *Request) mayBeLong() bool {
	key, _ := cutToken(r.keyList)
	return len(key) > 0 || r.Kind == Read && r.keyList != nil
}

func (p *Parser) parseLine(line []byte, offset CASOffset) {
	r := &p.request
	name, arguments := cutToken(line)
	switch string(name) {
	case "get", "gets":
		r.Kind, r.keyList = Read, arguments
	case "version", "me", "stats", "verbosity", "refresh_certs", "watch":
		r.Kind = Read
	case "slabs", "lru", "lru_crawler", "extstore", "cache_memlimit", "shutdown":
		p.parseControl(p.split(line))
	case "set", "add", "replace", "append", "prepend":
		p.parseStorage(p.split(line), 5, offset)
	case "cas":
		p.parseStorage(p.split(line), 6, offset)
	case "delete", "incr", "decr", "touch":
		r.key, arguments = cutToken(arguments)
		r.Kind, r.Mute = Change, isNoreply(p.split(arguments))
		r.Quiet = r.Mute
	case "gat", "gats":
		r.Kind, r.Touch = Change, true
		_, r.keyList = cutToken(arguments)
	case "ms":
		p.parseMetaSet(p.split(line), offset)
	case "mg", "md", "ma":
		p.parseMeta(p.split(line), 2, offset)
	case "mn":
		r.Kind, r.Reply = Answered, textNoopReply
	case "flush_all":
		r.Kind, r.Quiet = Flush, isNoreply(p.split(arguments))
	case "quit":
		r.Kind = Last
	default:
		p.parseUnknown(p.split(line))
	}
}

func (p *Parser) parseOpenLine(input []byte) {
	if len(input) <= maxOpenLine || p.fromRouter {
		return
	}
	line := bytes.TrimLeft(input, " ")
	isGet := bytes.HasPrefix(line, []byte("get ")) || bytes.HasPrefix(line, []byte("gets "))
	switch {
	case !isGet || len(input)-len(line) > maxIndent:
		p.request.Kind = Last
	case len(input) == BufferSize:
		p.request = Request{Kind: Read, Size: len(input), Head: line, Value: RestOfLine}
	}
}

func isNoreply(tokens [][]byte) bool {
	return len(tokens) > 0 && string(tokens[len(tokens)-1]) == "noreply"
}

// parseStorage reads NAME KEY FLAGS EXPTIME LENGTH [CAS] [noreply], which is `required` tokens without the last.
func (p *Parser) parseStorage(tokens [][]byte, required int, offset CASOffset) {
	if len(tokens) > required+1 && p.Dialect.Strict { // which goes by the last, and ignores the others
		tokens = append(tokens[:required], tokens[len(tokens)-1])
		p.respell(tokens...)
	}
	if len(tokens) != required && len(tokens) != required+1 {
		p.refuseStorage(p.Dialect.tooShort(), tokens, 4)
		return
	}
	_, flagsOK := parseUnsigned(tokens[2])
	_, exptimeOK := parseSigned(tokens[3])
	length, lengthOK := parseLength(tokens[4])
	cas, casOK := uint64(0), true
	if required == 6 {
		cas, casOK = parseUnsigned(tokens[5])
	}
	if !storable(tokens[1]) || !flagsOK || !exptimeOK || !lengthOK || !casOK {
		reply := replyBadFormat
		if isNoreply(tokens) {
			reply = ""
		}
		p.refuseStorage(reply, tokens, 4)
		return
	}

	r := &p.request
	r.Kind, r.key, r.Value, r.PlainSet = Change, tokens[1], length, string(tokens[0]) == "set"
	r.Quiet, r.Mute, r.Token = isNoreply(tokens), isNoreply(tokens), required == 6
	p.spellLength(tokens, 4)
	if required == 6 && offset != 0 {
		tokens[5] = strconv.AppendUint(nil, offset.toServer(cas), 10)
		p.respell(tokens...)
	}
}

// parseMetaSet reads ms KEY LENGTH FLAG...
func (p *Parser) parseMetaSet(tokens [][]byte, offset CASOffset) {
	switch {
	case len(tokens) == 1:
		p.answer(p.Dialect.tooShort())
	case len(tokens) == 2 || !storable(tokens[1]):
		p.refuseStorage(replyBadFormat, tokens, 2)
	case len(tokens) > maxMetaTokens:
		p.refuseStorage(p.Dialect.tooManyFlags(), tokens, 2)
	default:
		length, ok := parseLength(tokens[2])
		if !ok {
			p.answer(replyBadFormat)
			return
		}
		p.request.Value = length
		if p.refuseSymbols(tokens[3:]) {
			return
		}
		mode := metaFlag(tokens[3:], 'M')
		p.request.PlainSet = metaFlag(tokens[3:], 'C') == nil && (mode == nil || string(mode) == "MS")
		p.spellLength(tokens, 2)
		p.parseMeta(tokens, 3, offset)
	}
}

// metaFlag returns the flag with this letter, or nil.
func metaFlag(flags [][]byte, letter byte) []byte {
	for _, flag := range flags {
		if flag[0] == letter {
			return flag
		}
	}
	return nil
}

// refuseSymbols answers a flag that is no letter, since versions differ on whether to swallow the value after that.
func (p *Parser) refuseSymbols(flags [][]byte) (refused bool) {
	for _, flag := range flags {
		switch c := flag[0]; {
		case isLetter(c):
			continue
		case p.Dialect.Strict && !isDigit(c):
			p.request.Value = 0
			p.answer(replyBadFormat)
		case c >= 127:
			p.answer("CLIENT_ERROR duplicate flag\r\n")
		default:
			p.answer("CLIENT_ERROR invalid flag\r\n")
		}
		return true
	}
	return false
}

// parseMeta reads NAME KEY, and the flags from the given token on.
func (p *Parser) parseMeta(tokens [][]byte, firstFlag int, offset CASOffset) {
	r := &p.request
	r.Kind = Read
	if len(tokens) < firstFlag {
		return
	}
	if string(tokens[0]) != "mg" {
		r.Kind = Change
	}
	r.key = tokens[1]
	translated := false
	for i := firstFlag; i < len(tokens); i++ {
		switch flag := tokens[i]; flag[0] {
		case 'b':
			r.key = p.decodeKey(tokens[1])
		case 'q':
			r.Quiet = string(tokens[0]) != "mg" // whose q hides only a miss
		case 'T', 'N', 'R':
			r.Kind, r.Touch = Change, string(tokens[0]) == "mg"
		case 'C', 'E':
			r.Token = true
			if cas, ok := parseUnsigned(flag[1:]); ok && offset != 0 {
				tokens[i] = strconv.AppendUint([]byte{flag[0]}, offset.toServer(cas), 10)
				translated = true
			}
		}
	}
	if translated {
		p.respell(tokens...)
	}
}

// parseUnknown passes nothing on: a command that a later memcached knows could change keys unnoted.
func (p *Parser) parseUnknown(tokens [][]byte) {
	switch {
	case len(tokens) == 0 || len(tokens[0]) < 2:
		p.answer(p.Dialect.tooShort())
	case bytes.HasPrefix(tokens[len(tokens)-1], []byte("HTTP/")):
		p.request.Kind = Last
	case p.Dialect.Strict && isNoreply(tokens[1:]):
		p.answer("")
	default:
		p.answer(replyError)
	}
}

func (p *Parser) answer(reply string) {
	p.request.Kind, p.request.Reply = Answered, []byte(reply)
}

func (p *Parser) refuseStorage(reply string, tokens [][]byte, lengthAt int) {
	p.answer(reply)
	if p.Dialect.Swallows && lengthAt < len(tokens) && isPlain(tokens[lengthAt]) {
		p.request.Value, _ = parseLength(tokens[lengthAt])
	}
}

// spellLength rewrites a length such as +5, which only some versions accept.
func (p *Parser) spellLength(tokens [][]byte, at int) {
	if !isPlain(tokens[at]) {
		tokens[at] = strconv.AppendInt(nil, int64(p.request.Value-len(lineBreak)), 10)
		p.respell(tokens...)
	}
}

// respell makes the request's head from tokens.
func (p *Parser) respell(tokens ...[]byte) {
	p.head = p.head[:0]
	for i, token := range tokens {
		if i > 0 {
			p.head = append(p.head, ' ')
		}
		p.head = append(p.head, token...)
	}
	p.head = append(p.head, lineBreak...)
	p.request.Head = p.head
}
