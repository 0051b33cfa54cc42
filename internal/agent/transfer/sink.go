package transfer

import (
	"bufio"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/memcache"
)

// Sink feeds a Source's commands to a server that has none of its keys.
type Sink struct {
	// data carries the commands, and control the sink's own questions.
	data, control *memcache.Conn
	stall         time.Duration
	began         state
	// unpaced is what has been written since the last wait for extstore.
	unpaced int
	// hurries is set by StopPacing.
	hurries atomic.Bool

	// refused is set when memcached has had no room for an item.
	refused atomic.Bool

	synced, ended, drained chan struct{}
	failure                error // set before ended is closed
}

// Fill begins to fill the server.
func (s Server) Fill(ctx context.Context) (*Sink, error) { return s.fill(ctx, func([]byte) {}) }

// fill shows hear each reply to a change, of which there are few.
func (s Server) fill(ctx context.Context, hear func(reply []byte)) (*Sink, error) {
	control, err := s.Open(ctx)
	if err != nil {
		return nil, err
	}
	sink := &Sink{
		control: control, stall: s.Stall,
		synced: make(chan struct{}, 1), ended: make(chan struct{}), drained: make(chan struct{}),
	}
	if sink.began, err = readState(control); err == nil {
		// Only the end of this one shows that memcached has no more of the copy to carry out.
		sink.data, err = s.Open(context.WithoutCancel(ctx))
	}
	if err != nil {
		control.Close()
		return nil, err
	}
	go func() {
		sink.failure = sink.readReplies(hear)
		close(sink.ended)
		for err := error(nil); err == nil; {
			_, err = sink.data.ReadLine()
		}
		sink.data.Close()
		close(sink.drained)
	}()
	return sink, nil
}

// Unix is the server's clock when the sink was opened.
func (s *Sink) Unix() int64 { return s.began.unixTime }

// Instance is the server that is being filled.
func (s *Sink) Instance() Instance { return s.began.instance }

// Refused reports whether any store has failed since the last call, up to the last Sync.
func (s *Sink) Refused() bool { return s.refused.Swap(false) }

// Memory is the server's limit for items, in bytes.
func (s *Sink) Memory() int64 { return s.began.memory }

// Check returns ErrUnsupported for a server that is too old to be filled.
func (s *Sink) Check() error { return s.began.checkVersion() }

// StopPacing is for commands that clients wait for. Those come no faster than their own server has taken them.
func (s *Sink) StopPacing() { s.hurries.Store(true) }

// Write passes commands on.
func (s *Sink) Write(commands []byte) (int, error) {
	select {
	case <-s.ended:
		return 0, s.failure
	default:
	}
	s.unpaced += len(commands)
	if s.began.freePagesWanted > 0 && !s.hurries.Load() && s.unpaced >= paceBytes {
		s.unpaced = 0
		if err := s.awaitWriter(); err != nil {
			return 0, err
		}
	}
	return s.data.Write(commands)
}

// Sync returns once every command has been carried out.
func (s *Sink) Sync() error { return s.syncAfter(bufio.NewWriter(s)) }

// syncAfter is Sync for commands that are still in a buffer before the Sink. They all take one write.
func (s *Sink) syncAfter(commands *bufio.Writer) error {
	_, _ = commands.WriteString("mn\r\n")
	if err := commands.Flush(); err != nil {
		return err
	}
	select {
	case <-s.synced:
		return nil
	case <-s.ended:
		return s.failure
	case <-time.After(s.stall):
		return fmt.Errorf("memcached has not answered for %v", s.stall)
	}
}

// Items is how many the server holds.
func (s *Sink) Items() (int64, error) {
	now, err := readState(s.control)
	return now.items, err
}

// Close ends the copy. Until drained is closed, memcached may yet carry out some of it, even behind a Wipe.
func (s *Sink) Close() (drained <-chan struct{}) {
	s.control.Close()
	if s.data.CloseWrite() != nil {
		s.data.Close()
	}
	return s.drained
}

// readReplies sees little, since the commands are quiet.
func (s *Sink) readReplies(hear func([]byte)) error {
	for {
		reply, err := s.data.ReadLine()
		if string(reply) == "MN" {
			select {
			case s.synced <- struct{}{}:
			default:
			}
		} else if err == nil {
			// There may be nothing to delete, and a smaller server keeps what fits.
			hear(reply)
			var change memcache.Reply
			if change, err = memcache.ParseChange(reply); change.Status == memcache.Refused {
				s.refused.Store(true)
			}
		}
		if err != nil {
			return fmt.Errorf("filling memcached: %w", err)
		}
	}
}
