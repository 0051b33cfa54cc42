package relay

import (
	"bytes"

	"github.com/example/memcached-operator/internal/agent/insight"
	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// unsampledReads are counted by a core before the curve hears of them, unless a sampled key takes them along.
const unsampledReads = 256

// sampled is what the curve is to hear of a call.
type sampled struct {
	uses []insight.Use
	// keys are those of a get's uses that no hit has yet reached, from the one at next on. Each ends with a space.
	keys, buffer []byte
	next         int
}

// emptied keeps small buffers for the next call.
func (s *sampled) emptied() sampled {
	const most = 16
	if cap(s.uses) > most {
		return sampled{}
	}
	return sampled{uses: s.uses[:0], buffer: s.buffer[:0]}
}

// sample gives a call a use for each of its keys that the curve samples.
func (c *Core) sample(fresh *call, r *link.Request) {
	s, isBinary := &fresh.sampled, r.Flags.Has(link.Binary)
	for key := range keysOf(r) {
		hash, is := c.relay.options.Curve.Samples(key)
		if !is {
			continue
		}
		s.uses = append(s.uses, insight.Use{
			Effect: c.parser[0].EffectOf(isBinary, r.Data), Hash: hash, KeyBytes: len(key),
			IsRead: fresh.isRead || r.Flags.Has(link.Touch),
		})
		s.buffer = append(append(s.buffer, key...), ' ')
	}
	s.keys = s.buffer
}

// noteHit takes the head of a reply that has found its item. A get's come in the order of its keys.
func (s *sampled) noteHit(head protocol.Head, line []byte) {
	for i, keys := s.next, s.keys; i < len(s.uses); i++ {
		use := &s.uses[i]
		key, rest := keys[:use.KeyBytes+1], keys[use.KeyBytes+1:]
		keys = rest
		if head.Kind != protocol.ValueHead || bytes.HasPrefix(line[len("VALUE "):], key) {
			use.Found, use.FoundBytes, s.next, s.keys = true, int32(head.Value), i+1, rest
			return
		}
	}
}

// observe is for a call that memcached has answered. One that is not Done is asked for again, and counts then.
func (c *Core) observe(done *call, reply []byte) {
	uses, curve := done.uses, c.relay.options.Curve
	if done.isRead || done.flags.Has(link.Touch) {
		if protocol.IsPlaceholder(reply) {
			done.hits = 0
			if len(uses) > 0 {
				uses[0].Found, uses[0].Effect = false, protocol.Effect{}
			}
		}
		c.reads.Keys, c.reads.Hits = c.reads.Keys+done.keys, c.reads.Hits+done.hits
	}
	if len(uses) > 0 && protocol.IsRefusal(done.flags.Has(link.Binary), reply) {
		if done.flags.Has(link.PlainSet) { // which removes the old value
			uses[0].Effect = protocol.Effect{Action: protocol.Delete}
		} else {
			uses = nil
		}
	}
	if len(uses) > 0 || c.reads.Keys >= unsampledReads {
		curve.Observe(c.loop.Now, c.reads, uses)
		c.reads = insight.Reads{}
	}
}
