package protocol

import (
	"bytes"
	"encoding/binary"
)

// The replies that stand in for those of a memcached that is down.

var (
	statusNotFound  = status{0x01, "Not found"}
	statusNotStored = status{0x05, "Not stored."}
	statusShardDown = status{0x86, "Shard unavailable"}
)

// Failure is the reply to a request that no shard has answered.
func Failure(isBinary bool, head []byte) []byte {
	if isBinary {
		return replyTo(head, statusShardDown)
	}
	return []byte(ShardDown)
}

// Absent is the reply to a request of OneKey when the key is not there, and nothing can be stored.
func Absent(isBinary bool, request []byte) []byte {
	if isBinary {
		return binaryAbsent(request)
	}
	line, _, _ := bytes.Cut(request, []byte{'\n'})
	tokens := new(Parser).split(bytes.TrimSuffix(line, []byte{'\r'}))
	if len(tokens) < 2 {
		return []byte(replyError)
	}
	switch name := string(tokens[0]); name {
	case "mg", "me":
		return metaAbsent("EN", true, tokens[1], tokens[2:])
	case "md", "ma":
		return metaAbsent("NF", name == "md", tokens[1], tokens[2:])
	case "ms":
		return metaAbsent("NS", false, tokens[1], tokens[min(3, len(tokens)):])
	case "set", "add", "replace", "append", "prepend":
		return []byte("NOT_STORED\r\n")
	case "cas", "delete", "incr", "decr", "touch":
		return []byte("NOT_FOUND\r\n")
	}
	return []byte(replyError)
}

// metaAbsent echoes the flags that tell a client which request is meant. The flag q hides some codes.
func metaAbsent(code string, canHide bool, key []byte, flags [][]byte) []byte {
	if canHide && metaFlag(flags, 'q') != nil {
		return nil
	}
	reply := []byte(code)
	for _, flag := range flags {
		switch flag[0] {
		case 'O':
			reply = append(append(reply, ' '), flag...)
		case 'k':
			reply = append(append(reply, " k"...), key...)
			if metaFlag(flags, 'b') != nil {
				reply = append(reply, " b"...)
			}
		}
	}
	return append(reply, lineBreak...)
}

func binaryAbsent(request header) []byte {
	switch opcode := request.opcode(); {
	case opcode == opGetQuiet, opcode == opGetKeyQuiet, opcode == opGatQuiet, opcode == opGatKeyQuiet:
		return nil
	case opcode == opGetKey, opcode == opGatKey:
		key := request[headerSize+request.extrasLength():][:request.keyLength()]
		reply := replyTo(request, status{statusNotFound.code, string(key)})
		binary.BigEndian.PutUint16(reply[2:], uint16(len(key)))
		return reply
	case shapes[opcode].value == optional && request.cas() == 0:
		return replyTo(request, statusNotStored)
	}
	return replyTo(request, statusNotFound)
}
