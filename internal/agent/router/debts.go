package router

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

const (
	// debtBytes is the memory that keeps track of a debt, besides its key and its request.
	debtBytes = 160
	// maxPaying bounds the payments that are on their way.
	maxPaying = 1024
)

// debts are the deletes that a router owes to shards that were down. Each stands for a change whose client does not
// wait for a reply, and would otherwise read the old value again when the shard is back. No request for its key goes
// before it, on any core. Any core may pay.
type debts struct {
	// keys counts those of byKey, for a look without the lock.
	keys atomic.Int64

	mutex  sync.Mutex
	byKey  map[string][]*debt
	bytes  int
	paying int
}

type debt struct {
	request link.Request
	// since is when the last change that it stands for came from its client.
	since time.Time
	// notBefore is when to try again, or far off while it is on its way.
	notBefore time.Time
	// waiting are the cores with a request that it holds back.
	waiting []*core
}

func (d *debt) bytes() int { return debtBytes + 2*len(d.request.Key) + len(d.request.Data) }

// payment is a debt that one core has taken on. With spares, that is from before a backup took over.
type payment struct {
	*debt
	link   *shardLink
	spares bool
}

// makeAmends is for a job that a shard may not have carried out.
func (s *session) makeAmends(j *job) {
	if !j.quiet || j.kind != singleJob || s.ownOnly {
		return
	}
	invalidation := j.invalidation()
	if j.amended = invalidation == nil; j.amended {
		return
	}
	j.amended = s.core.router.debts.add(link.Request{
		Flags: j.flags & (link.Binary | link.Change | link.Token), Key: bytes.Clone(j.key), Data: invalidation,
	}, j.arrivedAt)
	s.core.loop.By(&s.core.paying, s.now().Add(redialLater))
	// One with a condition would have been told that it has failed, and silence would say that it has not.
	j.mute = j.mute || !j.flags.Has(link.Token)
}

// add fails if there is no room.
func (ds *debts) add(request link.Request, since time.Time) bool {
	ds.mutex.Lock()
	defer ds.mutex.Unlock()
	d, owed := &debt{request: request, since: since}, ds.byKey[string(request.Key)]
	for _, other := range owed {
		if bytes.Equal(other.request.Data, request.Data) {
			if since.After(other.since) {
				other.since = since
			}
			return true
		}
	}
	if ds.bytes+d.bytes() > contract.OwedBytes {
		return false
	}
	if ds.byKey == nil {
		ds.byKey = map[string][]*debt{}
	}
	ds.byKey[string(request.Key)], ds.bytes = append(owed, d), ds.bytes+d.bytes()
	ds.keys.Store(int64(len(ds.byKey)))
	return true
}

// owes reports whether a key's requests must wait, and pays for that key first.
func (c *core) owes(key []byte) bool {
	ds := &c.router.debts
	if ds.keys.Load() == 0 {
		return false
	}
	ds.mutex.Lock()
	owed := ds.byKey[string(key)]
	for _, d := range owed {
		if !slices.Contains(d.waiting, c) {
			d.waiting = append(d.waiting, c)
		}
	}
	payments := c.takeOn(nil, owed)
	ds.mutex.Unlock()
	c.pay(payments)
	return len(owed) > 0
}

// payAll is a task, which runs until nothing is owed.
func (c *core) payAll() {
	ds := &c.router.debts
	if ds.keys.Load() == 0 {
		return
	}
	var payments []payment
	ds.mutex.Lock()
	for _, owed := range ds.byKey {
		payments = c.takeOn(payments, owed)
		if ds.paying >= maxPaying {
			break
		}
	}
	ds.mutex.Unlock()
	c.loop.By(&c.paying, c.loop.Now.Add(redialLater))
	c.pay(payments)
}

// takeOn needs the lock, and adds those debts that the core can pay now.
func (c *core) takeOn(payments []payment, owed []*debt) []payment {
	for _, d := range owed {
		if c.loop.Now.Before(d.notBefore) {
			continue
		}
		if l, _ := c.find(holdings.HashOf(d.request.Key)); l != nil && !l.terms.Silent {
			d.notBefore = c.loop.Now.Add(time.Hour)
			c.router.debts.paying++
			payments = append(payments, payment{d, l, l.terms.Takeover.Token > 0 && d.since.Before(l.tookOverAt)})
		}
	}
	return payments
}

func (c *core) pay(payments []payment) {
	for _, p := range payments {
		done := func(reply link.Reply) { c.endPayment(p, reply.Status) }
		if key, ok := memcache.Spell(p.request.Key); ok && p.spares && !p.request.Flags.Has(link.Token) {
			p.deleteInherited(key, done)
		} else {
			p.link.run(p.request, done)
		}
	}
}

// deleteInherited leaves an item that has been stored since the failover. The change may have been carried out before
// that, and a second delete could free another client's lock.
func (p payment) deleteInherited(key memcache.Key, done func(link.Reply)) {
	takeover, terms := p.link.terms.Takeover, p.link.terms.Number
	p.link.run(link.Request{Key: p.request.Key, Data: key.AppendCommand(nil, "mg ", " c u\r\n")}, func(reply link.Reply) {
		var token uint64
		if _, err := fmt.Sscanf(string(reply.Data), "HD c%d", &token); err != nil || token > takeover.Token {
			done(reply)
			return
		}
		p.link.shard.core.loop.Post(func() { // a relay of this pod is still in the midst of its reply
			if p.link.retired || p.link.terms.Number != terms {
				done(link.Reply{Status: link.Again})
				return
			}
			command := key.AppendCommand(nil, "md ", fmt.Sprintf(" C%d q\r\n", token))
			p.link.run(link.Request{Flags: link.Change | link.Token, Key: p.request.Key, Data: command}, done)
		})
	})
}

// endPayment forgets a debt that has been paid, and has any other tried again.
func (c *core) endPayment(p payment, status link.Status) {
	d, ds, key := p.debt, &c.router.debts, string(p.request.Key)
	ds.mutex.Lock()
	defer ds.mutex.Unlock()
	isRenewed := p.spares && !d.since.Before(p.link.tookOverAt)
	ds.paying--
	if isRenewed || status != link.Done && status != link.Empty {
		d.notBefore = c.loop.Now.Add(redialSoon)
		c.loop.By(&c.paying, c.loop.Now.Add(redialLater))
		return
	}
	ds.byKey[key] = slices.DeleteFunc(ds.byKey[key], func(other *debt) bool { return other == d })
	if len(ds.byKey[key]) == 0 {
		delete(ds.byKey, key)
	}
	ds.keys.Store(int64(len(ds.byKey)))
	ds.bytes -= d.bytes()
	if ds.paying == 0 {
		c.loop.Soon(&c.paying)
	}
	for _, waiting := range d.waiting {
		waiting.loop.Post(waiting.spreadNews)
	}
}
