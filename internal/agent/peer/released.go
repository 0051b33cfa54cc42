package peer

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
)

// The agents of v0.1.0 and v0.2.0 hold users' data, and this file is how today's talks to them. They have the same
// frames and key pairs, and their messages are subsets of Hello and Answer. But they give no Name.
const (
	releasedWithinShard = "memcached-handover/1" // at contract.PeerPort
	releasedToShard     = "memcached-router/1"   // at contract.LinkPort, in v0.2.0
)

var releasedVersions = []string{releasedWithinShard, releasedToShard}

// ToForward is how a released agent that has handed its shard over passes its clients on. Their commands follow,
// unframed.
const ToForward Purpose = "forward"

// Released reports whether the other side is a released agent or router.
func (c *Conn) Released() bool { return isReleased(c.ConnectionState()) }

// isReleased is false for two later agents that have only these versions in common.
func isReleased(state tls.ConnectionState) bool {
	_, named := nameIn(state)
	return !named && slices.Contains(releasedVersions, state.NegotiatedProtocol)
}

// linkAnswer is an Answer in releasedToShard, which has no Status. A State shows that the pod is the owner.
type linkAnswer struct {
	Answer
	Pod netip.Addr `json:"pod"`
	Via netip.Addr `json:"via,omitzero"`
}

func sendAnswer(c *Conn, answer Answer) error {
	if c.ConnectionState().NegotiatedProtocol != releasedToShard {
		return Send(c, answer)
	}
	return Send(c, linkAnswer{Answer: answer, Pod: answer.Status.Pod, Via: answer.Status.Via})
}

func receiveAnswer(c *Conn) (Answer, error) {
	if c.ConnectionState().NegotiatedProtocol != releasedToShard {
		return Read[Answer](c, nil)
	}
	got, err := Read[linkAnswer](c, nil)
	got.Status = (role.Status{Pod: got.Pod, Via: got.Via, Phase: role.Standby})
	if got.State != nil {
		got.Status.Phase = role.Owner
	}
	return got.Answer, err
}

// admitsReleased stands in for the check of a Name. A released pod that was restored into another namespace has this
// cache's key, and looks for its peers in this namespace.
func (d *Directory) admitsReleased(ctx context.Context, call *Call, pod Handler) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	switch from := call.From.Pod; {
	case call.Purpose == ToTake:
		// A shard never goes back to an older agent.
		_ = call.Reply(Answer{})
		return false
	case from.IsValid():
		if pod.Knows(call.UID, from) {
			return true
		}
		listed, _ := d.Resolve(ctx, d.Hosts().Listed)
		return slices.Contains(listed, from)
	case call.Purpose == ToGive:
		conn, giver, err := d.CallOwner(ctx, call.Giver, Hello{Purpose: ToAsk})
		if err != nil {
			slog.Warn("Cannot tell whether a giver is of this cache", "giver", call.Giver, "error", err)
			return false
		}
		conn.Cut()
		return giver.UID == call.UID
	}
	// Nothing lists a router before it has reached a shard, and one that routes or asks says nothing of itself.
	return call.Purpose == ToRoute || call.Purpose == ToAsk
}
