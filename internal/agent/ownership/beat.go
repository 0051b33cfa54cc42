package ownership

import (
	"context"
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

// Heartbeats have a connection of their own, so that no large round costs an owner its lease. All that an owner and a
// backup decide goes with them: that it is in sync or dismissed, and the grant.

// resignAfter is how long an owner's memcached may be silent while a backup could serve.
const resignAfter = 3 * time.Second

// echo answers a heartbeat, which is the owner's Status.
type echo struct {
	Status       role.Status `json:"status"`
	Acknowledged bool        `json:"acknowledged,omitempty"`
}

// beater sends the heartbeats to one backup. news has it send the next at once.
type beater struct {
	state role.State
	news  chan struct{}
}

// keepBeating is part of an update.
func (p *Pod) keepBeating(status role.Status) {
	for _, f := range status.Followers {
		if p.beaters[f.Member] == nil && status.Phase.Owns() && f.MayBelieve() {
			p.beaters[f.Member] = &beater{state: f.State, news: make(chan struct{}, 1)}
			go p.beat(f, p.beaters[f.Member].news)
		}
	}
	for member, b := range p.beaters {
		state := status.StateOf(member)
		if state == b.state {
			continue
		}
		b.state = state
		if state == "" {
			close(b.news)
			delete(p.beaters, member)
		} else {
			b.news <- struct{}{} // once, as it is dismissed
		}
	}
}

// beat ends with one more heartbeat after the backup is no longer the pod's.
func (p *Pod) beat(to role.Follower, news <-chan struct{}) {
	var conn *peer.Conn
	for ticks, isLast := time.Tick(role.Heartbeat), false; p.life.Err() == nil; {
		if conn == nil {
			conn = p.callForBeats(to)
		}
		if conn != nil && (p.exchangeBeat(conn) != nil || isLast) {
			conn.Cut()
			conn = nil
		}
		if isLast {
			return
		}
		select {
		case <-ticks:
		case _, more := <-news:
			isLast = !more
		}
	}
}

func (p *Pod) callForBeats(to role.Follower) *peer.Conn {
	ctx, cancel := context.WithTimeout(p.life, role.Lease)
	defer cancel()
	conn, _, err := p.options.Directory.CallPod(ctx, to.Pod.String(), peer.Hello{Purpose: peer.ToBeat, From: p.status()})
	if err != nil {
		return nil
	}
	conn.Stall = role.Lease
	return conn
}

func (p *Pod) exchangeBeat(conn *peer.Conn) error {
	sent := time.Now()
	if err := peer.Send(conn, p.status()); err != nil {
		return err
	}
	answer, err := peer.Read[echo](conn, nil)
	if err != nil {
		return err
	}
	return p.update(func() {
		p.role.Hear(answer.Status, time.Now())
		if answer.Acknowledged {
			p.role.Acknowledged(answer.Status.Member, sent)
		}
	})
}

func (p *Pod) answerBeats(call *peer.Call, greeting peer.Answer) {
	greeting.Accepted = true
	if call.Reply(greeting) != nil {
		return
	}
	conn := call.Conn
	conn.Stall = p.options.Timing.Patience()
	for {
		owner, err := peer.Read[role.Status](conn, nil)
		var answer echo
		if err != nil || p.update(func() {
			answer.Acknowledged = p.role.Beat(owner, time.Now())
			answer.Status = p.role.Status()
		}) != nil || peer.Send(conn, answer) != nil {
			return
		}
	}
}

// keepTime runs for the pod's life.
func (p *Pod) keepTime() {
	for ticks := time.Tick(role.Heartbeat); p.life.Err() == nil; <-ticks {
		if status := p.status(); !status.Phase.Follows() && len(status.Followers) == 0 && !status.Rests {
			continue
		}
		_ = p.update(func() {
			now := time.Now()
			p.role.Tick(now)
			if p.options.Watchdog.Silence() >= resignAfter && p.role.HasReadyBackup(now) {
				slog.Warn("Resigning, since memcached does not answer")
				p.role.Resign(now)
			}
		})
	}
}

// Await returns once the pod no longer stands as the operator has last heard, or ctx ends.
func (p *Pod) Await(ctx context.Context, known contract.Membership) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.notice.Roster != nil && p.role.Membership(*p.notice.Roster).Equal(known) && p.await(ctx, &p.updated) == nil {
		continue
	}
}
