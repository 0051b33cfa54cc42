package router

import (
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// maxKeyBytes is enough of a key that is too long for any shard to refuse it.
const maxKeyBytes = 251

var lineBreak = []byte("\r\n")

type jobKind uint8

const (
	// replyJob has its reply as its request.
	replyJob jobKind = iota
	// singleJob is for the shard of its key.
	singleJob
	// getJob has a command such as gets as its key, and as its request the keys that are yet to be answered.
	getJob
	// tourJob is for every shard.
	tourJob
)

// job is one of a client's requests.
type job struct {
	kind    jobKind
	command command
	// number counts the session's jobs from 1.
	number uint64
	flags  link.Flags
	// quiet means that the client waits for no reply. A write is a change that cannot be repeated.
	quiet, writes bool
	// mute means that it is not told of a failure either. amended means that it has failed, and no old value will stay.
	mute, amended bool

	// buffer is from the pool, and holds the request.
	request, key, buffer []byte
	// echo is a flag that the router adds to the reply.
	echo []byte

	calls []*call
	// batch is the keys of a get that its calls ask for.
	batch []batchKey
	tour  *tour

	// repeated means that a shard may have carried it out before. losses counts its repeats after a loss.
	repeated bool
	losses   int
	// refused means that it has been turned away or cut short, and dropped that its last reply found no room.
	refused, dropped bool
	// needs is the size of an item at which it was cut short. cuts counts the times that it was for another's sake.
	needs, cuts int
	// timesLate counts those at which a relay got it after its deadline.
	timesLate int
	arrivedAt time.Time
	// mayBeOld means that it has come slowly, or after a silence.
	mayBeOld bool
	// begun means that a part of the reply has been written, and salvaged that the request is an invalidation.
	begun, salvaged bool
}

// batchKey is where a key ends in what is left of a get, and the call that asks for it.
type batchKey struct {
	start, end int32
	call       *call
}

// addJob takes a request's head from the input, and has so much more skipped.
func (s *session) addJob(kind jobKind, request *protocol.Request, skip int) *job {
	j := reuse(&s.core.jobs)
	s.parsed++
	j.arrivedAt = s.now()
	j.kind, j.number, j.quiet, j.mute = kind, s.parsed, request.Quiet, request.Mute
	for flag, set := range [...]bool{
		s.parser.Binary(), request.Kind == protocol.Change || request.Kind == protocol.Flush,
		request.Kind == protocol.Flush, request.PlainSet, request.Token,
	} {
		if set {
			j.flags |= link.Binary << flag
		}
	}
	if j.writes = j.flags.Has(link.Change) && !request.Touch; j.writes {
		s.lastWrite = j.number
	} else if request.Touch {
		j.flags |= link.Touch
	}
	s.jobs, s.unread, s.skip = append(s.jobs, j), s.unread[request.Size:], skip
	return j
}

// popJob ends the first.
func (s *session) popJob() {
	j := s.jobs[0]
	s.core.latencies.observe(j.command, s.now().Sub(j.arrivedAt))
	s.dropCalls(j)
	s.kept -= cap(j.buffer)
	s.core.loop.Put(j.buffer)
	*j = job{key: j.key[:0], calls: j.calls, batch: j.batch}
	recycle(&s.core.jobs, j)

	s.jobs[0] = nil
	if len(s.jobs) == 1 {
		s.jobs = s.jobs[:0] // which keeps the place for the next
	} else {
		s.jobs = s.jobs[1:]
	}
	s.sent, s.delivered = max(s.sent-1, 0), s.delivered+1
}

// dropCalls is for a job with none in flight.
func (s *session) dropCalls(j *job) {
	for i, c := range j.calls {
		s.dropCall(c)
		j.calls[i] = nil
	}
	clear(j.batch)
	j.calls, j.batch = j.calls[:0], j.batch[:0]
}

func (s *session) dropCall(c *call) {
	s.core.loop.Put(s.takeReply(c))
	s.core.loop.Put(c.keys)
	*c = call{}
	recycle(&s.core.calls, c)
}

func (s *session) takeReply(c *call) (reply []byte) {
	reply, c.reply = c.reply, nil
	s.waiting -= len(reply)
	return reply
}

func (j *job) isFlying() bool {
	for _, c := range j.calls {
		if c.flying {
			return true
		}
	}
	return false
}

// invalidation is as in protocol.Parser, and nil for a job whose client waits for the reply.
func (j *job) invalidation() []byte {
	if !j.quiet {
		return nil
	}
	parser := protocol.NewParser(nil)
	parser.FromRouter(j.flags.Has(link.Binary))
	parser.Next(j.request, 0)
	return parser.Invalidation()
}

// salvage leaves of a job only the invalidation in it.
func (s *session) salvage(j *job) {
	invalidation := j.invalidation()
	j.salvaged = true
	if invalidation == nil {
		j.kind, j.request = replyJob, nil
	} else {
		j.request, j.flags = invalidation, j.flags&^(link.PlainSet|link.TooLarge)
	}
}
