package protocol

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Begun is how a watch begins, and from 1.6.43 a dump.
const Begun = "OK\r\n"

// lists takes the arguments of stats or lru_crawler. These forms show raw keys, so no shared connection can carry them.
func lists(arguments []byte) bool {
	action, rest := cutToken(arguments)
	next, _ := cutToken(rest)
	return bytes.HasSuffix(action, []byte("dump")) || string(action) == "detail" && string(next) == "dump"
}

const podDump = "lru_crawler poddump "

// PodDump is a command of our own. It is a metadump of the keys with a prefix in one pod's memcached, whether the pod
// serves them or not. A backup or an unfinished copy may have a key that its owner has evicted, and bring that back.
func PodDump(prefix []byte) string { return podDump + hex.EncodeToString(prefix) }

// ReadPodDump is not ok for any other request.
func ReadPodDump(request []byte) (prefix []byte, ok bool) {
	digits, ok := bytes.CutPrefix(trimLineBreak(request), []byte(podDump))
	if !ok {
		return nil, false
	}
	prefix, err := hex.AppendDecode(nil, digits)
	return prefix, err == nil
}

// Lines follow the reply to a request whose Scope is Listing or Watching.
type Lines struct {
	// Watch means that they have no end.
	Watch bool

	begun  bool
	parser Parser
}

// NewLines takes the request.
func NewLines(request []byte) *Lines { return &Lines{Watch: bytes.HasPrefix(request, []byte("watch"))} }

// Next takes a line, and returns the key that it is about, if any. last means that it ends the reply, or refuses it.
func (l *Lines) Next(line []byte) (key []byte, last bool) {
	word, rest := cutToken(trimLineBreak(line))
	switch {
	case l.Watch && l.begun, bytes.HasPrefix(word, []byte("key=")):
		_, field, _ := bytes.Cut(trimLineBreak(line), []byte("key="))
		field, _, _ = bytes.Cut(field, []byte{' '})
		text, _ := url.PathUnescape(string(field))
		key = []byte(text)
	case string(word) == "mg", string(word) == "ITEM":
		key, rest = cutToken(rest)
		if flag, _ := cutToken(rest); string(flag) == "b" {
			key = l.parser.decodeKey(key)
		}
	case string(word) == "OK", string(word) == "PREFIX":
	case !l.begun, string(word) == "END", string(word) == "EN", isError(word):
		return nil, true
	}
	l.begun = true
	return key, false
}

// EndsWell reports whether the last line of a listing is that of a whole one.
func EndsWell(line []byte) bool { return string(line) == EndOfValues || string(line) == "EN\r\n" }

// IsBusy reports whether it says to try again.
func IsBusy(line []byte) bool {
	return bytes.HasPrefix(line, []byte("BUSY")) || bytes.HasPrefix(line, []byte("ERROR locked"))
}

// MostLines is the limit that a request for a listing sets, or 0.
func MostLines(request []byte) int {
	words := bytes.Fields(request)
	if len(words) < 4 || string(words[1]) != "cachedump" {
		return 0
	}
	most, _ := parseSigned(words[3])
	return int(most)
}

// SumsPrefixes reports whether a request is stats detail dump, whose lines MergeReplies must see whole.
func SumsPrefixes(isBinary bool, request []byte) bool {
	if isBinary {
		return header(request).opcode() == opStat && string(request[headerSize:]) == "detail dump"
	}
	return slices.Equal(strings.Fields(string(request)), []string{"stats", "detail", "dump"})
}

func sumPrefixes(isBinary bool, request []byte, replies [][]byte) []byte {
	const format, binaryName = " get %d hit %d set %d del %d", "detailed"
	var prefixes []string
	sums := map[string][4]uint64{}
	for _, reply := range replies {
		if isBinary {
			reply = reply[min(len(reply), headerSize+len(binaryName)):]
		}
		for line := range strings.Lines(string(reply)) {
			at := strings.LastIndex(line, " get ")
			if at < 0 || !strings.HasPrefix(line, "PREFIX ") {
				continue
			}
			var add [4]uint64
			_, _ = fmt.Sscanf(line[at:], format, &add[0], &add[1], &add[2], &add[3])
			sum, known := sums[line[:at]]
			if !known {
				prefixes = append(prefixes, line[:at])
			}
			sums[line[:at]] = [4]uint64{sum[0] + add[0], sum[1] + add[1], sum[2] + add[2], sum[3] + add[3]}
		}
	}
	var merged []byte
	for _, prefix := range prefixes {
		sum := sums[prefix]
		merged = fmt.Appendf(merged, "%s"+format+"\r\n", prefix, sum[0], sum[1], sum[2], sum[3])
	}
	merged = append(merged, EndOfValues...)
	if !isBinary {
		return merged
	}
	packet := replyTo(request, status{text: binaryName + string(merged)})
	binary.BigEndian.PutUint16(packet[2:], uint16(len(binaryName)))
	return append(packet, replyTo(request, statusOK)...)
}
