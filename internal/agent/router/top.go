package router

import (
	"bytes"
	"encoding/json"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// sample may add a job to the router's top, just before its replies are written.
func (s *session) sample(j *job) {
	top := s.core.router.options.Top
	if top == nil || j.kind == singleJob && len(j.key) == 0 {
		return
	}
	s.core.picker.Pick(s.now(), max(len(j.batch), 1), func(index, weight int) {
		r := insight.Request{At: s.now(), Client: s.address, Weight: weight}
		if j.kind == singleJob {
			r.Key, r.Bytes = j.key, len(j.request)+len(j.calls[0].reply)
		} else {
			k := j.batch[index]
			r.Key = j.request[k.start:k.end]
			hit := sizeOfHit(k.call.reply, r.Key)
			r.Bytes = len(r.Key) + hit
			if hit == 0 && k.call.isRefused() { // it is asked for again
				return
			}
		}
		top.Add(r)
	})
}

// sizeOfHit is zero for a miss.
func sizeOfHit(replies, key []byte) int {
	for found, size := protocol.NextHit(replies); found != nil; found, size = protocol.NextHit(replies) {
		if bytes.Equal(found, key) {
			return size
		}
		replies = replies[size:]
	}
	return 0
}

// answerTop is for the first job. The reply is large, so a client gets one at a time.
func (s *session) answerTop(j *job) {
	if s.isBehind() {
		return
	}
	var rows []string
	if top := s.core.router.options.Top; top != nil {
		for _, row := range top.Rows(s.now()) {
			text, _ := json.Marshal(row) // its numbers are finite
			rows = append(rows, string(text))
		}
	}
	j.kind, j.request = replyJob, protocol.NumberedStats(j.flags.Has(link.Binary), j.request, rows)
}
