package ownership

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
)

// grantPatience is how long a handover waits for the grant of a copy that it ends.
const grantPatience = 2 * time.Second

// takeKeys lets a giver copy its keys in, among those that the shard serves.
func (p *Pod) takeKeys(call *peer.Call, answer peer.Answer) {
	p.mutex.Lock()
	ctx, done, ok := p.term.admit()
	p.mutex.Unlock()
	if !ok {
		_ = call.Reply(answer)
		return
	}
	defer done()
	// Once the term is over nothing more is confirmed, but the giver may be surrendering on the last confirmation. Its
	// grant must still arrive, or a planned handover would empty those keys.
	defer call.Conn.Cut()
	context.AfterFunc(ctx, func() { time.AfterFunc(min(grantPatience, p.options.Timing.Stall()/2), call.Conn.Cut) })

	// openIn is the machine that has the intake, until that is closed.
	var openIn *holdings.Machine
	closeIntake := func(how func(*holdings.Machine)) {
		if openIn != nil && openIn == p.holdings {
			how(openIn)
		}
		openIn = nil
	}
	err := p.updateHoldings(func(m *holdings.Machine) {
		if m.Intakes() < peersAtOnce && m.OpenIntake(call.Layout.Epoch, call.Giver) {
			openIn = m
		}
	})
	if err != nil || openIn == nil {
		_ = call.Reply(answer)
		return
	}

	// unfinished is how the intake closes if no grant has closed it. That depends on whether keys may have come.
	retract := func(m *holdings.Machine) { m.RetractIntake(call.Giver) }
	unfinished := retract
	defer func() { _ = p.update(func() { closeIntake(unfinished) }) }()
	var server liveServer
	if err = p.awaitBackups(ctx); err == nil { // which must know that the keys to come may be leftovers
		server, err = p.openLiveServer(ctx, call.Layout)
	}
	if err != nil {
		_ = call.Reply(answer)
		return
	}
	unfinished = func(m *holdings.Machine) { m.CloseIntake(call.Giver, nil) }
	in := intake{pod: p, move: call.Layout, granted: func(grant steps.Order) {
		closeIntake(func(m *holdings.Machine) { m.CloseIntake(call.Giver, &grant.Outcome) })
	}}
	in.complete = func(copied holdings.CopyID) error {
		return cmp.Or(p.updateHoldings(func(m *holdings.Machine) {
			if m == openIn {
				m.Complete(call.Giver, copied)
			}
		}), p.awaitBackups(ctx))
	}
	answer.Accepted, answer.Unix = true, server.sink.Unix()
	if err = call.Reply(answer); err == nil {
		err = in.take(call.Conn, server)
	}
	p.closeSink(server.sink)
	if err != nil {
		slog.Warn("Could not take keys", "giver", call.Giver, "error", err)
		if server.merge != nil && p.deleteMerged(server.merge) {
			unfinished = retract
		}
	}
}

// liveServer is a memcached that has keys of its own.
type liveServer struct {
	transfer.Filling
	sink    *transfer.Sink
	flushes flushes
	// merge is set in a conversion, where those may be among the giver's.
	merge *transfer.Merge
}

func (p *Pod) openLiveServer(ctx context.Context, layout contract.Layout) (s liveServer, err error) {
	if layout.Converts {
		s.merge, err = p.options.Memcached.Merge(ctx)
		s.Filling, s.sink = s.merge, s.merge.Sink
	} else {
		s.sink, err = p.options.Memcached.Fill(ctx)
		s.Filling = s.sink
	}
	s.flushes = p.watchFlushes()
	if p.status().TakesFollowers() {
		s.Filling = &transfer.Noting{Filling: s.Filling, Note: func(keys []string, bytes int) error {
			return cmp.Or(p.options.Relay.Note(ctx, keys, bytes), p.awaitBackups(ctx))
		}}
	}
	return s, err
}

func (s liveServer) ScheduleFlush(seconds int64) error { return s.flushes.inherit(seconds) }

// deleteMerged takes back an unfinished copy, which a sweep could not tell from the shard's own keys. It outlasts the
// term, since a successor would not know them either.
func (p *Pod) deleteMerged(merge *transfer.Merge) (ok bool) {
	ctx, cancel := context.WithTimeout(p.life, p.options.Timing.Timeout)
	defer cancel()
	deleted, err := 0, p.settle(ctx)
	if err == nil && !faults.On(string(p.options.Dir), "keep-leftovers") {
		deleted, err = p.options.Memcached.Delete(ctx, merge.Received)
	}
	if err != nil {
		slog.Warn("Could not delete an unfinished copy, so the shard's own keys go with it", "error", err)
		return false
	}
	slog.Info("Deleted an unfinished copy", "items", deleted)
	return true
}
