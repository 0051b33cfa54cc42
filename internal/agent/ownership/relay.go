package ownership

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/agent/link"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
)

// Relay is the data path, as a Pod steers it. It begins by serving nothing. Own, Disown, Suspend, Cover, TakeOver and
// Mark are called under the Pod's lock, so they must neither wait nor call the Pod. Own and Disown may come during a
// hold, and do not end it.
type Relay interface {
	// Own serves these keys from the pod's memcached, or any key if it is given nil. It is called again whenever the
	// keys change, or the newest layout does, and before a move's grant is sent.
	Own(*holdings.State)
	// Disown serves nothing from now on. via is the pod that does, if one is known, and it is called again whenever
	// that changes. At a surrender it comes before the grant is sent, so via may not be the owner just yet.
	Disown(via netip.Addr)

	// Suspend has every request fail, or with false ends that.
	Suspend(bool)
	// Hold makes changes wait, until Resume.
	Hold()
	Resume()
	// Settle returns when every command that was admitted before has finished.
	Settle(context.Context) error
	// Follow begins a reader of the keys that change, or of those that only picks, unless that is nil. It settles first.
	Follow(ctx context.Context, pace relay.Pace, only func(key []byte) bool) (steps.ChangeLog, error)
	// Back is Follow for a backup.
	Back(ctx context.Context, pace relay.Pace) (ChangeFeed, error)
	// These four are as in package relay.
	Cover(role.Cover)
	TakeOver(cas uint64, now time.Time)
	Mark() uint64
	Note(ctx context.Context, keys []string, bytes int) error
	// IdleTimes returns a transfer.IdleTimes as of this moment.
	IdleTimes() func(key []byte) (seconds int64, known, inUse bool)

	// Route replies to a router that has called the owner, and takes its link over. The answer is not yet Accepted.
	Route(call *peer.Call, answer peer.Answer)
	// Forward takes over a connection that was accepted for peer.ToForward. It may come before Own.
	Forward(net.Conn)
}

// ChangeFeed is a ChangeLog that says when Take is due.
type ChangeFeed interface {
	steps.ChangeLog
	Due() <-chan struct{}
}

// orders are what a Relay is told.
type orders struct {
	owns     bool
	holdings *holdings.State
	via      netip.Addr
}

// tell passes on what has changed.
func (p *Pod) tell(next orders) {
	last, held := p.told, next.holdings
	p.told = next
	switch {
	case !next.owns && (last.owns || next.via != last.via):
		p.options.Relay.Disown(next.via)
	case next.owns && (!last.owns || held != last.holdings && !routesAlike(held, last.holdings)):
		p.options.Relay.Own(held)
		if held != nil {
			slog.Info("Holdings", "layout", held.Layout, "surrendered", held.Surrendered, "granted", held.Granted,
				"void", held.Void)
		}
	}
}

// routesAlike reports whether two states are the same to a router.
func routesAlike(a, b *holdings.State) bool {
	return a.Latest == b.Latest && link.SameKeys(a, b)
}
