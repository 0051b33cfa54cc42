package protocol

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// unsummed are the statistics that count nothing. Those of a slab class go by what follows the last colon.
var unsummed = []string{
	"pid", "uptime", "time", "version", "libevent", "pointer_size", "accepting_conns", "hash_power_level",
	"hash_is_expanding", "slab_reassign_running", "lru_crawler_running", "active_slabs", "chunk_size", "chunks_per_page",
	"age", "age_hot", "age_warm", "evicted_time",
}

type stat struct{ name, value string }

// MergeReplies makes one reply of those that the shards gave to a request: the sums of their counters, or else the
// first that is an error, or else the first that is not empty.
func MergeReplies(isBinary bool, request []byte, replies [][]byte) []byte {
	if SumsPrefixes(isBinary, request) {
		return sumPrefixes(isBinary, request, replies)
	}
	if !AsksForStats(isBinary, request, "", "items", "slabs", "sizes", "extstore") {
		if i := slices.IndexFunc(replies, isError); i >= 0 {
			return replies[i]
		}
		return replies[max(slices.IndexFunc(replies, func(reply []byte) bool { return len(reply) > 0 }), 0)]
	}
	var sums []stat
	places := map[string]int{}
	for _, reply := range replies {
		stats, ok := parseStats(isBinary, reply)
		if !ok {
			return reply
		}
		for _, s := range stats {
			if i, known := places[s.name]; known {
				sums[i].add(s.value)
			} else {
				places[s.name], sums = len(sums), append(sums, s)
			}
		}
	}
	return statsReply(isBinary, request, sums)
}

// NumberedStats is the reply to a request for stats, whose names count from 0.
func NumberedStats(isBinary bool, request []byte, values []string) []byte {
	stats := make([]stat, len(values))
	for i, value := range values {
		stats[i] = stat{strconv.Itoa(i), value}
	}
	return statsReply(isBinary, request, stats)
}

func statsReply(isBinary bool, request []byte, stats []stat) (reply []byte) {
	if !isBinary {
		for _, s := range stats {
			reply = fmt.Appendf(reply, "STAT %s %s\r\n", s.name, s.value)
		}
		return append(reply, EndOfValues...)
	}
	for _, s := range append(stats, stat{}) {
		packet := replyTo(request, status{text: s.name + s.value})
		binary.BigEndian.PutUint16(packet[2:], uint16(len(s.name)))
		reply = append(reply, packet...)
	}
	return reply
}

// AsksForStats reports whether a request is for those of one of the groups.
func AsksForStats(isBinary bool, request []byte, groups ...string) bool {
	var isStats bool
	var group []byte
	if isBinary {
		isStats, group = header(request).opcode() == opStat, request[headerSize:]
	} else {
		name, rest := cutToken(trimLineBreak(request))
		isStats = string(name) == "stats"
		group, _ = cutToken(rest)
	}
	return isStats && slices.Contains(groups, string(group))
}

func parseStats(isBinary bool, reply []byte) (stats []stat, ok bool) {
	if !isBinary {
		for line := range bytes.Lines(reply) {
			if rest, isStat := strings.CutPrefix(string(trimLineBreak(line)), "STAT "); isStat {
				name, value, _ := strings.Cut(rest, " ")
				stats = append(stats, stat{name, value})
			}
		}
		return stats, bytes.HasSuffix(reply, []byte(EndOfValues))
	}
	for len(reply) >= headerSize {
		h, body := header(reply), reply[headerSize:]
		if h.keyLength() == 0 || int64(h.keyLength()) > h.bodyLength() || h.bodyLength() > int64(len(body)) {
			return stats, h.bodyLength() == 0
		}
		stats = append(stats, stat{string(body[:h.keyLength()]), string(body[h.keyLength():h.bodyLength()])})
		reply = body[h.bodyLength():]
	}
	return nil, false
}

func (s *stat) add(value string) {
	if slices.Contains(unsummed, s.name[strings.LastIndexByte(s.name, ':')+1:]) {
		return
	}
	if a, err := strconv.ParseUint(s.value, 10, 64); err == nil {
		b, _ := strconv.ParseUint(value, 10, 64)
		s.value = strconv.FormatUint(a+b, 10)
	} else if a, err := strconv.ParseFloat(s.value, 64); err == nil {
		b, _ := strconv.ParseFloat(value, 64)
		s.value = strconv.FormatFloat(a+b, 'f', 6, 64)
	}
}
