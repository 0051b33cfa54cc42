package protocol

import "bytes"

// Dialect is how a version of memcached treats malformed requests. The zero value is that of 1.6.38.
type Dialect struct {
	// Swallows means that it drops the value of a malformed storage command, and does not read that as commands.
	Swallows bool `json:"swallows,omitempty"`
	// Strict means that a line with too few words is a CLIENT_ERROR, as in 1.6.45, and not an unknown command.
	Strict bool `json:"strict,omitempty"`
}

// DialectProbe changes nothing. DialectOf judges all that a server replies to it.
const DialectProbe = "\r\nset probe x 0 2\r\nmn\r\n"

// DialectOf takes the reply to DialectProbe.
func DialectOf(reply []byte) Dialect {
	return Dialect{
		Swallows: !bytes.HasSuffix(reply, textNoopReply), Strict: bytes.HasPrefix(reply, []byte("CLIENT_ERROR")),
	}
}

func (d Dialect) tooShort() string {
	if d.Strict {
		return replyBadFormat
	}
	return replyError
}

func (d Dialect) tooManyFlags() string {
	if d.Strict {
		return "CLIENT_ERROR options flags are too long\r\n"
	}
	return "CLIENT_ERROR options flags too long\r\n"
}
