package ownership

import (
	"context"
	"sync"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
)

// term is one stay in the phase Owner. Keys pass to and from other shards, and leftovers are swept, only within one. So
// a handover, or a wipe, has the pod's memcached to itself once the last term's jobs have ended.
type term struct {
	ctx  context.Context
	end  context.CancelFunc
	jobs sync.WaitGroup
}

func newTerm(ctx context.Context) *term {
	t := &term{}
	t.ctx, t.end = context.WithCancel(ctx)
	return t
}

func endedTerm() *term {
	t := newTerm(context.Background())
	t.end()
	return t
}

// keepTerm is part of an update.
func (p *Pod) keepTerm(phase role.Phase) {
	if phase != role.Owner {
		p.term.end()
	} else if p.term.ctx.Err() != nil {
		p.term = newTerm(p.life)
	}
}

// admit needs the Pod's lock. Unless the term is over, it returns a job's context, and done must follow.
func (t *term) admit() (ctx context.Context, done func(), ok bool) {
	if t.ctx.Err() != nil {
		return nil, nil, false
	}
	t.jobs.Add(1)
	ctx, cancel := context.WithCancel(t.ctx)
	return ctx, func() { cancel(); t.jobs.Done() }, true
}

// awaitJobs is for a pod whose term is over.
func (p *Pod) awaitJobs() {
	p.mutex.Lock()
	last := p.term
	p.mutex.Unlock()
	last.jobs.Wait()
}
