package rig

import (
	"slices"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/plan/failover"
)

// Members are the pods that the operator has last heard to be the owner, and a backup of it that is in sync. Either may
// be nil.
func (s *Shard) Members() (owner, backup *Pod) {
	pods := s.podsThat((*Pod).isHeard)
	for _, p := range pods {
		if p.Report().Owner {
			owner = p
		}
	}
	for _, p := range pods {
		if m := p.Report().Membership; owner != nil && m != nil && m.InSync && owner.hasBackup(p) {
			backup = p
		}
	}
	return owner, backup
}

func (p *Pod) hasBackup(other *Pod) bool {
	m := p.Report().Membership
	return m != nil && len(m.Silent) == 0 && slices.Contains(m.Backups, other.dir)
}

// Copies is how many an owner says that there are, and 0 for any other pod.
func (p *Pod) Copies() int { return int(p.metric("memcached_agent_copies")) }

// Isolate cuts the shard's pods off from each other, and this one from the operator too. Clients still reach it.
func (p *Pod) Isolate() (mend func()) {
	p.unheard.Store(true)
	p.shard.Cut()
	return func() {
		p.shard.Mend()
		p.unheard.Store(false)
	}
}

// Signal is for the agent.
func (p *Pod) Signal(signal syscall.Signal) { _ = p.Process().Signal(signal) }

func (p *Pod) isCounted() bool { return !p.dropped.Load() }

func (p *Pod) isHeard() bool {
	at := p.heardAt.Load()
	return p.isCounted() && at != nil && time.Since(*at) < 2*time.Second
}

// IsChanging holds until the shard has only the pods of its spec, and they serve.
func (s *Shard) IsChanging() bool {
	s.mutex.Lock()
	revision, copies := s.revision, s.spec.Copies
	s.mutex.Unlock()
	pods := s.Pods()
	if copies < 2 {
		return len(pods) != 1 || !pods[0].serving() || !pods[0].Report().Owner
	}
	_, backup := s.Members()
	return len(pods) != 2 || backup == nil ||
		slices.ContainsFunc(pods, func(p *Pod) bool { return !p.serving() || p.revision != revision })
}

// keepCopies is the part of two Deployments, of which the second follows the first.
func (s *Shard) keepCopies() {
	s.mutex.Lock()
	spec, revision, deleted := s.spec, s.revision, s.deleted
	s.mutex.Unlock()
	staying := func(second bool) []*Pod {
		return s.podsThat(func(p *Pod) bool { return p.second == second && !p.terminating.Load() })
	}
	firsts, seconds := s.podsThat(func(p *Pod) bool { return !p.second && p.isCounted() }), staying(true)
	hasArrived := len(firsts) == 1 && firsts[0].revision == revision && firsts[0].serving()
	switch {
	case deleted:
	case spec.Copies < 2:
		for _, p := range seconds {
			if hasArrived {
				p.Delete()
			}
		}
	case !slices.ContainsFunc(staying(false), func(p *Pod) bool { return p.revision == revision }):
		s.start(spec, revision)
	case len(seconds) == 0, hasArrived && seconds[len(seconds)-1].revision != revision:
		s.startIn(true, spec, revision)
	}
}

// failOver is the operator's part, and completes its notice.
func (s *Shard) failOver(pods []*Pod, notice *contract.Notice) {
	known := failover.Pods{}
	for _, p := range slices.DeleteFunc(slices.Clone(pods), func(p *Pod) bool { return !p.isCounted() }) {
		if known[p.dir] = nil; p.isHeard() {
			known[p.dir] = p.Report().Membership
		}
	}
	var drop []string
	s.failover, drop = failover.Decide(s.failover, known)
	notice.Roster = &contract.Roster{Failover: s.failover}
	for _, p := range pods {
		if slices.Contains(drop, p.dir) {
			p.drop()
		}
		if p.isCounted() {
			notice.Roster.Pods = append(notice.Roster.Pods, p.dir)
		} else {
			notice.Fenced = append(notice.Fenced, contract.FencedPod{UID: p.dir})
		}
	}
}

// drop deletes the pod with a short grace period, which a kubelet that is cut off hears of only later.
func (p *Pod) drop() {
	p.dropped.Store(true)
	p.terminating.Store(true)
	p.shard.running.Go(func() {
		for p.unheard.Load() && p.shard.ctx.Err() == nil {
			time.Sleep(tick)
		}
		p.Signal(syscall.SIGTERM)
		time.Sleep(2 * time.Second)
		p.KillAgent()
	})
}
