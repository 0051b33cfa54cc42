package ownership

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

// replica is what a backup has besides the items. Only the present following changes it, and leaves it to the next.
type replica struct {
	// instance is the memcached that has the items.
	instance transfer.Instance
	backlog  *transfer.Backlog
	holdings *holdings.State
	// flushAt is when a delayed flush_all is due. Only an owner carries that out, or later writes could be lost to it.
	flushAt time.Time
	outcome contract.Outcome
	// flushes and nextCAS are the pod's count of flushes, and memcached's CAS counter, as it took over.
	flushes int
	nextCAS uint64
}

// following is one piece of a follower's work: a stream, or taking over. Each begins when the last has ended.
type following struct {
	purpose purpose
	end     context.CancelFunc
	ended   chan struct{}
}

// purpose is what a following is for. A change of any part ends that following, and begins another.
type purpose struct {
	own, owner contract.Member
	succeeds   bool
}

// keepFollowing is part of an update.
func (p *Pod) keepFollowing(status role.Status) {
	last := p.following
	next := purpose{own: status.Member, owner: p.role.Leader(), succeeds: status.Phase == role.Succeeding}
	if !status.Phase.Follows() {
		last.end()
		return
	}
	if next == last.purpose {
		return
	}
	last.end()
	ctx, end := context.WithCancel(p.life)
	p.following = following{purpose: next, end: end, ended: make(chan struct{})}
	go func(ended chan<- struct{}) {
		defer close(ended)
		<-last.ended
		if next.succeeds {
			p.succeed(ctx)
		} else {
			p.follow(ctx, status)
		}
	}(p.following.ended)
}

// awaitFollowing is for a pod that follows no longer.
func (p *Pod) awaitFollowing() {
	p.mutex.Lock()
	ended := p.following.ended
	p.mutex.Unlock()
	<-ended
}

// follow takes one stream. A backup is then left to its owner, and only watches its memcached.
func (p *Pod) follow(ctx context.Context, own role.Status) {
	err := p.receiveRounds(ctx, own)
	// A new owner may not have its grant yet.
	for own.Phase == role.Backup && errors.Is(err, errTurnedAway) && rest(ctx, moment) {
		err = p.receiveRounds(ctx, own)
	}
	if ctx.Err() != nil {
		return
	}
	failed := !errors.Is(err, errTurnedAway)
	_ = p.update(func() {
		if failed {
			f := steps.Explain(err, contract.Interrupted)
			slog.Warn("The owner's stream has ended", "owner", own.Via, "reason", f.Reason, "detail", f.Detail)
			p.trouble.set(f, false)
		}
		if p.role.Member() == own.Member {
			p.role.StreamEnded(failed, time.Now())
		}
	})
	for goesOn := true; goesOn; goesOn = rest(ctx, role.Heartbeat) {
		if intact, _, err := p.inspectReplica(ctx); err == nil && !intact {
			_ = p.update(func() {
				if ctx.Err() == nil {
					p.role.Resign(time.Now())
				}
			})
		}
	}
}

func (p *Pod) inspectReplica(ctx context.Context) (intact bool, items int64, err error) {
	instance, items, err := p.options.Memcached.Inspect(ctx)
	if memcache.HasEnded(err) {
		return false, 0, nil
	}
	return instance == p.replica.instance, items, err
}

func (p *Pod) receiveRounds(ctx context.Context, own role.Status) error {
	sink, err := p.openReplica(ctx, own.Phase == role.Seeding)
	if err != nil {
		return err
	}
	defer p.closeSink(sink)
	conn, err := p.askForContents(ctx, own.Via, peer.Hello{Purpose: peer.ToFollow, From: own}, sink)
	if err != nil {
		return err
	}
	defer conn.Cut()
	slog.Info("Following the owner", "owner", own.Via, "phase", own.Phase)

	work, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, conn.Cut)
	work.Go(func() error { return p.applyRounds(ctx, conn, sink, work) })
	return work.Wait()
}

func (p *Pod) openReplica(ctx context.Context, isNew bool) (*transfer.Sink, error) {
	if err := p.settle(ctx); err != nil {
		return nil, err
	}
	sink, err := p.options.Memcached.Fill(ctx)
	if err != nil {
		return nil, err
	}
	if isNew {
		p.mutex.Lock()
		p.replica = replica{instance: sink.Instance(), backlog: &transfer.Backlog{}}
		p.mutex.Unlock()
		err = errors.Join(sink.Check(), p.options.Flusher.Cancel())
	} else if sink.Instance() != p.replica.instance {
		err = errOtherMemcached
	}
	if err == nil {
		err = p.replica.backlog.Resume(sink)
	}
	if err != nil {
		p.closeSink(sink)
		return nil, err
	}
	return sink, nil
}

// applyRounds returns only with an error. Chores run beside it.
func (p *Pod) applyRounds(ctx context.Context, conn *peer.Conn, sink *transfer.Sink, work *errgroup.Group) error {
	var done atomic.Int64
	chores, backlog := make(chan chore, maxChores), p.replica.backlog
	defer backlog.CatchUp()
	work.Go(func() error { return p.doChores(ctx, chores, &done) })
	for conn.Stall = 2 * p.options.Timing.Stall(); ; {
		if p.replica.outcome.Result != "" { // the first copy is over
			sink.StopPacing()
		}
		r, err := peer.Read[round](conn, backlog)
		if err == nil {
			err = backlog.EndRound(r.Flush || len(r.Chores) > 0) // which must follow the commands
		}
		if err == nil && r.Flush {
			err = p.options.Flusher.Flush(0)
		}
		if err != nil {
			return err
		}
		p.replica.take(r)
		if r.Flush {
			continue
		}
		for _, c := range r.Chores {
			select {
			case chores <- c:
			case <-ctx.Done():
			}
		}
		if err := peer.Send(conn, receipt{Refused: sink.Refused(), Chores: int(done.Load())}); err != nil {
			return err
		}
	}
}

func (r *replica) take(next round) {
	r.flushAt = (time.Time{})
	if next.FlushIn > 0 {
		r.flushAt = time.Now().Add(next.FlushIn)
	}
	if next.Holdings != nil {
		r.holdings = next.Holdings
	}
	if next.Outcome.Result != "" {
		r.outcome = next.Outcome
	}
}

// succeed takes the shard over, once no other pod can be serving it.
func (p *Pod) succeed(ctx context.Context) {
	intact, items, err := p.prepareReplica(ctx)
	for err != nil && rest(ctx, tick) {
		slog.Warn("Cannot take over yet", "error", err)
		intact, items, err = p.prepareReplica(ctx)
	}
	for ; ctx.Err() == nil; rest(ctx, moment) {
		_ = p.update(func() {
			now, from := time.Now(), p.role.Status().Via
			if !intact && ctx.Err() == nil {
				p.role.Resign(now)
			}
			if planned, ok := p.role.Succeed(now); ok {
				grant := steps.Order{Outcome: p.replica.arrival(planned, intact, items), Holdings: p.replica.holdings}
				p.tookOver(grant, from, p.replica.nextCAS)
			}
		})
	}
}

func (p *Pod) prepareReplica(ctx context.Context) (intact bool, items int64, err error) {
	if sink, err := p.openReplica(ctx, false); err == nil { // which has memcached catch up
		p.closeSink(sink)
	} else if !errors.Is(err, errOtherMemcached) && !memcache.HasEnded(err) {
		return false, 0, err
	}
	p.replica.flushes = p.options.Flusher.Standing().Count
	if at := p.replica.flushAt; !at.IsZero() {
		if err := p.options.Flusher.Flush(max(time.Until(at), 0)); err != nil {
			return false, 0, err
		}
	}
	if p.replica.nextCAS, err = p.options.Memcached.NextCAS(ctx); err != nil && !memcache.HasEnded(err) {
		return false, 0, err
	}
	return p.inspectReplica(ctx)
}

func (r *replica) arrival(planned, intact bool, items int64) contract.Outcome {
	switch outcome := r.outcome; {
	case !intact:
		return steps.Fail(contract.Crashed, "the backup's memcached had ended too").Outcome()
	case planned:
		outcome.Items = items
		return outcome
	}
	return contract.Outcome{Result: contract.Moved, Reason: contract.FailedOver, Items: items}
}
