package ownership

import (
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
)

// Answer is as in peer.Handler.
func (p *Pod) Answer(call *peer.Call) {
	// A fenced pod learns who the owner is, and may send its clients there. It gets no yield, and passes no contents.
	fenced := call.Purpose != peer.ToRoute && call.Purpose != peer.ToForward && p.isFenced(call.UID, call.From.Pod)
	var answer peer.Answer
	err := p.update(func() {
		p.learn(call.Layout)
		answer = p.describe()
		if !fenced {
			p.consider(call.Hello, &answer)
		}
	})
	if answer.State != nil {
		answer.State = p.publishedHoldings() // which may have followed the caller's layout
	}
	switch {
	case err != nil:
	case call.Purpose == peer.ToRoute && answer.Status.Phase.Owns():
		p.options.Relay.Route(call, answer)
	case call.Purpose == peer.ToGive && answer.State != nil && !fenced:
		p.takeKeys(call, answer)
	case call.Purpose == peer.ToTake && answer.Accepted:
		_ = call.Reply(answer) // what follows fails too, and cleans up
		p.giveShard(call)
	case call.Purpose == peer.ToFollow && answer.Status.Phase == role.Owner && !fenced:
		p.lead(call, answer)
	case call.Purpose == peer.ToBeat:
		p.answerBeats(call, answer)
	default:
		if call.Reply(answer) == nil && call.Purpose == peer.ToForward && answer.Accepted {
			p.options.Relay.Forward(call.Conn.Stream())
		}
	}
}

func (p *Pod) publishedHoldings() *holdings.State {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.published
}

// describe needs the lock.
func (p *Pod) describe() peer.Answer {
	return peer.Answer{UID: p.options.Directory.UID(), Status: p.role.Status(), State: p.published}
}

// consider is part of an update. It decides on the calls of the shard's other pods.
func (p *Pod) consider(hello peer.Hello, answer *peer.Answer) {
	switch phase := answer.Status.Phase; {
	case !hello.From.Pod.IsValid():
	case hello.Purpose == peer.ToAsk:
		answer.Accepted, answer.Status = true, p.role.Answer(hello.From, time.Now())
		if phase.Owns() && !answer.Status.Phase.Owns() {
			answer.State = nil
			slog.Warn("Overruled: another pod claimed the shard while this one was cut off", "owner", hello.From.Pod)
		}
	case hello.Purpose == peer.ToFollow:
		p.role.Hear(hello.From, time.Now())
	case hello.Purpose == peer.ToTake:
		answer.Accepted = p.role.Give()
	case hello.Purpose == peer.ToForward:
		// Only an owner is dialled, or one about to be, so that no two pods forward to each other.
		answer.Accepted = phase.Owns() || phase == role.Receiving && hello.From.Phase == role.Giving
	}
}

// Knows is as in peer.Handler.
func (p *Pod) Knows(uid string, ip netip.Addr) bool {
	if p.isFenced(uid, ip) {
		return true
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	own := p.role.Status()
	return ip == own.Via || ip == p.record.Predecessor ||
		slices.Contains(slices.Concat(p.notice.Pods, own.Heirs, own.Overruled), ip)
}
