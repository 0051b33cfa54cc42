package protocol

import (
	"bytes"
	"encoding/base64"
	"math"
)

// maxTokens is where memcached stops splitting a line.
const maxTokens = 23

// split cuts a line at spaces, the only separator that memcached knows.
func (p *Parser) split(line []byte) [][]byte {
	tokens := p.tokens[:0]
	for len(tokens) < maxTokens {
		var token []byte
		if token, line = cutToken(line); len(token) == 0 {
			break
		}
		tokens = append(tokens, token)
	}
	return tokens
}

func cutToken(line []byte) (token, rest []byte) {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	if end := bytes.IndexByte(line, ' '); end >= 0 {
		return line[:end], line[end:]
	}
	return line, nil
}

// beforeNUL is what C sees of a string.
func beforeNUL(s []byte) []byte {
	s, _, _ = bytes.Cut(s, []byte{0})
	return s
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

// scanNumber reads a token as C's strtoul does, with memcached's rule that only white space may end it early.
func scanNumber(token []byte) (magnitude uint64, negative, ok bool) {
	for len(token) > 0 && isSpace(token[0]) {
		token = token[1:]
	}
	if len(token) > 0 && (token[0] == '+' || token[0] == '-') {
		negative, token = token[0] == '-', token[1:]
	}
	digits := 0
	for ; digits < len(token) && isDigit(token[digits]); digits++ {
		digit := uint64(token[digits] - '0')
		if magnitude > (math.MaxUint64-digit)/10 {
			return 0, false, false
		}
		magnitude = magnitude*10 + digit
	}
	return magnitude, negative, digits > 0 && (digits == len(token) || isSpace(token[digits]))
}

// parseUnsigned accepts what memcached does, which includes negative numbers that wrap around far enough.
func parseUnsigned(token []byte) (uint64, bool) {
	n, negative, ok := scanNumber(token)
	if negative {
		return -n, ok && int64(-n) >= 0
	}
	return n, ok
}

// parseSigned accepts any 64-bit number and keeps its low 32 bits, as memcached does.
func parseSigned(token []byte) (int32, bool) {
	n, negative, ok := scanNumber(token)
	if negative {
		return int32(-n), ok && n <= 1<<63
	}
	return int32(n), ok && n < 1<<63
}

// parseLength reads the length of a value, and returns it with the line break that follows the value.
func parseLength(token []byte) (int, bool) {
	n, ok := parseSigned(token)
	if !ok || n < 0 || n > math.MaxInt32-2 {
		return 0, false
	}
	return int(n) + 2, true
}

// isPlain reports whether every version of memcached reads a token as the same 32-bit number.
func isPlain(token []byte) bool {
	for _, c := range token {
		if !isDigit(c) {
			return false
		}
	}
	return len(token) <= 9
}

// decodeKey reads base64 as loosely as memcached: it skips foreign bytes, and stops after the first padded group.
// It returns nothing for a key that memcached refuses.
func (p *Parser) decodeKey(token []byte) []byte {
	if len(token) > maxKeyLength {
		return nil
	}
	var buffer [maxKeyLength]byte
	symbols := buffer[:0]
	for _, c := range token {
		if isDigit(c) || isLetter(c) || c == '+' || c == '/' || c == '=' {
			symbols = append(symbols, c)
		}
	}
	if len(symbols)%4 != 0 {
		return nil
	}
	padding := 0
	for i := 0; i < len(symbols) && (padding == 0 || i%4 != 0); i++ {
		if symbols[i] == '=' {
			symbols[i] = 'A'
			padding++
			symbols = symbols[:i/4*4+4]
		}
	}
	size, err := base64.RawStdEncoding.Decode(p.key[:], symbols)
	if err != nil || padding > 2 {
		return nil
	}
	return p.key[:size-padding]
}
