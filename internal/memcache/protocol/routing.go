package protocol

import (
	"bytes"
	"slices"
	"strconv"
)

// Scope says which of a cache's shards a request is for.
type Scope uint8

const (
	// OneKey is for the shard of Key. A request with no valid key is refused alike by any.
	OneKey Scope = iota
	// ManyKeys is a get, gets, gat or gats with at least one key.
	ManyKeys
	// AnyShard can be answered by one for all.
	AnyShard
	// EveryShard goes to all, and MergeReplies makes one reply of theirs.
	EveryShard
	// Listing goes to each in turn, and their lines are joined.
	Listing
	// Watching goes to all at once, for as long as the client stays.
	Watching
	// NoShard is answered by the Reply.
	NoShard
)

// Route is what a router needs to know of a request.
type Route struct {
	Scope Scope
	// Key is the one key or, for ManyKeys, the list. If the request's Value is RestOfLine, the input has the rest.
	Key []byte
	// Command is what comes before a list of keys or, with an Echo, what to send in place of the request's head.
	Command []byte
	// Echo is a flag for WithFlag. memcached would give the key back raw if it was stored so, and a line break in that
	// would put the link out of step.
	Echo  []byte
	Reply []byte
}

// The replies of a router.
const (
	EndOfValues = "END\r\n"
	KeyTooLong  = replyBadFormat
	// ShardDown is for a change that was not carried out, or whose outcome is unknown.
	ShardDown = "SERVER_ERROR shard unavailable\r\n"
	// LineTooLong is for a get with more keys than a router takes.
	LineTooLong = "CLIENT_ERROR line too long\r\n"
)

// FromRouter settles the protocol of requests that a router has already parsed. A long line may then arrive in parts.
func (p *Parser) FromRouter(binary bool) { p.negotiated, p.binary, p.fromRouter = true, binary, true }

// Route is that of the last request, which must be for the server.
func (p *Parser) Route() Route {
	r := &p.request
	switch {
	case r.Kind == Flush:
		return Route{Scope: EveryShard}
	case !p.binary:
		return p.textRoute()
	case header(r.Head).opcode() == opVersion:
		return Route{Scope: AnyShard}
	case header(r.Head).opcode() == opStat:
		return Route{Scope: EveryShard}
	}
	return Route{Key: r.key}
}

func (p *Parser) textRoute() Route {
	r := &p.request
	line := trimLineBreak(r.Head)
	if r.key != nil {
		return p.keyRoute(line)
	}
	switch name, rest := cutToken(line); string(name) {
	case "get", "gets", "gat", "gats":
		if name[1] == 'a' {
			_, rest = cutToken(rest)
		}
		return manyKeys(line[:len(line)-len(rest)], rest, r.Value == RestOfLine)
	case "me":
		key, rest := cutToken(rest)
		if flag, _ := cutToken(rest); string(flag) == "b" {
			key = p.decodeKey(key)
		}
		if bytes.IndexByte(key, '\n') >= 0 {
			return Route{Scope: NoShard, Reply: []byte("CLIENT_ERROR me cannot show a key with a line break\r\n")}
		}
		return Route{Key: key}
	case "version":
		return Route{Scope: AnyShard}
	case "watch":
		return Route{Scope: Watching}
	case "stats", "lru_crawler":
		if lists(rest) {
			return Route{Scope: Listing}
		}
		return Route{Scope: EveryShard}
	case "verbosity", "slabs", "refresh_certs":
		return Route{Scope: EveryShard}
	}
	return Route{}
}

func manyKeys(command, keys []byte, more bool) Route {
	switch key, _ := cutToken(keys); {
	case len(key) == 0 && !more:
		return Route{}
	case len(command) > maxIndent:
		return Route{Scope: NoShard, Reply: []byte(replyBadFormat)}
	}
	return Route{Scope: ManyKeys, Command: command, Key: keys}
}

func (p *Parser) keyRoute(line []byte) Route {
	route := Route{Key: p.request.key}
	if bytes.IndexByte(route.Key, '\n') < 0 {
		return route
	}
	tokens := p.split(line)
	if string(tokens[0]) == "mg" && metaFlag(tokens[2:], 'k') != nil {
		route.Echo = slices.Concat([]byte(" k"), tokens[1], []byte(" b"))
		flags := slices.DeleteFunc(tokens[2:], func(flag []byte) bool { return flag[0] == 'k' })
		route.Command = append(bytes.Join(tokens[:2+len(flags)], []byte{' '}), lineBreak...)
	}
	return route
}

// WithFlag ends the first line of a meta reply with a flag, if there is one, and the reply is no error.
func WithFlag(reply, flag []byte) []byte {
	if flag == nil || isError(reply) {
		return reply
	}
	if line, rest, found := bytes.Cut(reply, lineBreak); found {
		return slices.Concat(line, flag, lineBreak, rest)
	}
	return reply
}

func trimLineBreak(line []byte) []byte {
	if line, ends := bytes.CutSuffix(line, []byte{'\n'}); ends {
		return bytes.TrimSuffix(line, []byte{'\r'})
	}
	return line
}

// CutKey takes the first of a list of keys, which is empty at the end.
func CutKey(list []byte) (key, rest []byte) { return cutToken(list) }

// FitsKeys reports whether no key of a list is too long.
func FitsKeys(list []byte) bool {
	for len(list) > maxKeyLength {
		var key []byte
		if key, list = cutToken(list); len(key) > maxKeyLength {
			return false
		}
	}
	return true
}

// LongKeys are those of a get whose Value is RestOfLine, given its Route's Command and its whole line.
func LongKeys(command, line []byte) []byte {
	return beforeNUL(trimLineBreak(bytes.TrimLeft(line, " ")[len(command):]))
}

// CutValue takes as much of a value as the input has, and counts that off. left may be RestOfLine.
func CutValue(input []byte, left *int) (part, rest []byte) {
	size := len(input)
	if *left != RestOfLine {
		size = min(*left, size)
		*left -= size
	} else if end := bytes.IndexByte(input, '\n'); end >= 0 {
		size, *left = end+1, 0
	}
	return input[:size], input[size:]
}

// NextHit looks at the start of a get's replies, which must begin with a whole line. size covers the line and the
// value. With no key, the line ends the replies.
func NextHit(replies []byte) (key []byte, size int) {
	line := replies[:bytes.IndexByte(replies, '\n')+1]
	rest, isHit := bytes.CutPrefix(line, []byte("VALUE "))
	if !isHit {
		return nil, len(line)
	}
	key, _ = cutToken(rest)
	value, _ := scanValueLine(line)
	return key, min(len(line)+value, len(replies))
}

// Resized is the head of the last request, for a value of another size.
func (p *Parser) Resized(value int) []byte {
	head := slices.Clone(p.request.Head)
	if p.binary {
		header(head).setBodyLength(len(head) - headerSize + value)
		return head
	}
	tokens, at := p.split(trimLineBreak(head)), 4
	if string(tokens[0]) == "ms" {
		at = 2
	}
	tokens[at] = strconv.AppendInt(nil, int64(value-len(lineBreak)), 10)
	return append(bytes.Join(tokens, []byte{' '}), lineBreak...)
}
