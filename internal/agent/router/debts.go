package router

import (
	"bytes"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/loop"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// debtBytes is what keeps track of one, besides its key and its request.
	debtBytes = 160
	// maxPaying bounds those that are on their way.
	maxPaying = 1024
)

// debts are the deletes that a core owes to shards that were down. Each stands for a change whose client does not wait
// for a reply, and would otherwise read the old value again when the shard is back. No request for its key goes before it.
type debts struct {
	core   *core
	byKey  map[string][]*debt
	bytes  int
	paying int
	task   loop.Task
}

type debt struct {
	request link.Request
	// notBefore is when to try again, or far off while it is on its way.
	notBefore time.Time
}

func (d *debt) bytes() int { return debtBytes + 2*len(d.request.Key) + len(d.request.Data) }

// makeAmends is for a job that a shard may not have carried out.
func (s *session) makeAmends(j *job) {
	if !j.quiet || j.kind != singleJob || s.ownOnly {
		return
	}
	invalidation := j.invalidation()
	j.amended = invalidation == nil || s.core.debts.add(link.Request{
		Flags: j.flags & (link.Binary | link.Change | link.Token), Key: bytes.Clone(j.key), Data: invalidation.Head,
	})
	// One with a condition would have been told that it has failed, and silence would say that it has not.
	j.mute = j.mute || invalidation != nil && !j.flags.Has(link.Token)
}

// add fails if there is no room.
func (ds *debts) add(request link.Request) bool {
	d, owed := &debt{request: request}, ds.byKey[string(request.Key)]
	if slices.ContainsFunc(owed, func(other *debt) bool { return bytes.Equal(other.request.Data, request.Data) }) {
		return true
	}
	if ds.bytes+d.bytes() > contract.OwedBytes/len(ds.core.router.cores) {
		return false
	}
	if ds.byKey == nil {
		ds.byKey = map[string][]*debt{}
	}
	ds.byKey[string(request.Key)], ds.bytes = append(owed, d), ds.bytes+d.bytes()
	ds.core.loop.By(&ds.task, ds.core.loop.Now.Add(redialLater))
	return true
}

// owes reports whether a key's requests must wait, and pays for that key first.
func (ds *debts) owes(key []byte) bool {
	if len(ds.byKey) == 0 {
		return false
	}
	ds.payFor(ds.byKey[string(key)])
	return len(ds.byKey[string(key)]) > 0
}

// payAll is the task. It runs until nothing is owed.
func (ds *debts) payAll() {
	for _, owed := range ds.byKey {
		if ds.paying >= maxPaying {
			break
		}
		ds.payFor(owed)
	}
	if len(ds.byKey) > 0 {
		ds.core.loop.By(&ds.task, ds.core.loop.Now.Add(redialLater))
	}
}

func (ds *debts) payFor(owed []*debt) {
	c := ds.core
	for _, d := range slices.Clone(owed) {
		if c.loop.Now.Before(d.notBefore) {
			continue
		}
		if l, _ := c.find(holdings.HashOf(d.request.Key)); l != nil && !l.terms.Silent {
			d.notBefore, ds.paying = c.loop.Now.Add(time.Hour), ds.paying+1
			l.run(d.request, func(status link.Status) { ds.hear(d, status) })
		}
	}
}

func (ds *debts) hear(d *debt, status link.Status) {
	c, key := ds.core, string(d.request.Key)
	if ds.paying--; status != link.Done && status != link.Empty {
		d.notBefore = c.loop.Now.Add(redialSoon)
		return
	}
	if ds.byKey[key] = slices.DeleteFunc(ds.byKey[key], func(other *debt) bool { return other == d }); len(ds.byKey[key]) == 0 {
		delete(ds.byKey, key)
	}
	if ds.bytes -= d.bytes(); ds.paying == 0 {
		c.loop.Soon(&ds.task)
	}
	c.spreadNews()
}
