package handover

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
)

// purpose is what a connection is for.
type purpose string

const (
	toAsk     purpose = "ask"     // the reply is all
	toTake    purpose = "take"    // the owner goes on with orders, which the successor confirms
	toForward purpose = "forward" // clients' commands follow, unframed
)

// request opens every connection.
type request struct {
	Purpose purpose     `json:"purpose"`
	From    role.Status `json:"from"`
	// UID is the caller's pod's. The first release's agent does not say.
	UID string `json:"uid,omitempty"`
	// Unix is the clock of the successor's memcached.
	Unix int64 `json:"unix,omitempty"`
	// Memory is its limit for items, in bytes. An older agent does not say.
	Memory int64 `json:"memory,omitempty"`
	// Empty asks for the shard without its contents, and says why. Only the first release's agent does.
	Empty *steps.Failure `json:"empty,omitempty"`

	// fenced is the pod that is called, if it is to stand down.
	fenced netip.Addr
}

// reply answers a request.
type reply struct {
	Accepted bool        `json:"accepted"`
	Status   role.Status `json:"status"`
	UID      string      `json:"uid,omitempty"`
}

// call opens a connection to another agent. The context is for that alone.
func (p *Pod) call(ctx context.Context, host string, r request) (*peer.Conn, reply, error) {
	r.From, r.UID = p.status(), p.options.UID
	if r.fenced.IsValid() {
		r.From.Overruled = append(r.From.Overruled, r.fenced)
	}
	address := net.JoinHostPort(host, strconv.Itoa(int(p.options.Port)))
	return peer.Call[reply](ctx, &net.Dialer{Resolver: p.options.Resolver}, address, p.options.Identity, r)
}

func (p *Pod) ask(ctx context.Context, host string) (reply, error) {
	conn, answer, err := p.call(ctx, host, request{Purpose: toAsk})
	if err == nil {
		conn.Cut()
	}
	return answer, err
}

// serve answers other agents until ctx ends. Forwarded connections are the relay's to end.
func (p *Pod) serve(ctx context.Context, peers net.Listener) {
	peer.Serve(ctx, peers, p.options.Identity, func(conn *peer.Conn, r request) {
		if r.From.Pod.IsValid() {
			p.answer(ctx, conn, r)
		}
	})
}

func (p *Pod) answer(ctx context.Context, conn *peer.Conn, r request) {
	answer := reply{UID: p.options.UID}
	if r.Purpose != toForward && p.isFenced(r.UID, r.From.Pod) {
		answer.Status = p.status() // it learns who the owner is, and gets neither a yield nor the shard
		_ = peer.Send(conn, answer)
		return
	}
	err := p.update(func(m *role.Machine) {
		switch answer.Status = m.Status(); r.Purpose {
		case toAsk:
			owned := answer.Status.Phase.Owns()
			answer.Accepted, answer.Status = true, m.Answer(r.From, time.Now())
			if owned && !answer.Status.Phase.Owns() {
				slog.Warn("Overruled: another pod claimed the shard while this one was cut off", "owner", r.From.Pod)
			}
		case toTake:
			answer.Accepted = m.Give()
		case toForward:
			// Only an owner is dialled, or one about to be, so that no two pods forward to each other.
			phase := answer.Status.Phase
			answer.Accepted = phase.Owns() || phase == role.Receiving && r.From.Phase == role.Giving
		}
	})
	if err != nil {
		return
	}
	_ = peer.Send(conn, answer) // what follows fails too, and cleans up
	switch {
	case answer.Accepted && r.Purpose == toTake:
		p.give(ctx, conn, r)
	case answer.Accepted && r.Purpose == toForward:
		p.relay.ServeForwarded(conn.Stream())
	}
}
