package protocol

import (
	"bytes"
	"encoding/binary"
)

// Action is what a request does to the room that its item takes.
type Action uint8

const (
	// Keep is that of a read, a touch or an incr.
	Keep Action = iota
	// Set stores an item.
	Set
	// Add does so unless the key has one.
	Add
	// Replace does so only if it has, as a cas does too.
	Replace
	// Extend appends or prepends.
	Extend
	// Delete removes the item.
	Delete
)

// Effect is what a request does to a cache's memory.
type Effect struct {
	Action Action
	// HasExptime means that the item gets a new one.
	HasExptime bool
	Exptime    int32
	ValueBytes int32
}

var (
	textActions = map[string]Action{
		"set": Set, "add": Add, "replace": Replace, "cas": Replace, "append": Extend, "prepend": Extend,
	}
	metaModes = map[string]Action{"": Set, "MS": Set, "ME": Add, "MR": Replace, "MA": Extend, "MP": Extend}

	binaryActions = [256]Action{
		opSet: Set, opSetQuiet: Set, opAdd: Add, opAddQuiet: Add, opReplace: Replace, opReplaceQuiet: Replace,
		opAppend: Extend, opAppendQuiet: Extend, opPrepend: Extend, opPrependQuiet: Extend,
		opDelete: Delete, opDeleteQuiet: Delete,
	}
)

// EffectOf takes a request that a Parser has passed, or the Command of a Route to ManyKeys.
func (p *Parser) EffectOf(isBinary bool, request []byte) (e Effect) {
	if isBinary {
		return binaryEffect(request)
	}
	line, _, _ := bytes.Cut(request, []byte{'\n'})
	tokens := p.split(bytes.TrimSuffix(line, []byte{'\r'}))
	number := func(at int) (n int32, ok bool) {
		if at < len(tokens) {
			return parseSigned(tokens[at])
		}
		return 0, false
	}
	if len(tokens) < 2 {
		return e
	}
	switch string(tokens[0]) {
	case "delete", "md":
		e.Action = Delete
	case "gat", "gats":
		e.Exptime, e.HasExptime = number(1)
	case "touch":
		e.Exptime, e.HasExptime = number(2)
	case "mg", "ma", "ms":
		if flag := metaFlag(tokens[2:], 'T'); flag != nil {
			e.Exptime, e.HasExptime = parseSigned(flag[1:])
		}
		if string(tokens[0]) == "ms" {
			e.ValueBytes, _ = number(2)
			e = e.storing(metaModes[string(metaFlag(tokens[2:], 'M'))], metaFlag(tokens[2:], 'C') != nil)
		}
	default:
		if action, stores := textActions[string(tokens[0])]; stores {
			e.Exptime, _ = number(3)
			e.ValueBytes, _ = number(4)
			e = e.storing(action, false)
		}
	}
	return e
}

func (e Effect) storing(action Action, hasToken bool) Effect {
	e.Action, e.HasExptime = action, action != Extend
	if hasToken && action == Set {
		e.Action = Replace
	}
	return e
}

func binaryEffect(h header) (e Effect) {
	if len(h) < headerSize || len(h) < headerSize+h.extrasLength() {
		return e
	}
	// It ends the extras of a store, and is all those of a touch.
	if extras := h.extrasLength(); extras == 4 || extras == 8 {
		e.Exptime, e.HasExptime = int32(binary.BigEndian.Uint32(h[headerSize+extras-4:])), true
	}
	if e.Action = binaryActions[h.opcode()]; e.Action == Keep || e.Action == Delete {
		return e
	}
	e.ValueBytes = int32(h.bodyLength() - int64(h.extrasLength()+h.keyLength()))
	return e.storing(e.Action, h.cas() != 0)
}

// IsPlaceholder reports whether the reply to an mg has only the empty item that its flag N makes for a miss.
func IsPlaceholder(reply []byte) bool {
	if !bytes.HasPrefix(reply, []byte("VA 0 ")) && !bytes.HasPrefix(reply, []byte("HD ")) {
		return false
	}
	has := func(flag string) bool { return bytes.Contains(reply, []byte(flag)) }
	return (has(" W") || has(" Z")) && !has(" X")
}

// IsRefusal reports whether a reply is an error, and neither a miss nor a condition that did not hold.
func IsRefusal(isBinary bool, reply []byte) bool {
	if !isBinary {
		return isError(reply)
	}
	const tooLarge, firstOfServer = 0x03, 0x81
	if len(reply) < headerSize {
		return false
	}
	code := binary.BigEndian.Uint16(reply[6:])
	return code == tooLarge || code == statusInvalid.code || code >= firstOfServer
}
