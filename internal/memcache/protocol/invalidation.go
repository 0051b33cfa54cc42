package protocol

import (
	"bytes"
	"encoding/binary"
)

// Invalidation is what is safe to carry out of the last request, when its client can no longer hear the outcome and
// may since have written again. It is a whole, quiet request, or nil for nothing.
//
// A client that does not learn of the failure would go on with an old value in the cache, so its delete or overwrite
// becomes a delete, on the same CAS condition. add, incr and touch never do: that would free a lock or lose a count.
func (p *Parser) Invalidation() []byte {
	r := &p.request
	if r.Kind != Change && (r.Kind != Flush || !r.Quiet) {
		return nil
	}
	if p.binary {
		return binaryInvalidation(r)
	}
	return textInvalidation(r, p.split(trimLineBreak(r.Head)))
}

func textInvalidation(r *Request, tokens [][]byte) []byte {
	var flags [][]byte
	switch name := string(tokens[0]); {
	case name == "flush_all":
		return r.Head
	case len(tokens) < 2: // it has no key
		return nil
	case name == "ms" || name == "md":
		given := tokens[2:]
		if bytes.EqualFold(metaFlag(given, 'M'), []byte("ME")) {
			return nil
		}
		flags = append(flags, metaFlag(given, 'b'))
		if name == "md" || metaFlag(given, 'I') == nil { // with I, ms outdates an item whatever its token
			flags = append(flags, metaFlag(given, 'C'))
		}
	case name == "cas" && len(tokens) > 5:
		flags = append(flags, append([]byte{'C'}, tokens[5]...))
	case name != "delete" && name != "set" && name != "replace" && name != "append" && name != "prepend":
		return nil
	}
	head := append([]byte("md "), tokens[1]...)
	for _, flag := range flags {
		if flag != nil {
			head = append(append(head, ' '), flag...)
		}
	}
	return append(head, " q\r\n"...)
}

func binaryInvalidation(r *Request) []byte {
	switch header(r.Head).opcode() {
	case opFlushQuiet:
		return r.Head
	case opSet, opReplace, opAppend, opPrepend, opDelete,
		opSetQuiet, opReplaceQuiet, opAppendQuiet, opPrependQuiet, opDeleteQuiet:
		head := header{requestMagic, opDeleteQuiet, headerSize - 1: 0}
		binary.BigEndian.PutUint16(head[2:], uint16(len(r.key)))
		head.setBodyLength(len(r.key))
		head.setCAS(header(r.Head).cas())
		return append(head, r.key...)
	}
	return nil
}
