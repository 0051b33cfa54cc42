package ownership

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"time"

	"github.com/example/memcached-operator/internal/agent/faults"
	"github.com/example/memcached-operator/internal/agent/flush"
	"github.com/example/memcached-operator/internal/agent/ownership/holdings"
	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/agent/relay"
	"github.com/example/memcached-operator/internal/agent/transfer"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcache"
)

// idleRound is the longest time between two rounds, which show each side that the other's memcached is there.
const idleRound = 500 * time.Millisecond

var errOtherMemcached = errors.New("memcached has been restarted")

// round follows the commands that bring a backup up to date.
type round struct {
	// Flush comes alone, ahead of the commands that follow a flush_all, and gets no receipt.
	Flush bool `json:"flush,omitempty"`
	// FlushIn is the time left of a delayed flush_all, if any.
	FlushIn time.Duration `json:"flushIn,omitempty"`
	// These come when they are new. Outcome is that of the first copy.
	Holdings *holdings.State  `json:"holdings,omitempty"`
	Outcome  contract.Outcome `json:"outcome,omitzero"`
	Chores   []chore          `json:"chores,omitempty"`
}

// receipt says that the backup has a round: in its memcached, or in its backlog.
type receipt struct {
	// Refused is as in transfer.Sink. Chores counts all that have been done.
	Refused bool `json:"refused,omitempty"`
	Chores  int  `json:"chores,omitempty"`
}

// stream is a handover that does not end: the same copy, and then the same rounds, for as long as its backup follows.
type stream struct {
	pod  *Pod
	to   role.Status
	conn *peer.Conn
	end  context.CancelFunc

	changes ChangeFeed
	*transfer.Source
	memory   int64
	isInSync bool
	// flushes and held are the last flushes and holdings that the backup was sent.
	flushes flush.Standing
	held    *holdings.State
	// mark, next and chunked are those of the round that is under way.
	mark    uint64
	next    round
	chunked []string

	// The Pod's lock guards these.
	chores           []chore
	ordered, settled int
}

// lead answers a follower, and returns when that is one no longer.
func (p *Pod) lead(call *peer.Call, answer peer.Answer) {
	ctx, cancel := context.WithCancel(p.life)
	defer cancel()
	s := &stream{pod: p, to: call.From, conn: call.Conn, end: cancel, memory: call.Memory}
	needsContents, err := s.open(ctx, transfer.Clock{Unix: call.Unix, At: time.Now()})
	answer.Accepted = err == nil
	if call.Reply(answer) == nil && answer.Accepted {
		context.AfterFunc(ctx, call.Conn.Cut)
		err = s.run(ctx, needsContents)
	}
	if s.changes != nil {
		s.changes.Close()
	}
	call.Conn.Cut()
	if answer.Accepted {
		slog.Info("A backup's stream has ended", "backup", s.to.Pod, "error", err)
		s.close()
	}
}

// open notes changes before it admits the follower, since the pod may answer from then on.
func (s *stream) open(ctx context.Context, clock transfer.Clock) (needsContents bool, err error) {
	p := s.pod
	if s.changes, err = p.options.Relay.Back(ctx, steps.FirstPace); err != nil {
		return false, err
	}
	s.flushes, s.conn.Batches, s.conn.Stall = p.options.Flusher.Standing(), true, p.options.Timing.Stall()
	if s.Source, err = p.options.Memcached.Read(ctx, s.conn.Data(), clock); err != nil {
		return false, err
	}
	s.Survivors = s.flushes

	refusal := errNotOwner
	err = p.update(func() {
		if s.to.Phase == role.Backup && s.Instance() != p.replica.instance {
			refusal = errOtherMemcached
			p.resignTo(s.to.Member)
			return
		}
		var ok bool
		if needsContents, ok = p.role.Admit(s.to); ok {
			refusal, p.streams[s.to.Member] = nil, s
		}
		if !needsContents {
			s.flushes.Count = p.replica.flushes
		}
	})
	return needsContents, errors.Join(err, refusal)
}

func (s *stream) run(ctx context.Context, needsContents bool) error {
	p, stall := s.pod, s.pod.options.Timing.Stall()
	rounds := steps.NewRounds(s, streamLog{s.changes, s}, s, stall)
	if needsContents {
		if err := s.seed(ctx, rounds); err != nil {
			return err
		}
	}
	s.isInSync = true
	for idle := time.NewTimer(0); ; idle.Reset(idleRound) {
		select {
		case <-s.changes.Due():
		case <-idle.C:
		case <-ctx.Done():
			return nil
		}
		if _, err := rounds.Run(ctx); err != nil {
			return err
		}
		faults.Stall(string(p.options.Dir), "Round")
	}
}

func (s *stream) seed(ctx context.Context, rounds *steps.Rounds) error {
	p, began := s.pod, time.Now()
	reach := func(step string) {
		slog.Info("Backup step", "step", step, "backup", s.to.Pod)
		faults.Stall(string(p.options.Dir), "Backup"+step)
	}
	outcome, err := rounds.CopyAll(ctx, func() { reach(string(steps.Copying)) })
	if err == nil {
		reach(string(steps.Copied))
		err = rounds.CatchUp(ctx)
	}
	if err == nil {
		err = p.update(func() { p.role.Join(s.to.Member) })
		reach(string(role.Joining))
	}
	outcome.Seconds = time.Since(began).Seconds()
	for synced := false; err == nil && !synced; {
		s.next.Outcome = outcome
		if _, err = rounds.Run(ctx); err == nil {
			err = p.update(func() { synced = p.role.Synced(s.to.Member, time.Now()) })
		}
		if !synced {
			time.Sleep(tick)
		}
	}
	if err == nil {
		reach(string(role.InSync))
	}
	return err
}

type streamLog struct {
	steps.ChangeLog
	stream *stream
}

// Take begins a round. A flush_all that has come before the keys were taken goes ahead of them.
func (l streamLog) Take(ctx context.Context, pace relay.Pace) (relay.Changes, error) {
	s := l.stream
	changes, err := l.ChangeLog.Take(ctx, pace)
	if err != nil {
		return changes, err
	}
	last, now := s.flushes, s.pod.options.Flusher.Standing()
	s.mark, s.flushes = changes.Mark, now
	if now != last {
		s.Survivors = now
	}
	if now.Count != last.Count {
		err = peer.Send(s.conn, round{Flush: true})
	}
	s.Touch(changes.Read)
	return changes, err
}

// CopyKeys is as in steps.Items.
func (s *stream) CopyKeys(keys []string) (err error) {
	s.chunked, err = s.Mirror(keys)
	return err
}

// CopyAll is as in steps.Items.
func (s *stream) CopyAll(ctx context.Context, between func() error) error {
	return s.Source.CopyAll(ctx, transfer.Bulk{
		Memory: s.memory, Idle: s.pod.options.Relay.IdleTimes(), Deadline: s.Deadline, Between: between,
	})
}

// Deadline is as in steps.Sender.
func (s *stream) Deadline() time.Time {
	s.pod.mutex.Lock()
	defer s.pod.mutex.Unlock()
	return s.pod.role.SeedBy(time.Now())
}

// Confirm is as in steps.Sender, and ends a round.
func (s *stream) Confirm(_ steps.Order, within time.Duration) (items int64, err error) {
	p := s.pod
	p.mutex.Lock()
	if held := p.file.saved.Holdings; held != s.held && !reflect.DeepEqual(held, s.held) {
		s.next.Holdings = held
	}
	s.held, s.next.Chores, s.chores = p.file.saved.Holdings, s.chores, nil
	if s.isInSync { // clients wait for it
		within = min(within, resignAfter)
	}
	p.mutex.Unlock()

	s.conn.Stall = within
	got, err := s.exchange()
	if err == nil && got.Refused && len(s.chunked) > 0 {
		if err = s.DeleteKeys(s.chunked); err == nil {
			got, err = s.exchange()
		}
	}
	if err == nil {
		p.confirm(func() {
			s.settled = got.Chores
			p.role.Confirmed(s.to.Member, s.mark)
		})
	}
	return 0, err
}

func (s *stream) exchange() (receipt, error) {
	if due := s.flushes.Due; !due.IsZero() {
		s.next.FlushIn = max(time.Until(due), 1)
	}
	err := peer.Send(s.conn, s.next)
	s.next = (round{})
	if err != nil {
		return receipt{}, err
	}
	return peer.Read[receipt](s.conn, nil)
}

// close gives the backup up, but only once the pod's own memcached has shown that it is not the one to blame.
func (s *stream) close() {
	p, member := s.pod, s.to.Member
	for isOpen := true; isOpen && p.life.Err() == nil; {
		ctx, cancel := context.WithTimeout(p.life, role.Heartbeat)
		instance, _, err := p.options.Memcached.Inspect(ctx)
		hasEnded := memcache.HasEnded(err) || err == nil && instance != s.Instance()
		isSound := err == nil && !hasEnded && p.options.Relay.Settle(ctx) == nil
		failure := p.update(func() {
			if hasEnded {
				p.resignTo(member)
			}
			if isOpen = !isSound && p.role.Status().StateOf(member) == role.InSync; !isOpen {
				p.role.Dismiss(member)
				delete(p.streams, member)
			}
		})
		if isOpen = isOpen && failure == nil; isOpen {
			<-ctx.Done()
		}
		cancel()
	}
}

// resignTo is part of an update, for a pod whose memcached has ended since it had this follower.
func (p *Pod) resignTo(follower contract.Member) {
	if status := p.role.Status(); status.Phase.Owns() && status.StateOf(follower) != "" {
		slog.Warn("Resigning if a backup can serve, since memcached has ended")
		p.role.Resign(time.Now())
	}
}
