package ownership

import (
	"context"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
)

// An owner with backups acts on nothing that they lack. The relay sees to that for clients' changes. For the holdings,
// the relay and all other pods go by the last that every backup has.

// markedHoldings wait for the backups.
type markedHoldings struct {
	state *holdings.State
	mark  uint64
}

// signal wakes all who wait for it. The Pod's lock guards it.
type signal struct{ fired chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	return s.fired
}

func (s *signal) fire() {
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
}

// confirm is update for a transition that needs no saving, and comes with every round.
func (p *Pod) confirm(transition func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.broken == nil {
		transition()
		p.publish()
	}
}

// publish tells the relay what it may serve and answer.
func (p *Pod) publish() {
	defer p.covered.fire()
	if !p.role.Phase().Owns() {
		p.published, p.unpublished = nil, nil
		p.tell(orders{via: p.role.Status().Via})
		return
	}
	cover := p.role.Cover()
	if cover != p.cover {
		p.cover = cover
		p.options.Relay.Cover(cover)
	}
	for len(p.unpublished) > 0 && cover.Releases(p.unpublished[0].mark) {
		p.published, p.unpublished = p.unpublished[0].state, p.unpublished[1:]
		p.wake()
	}
	p.tell(orders{owns: p.published != nil || p.holdings == nil, holdings: p.published})
}

// awaitBackups returns once they have the present holdings, and every change that the relay has admitted or noted.
func (p *Pod) awaitBackups(ctx context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	member, mark := p.role.Member(), p.options.Relay.Mark()
	for p.broken == nil && p.role.Member() == member && p.role.Phase().Owns() {
		if p.cover.Releases(mark) {
			return nil
		}
		if err := p.await(ctx, &p.covered); err != nil {
			return err
		}
	}
	return errNotOwner
}

// await needs the lock, and lets go of it meanwhile.
func (p *Pod) await(ctx context.Context, s *signal) error {
	fired := s.next()
	p.mutex.Unlock()
	defer p.mutex.Lock()
	select {
	case <-fired:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// keepPartners is part of an update. It starts and ends the work that goes with the pod's place among its shard's.
func (p *Pod) keepPartners(status role.Status) {
	for member, s := range p.streams {
		if state := status.StateOf(member); state == "" || state == role.Dismissed {
			s.end()
		}
	}
	p.keepBeating(status)
	p.keepFollowing(status)
}
