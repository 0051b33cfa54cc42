// Package crowd has the clients that make life hard for others, and a polite one that must not notice them.
package crowd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/example/memcached-operator/tests/internal/history"
)

// patience only keeps a deadlock from lasting for ever.
const patience = time.Minute

// Neighbours are rude clients. Run returns once they have gone, with what was done to them that should not have been.
type Neighbours interface {
	Run(ctx context.Context, dial history.Dial) error
}

// Fill stores what all these clients read, which is 48 MB.
func Fill(ctx context.Context, dial history.Dial) error {
	return together(ctx, dial, 1, func(conn net.Conn) error {
		for _, f := range []family{large, small} {
			for i := range f.count {
				if err := f.set(i).exchange(conn); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// together runs clients, each on a connection of its own, and returns the first error. They begin each step at once.
func together(ctx context.Context, dial history.Dial, clients int, steps ...func(net.Conn) error) error {
	conns := make([]net.Conn, clients)
	for i := range conns {
		conn, err := dial(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		conns[i] = conn
	}
	for _, step := range steps {
		var running sync.WaitGroup
		errs := make([]error, clients)
		for i, conn := range conns {
			_ = conn.SetDeadline(time.Now().Add(patience))
			running.Go(func() { errs[i] = step(conn) })
		}
		running.Wait()
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
	return nil
}

// Readers ask for many values of 500 kB at once, and must get them all.
type Readers struct {
	// Values is at most 96.
	Clients, Values int
	Style           Style
	// SmallFirst has them read small values in the same way before, which misleads a guess at a reply's size.
	SmallFirst bool
	// BytesPerSecond is each one's rate, or 0 for full speed.
	BytesPerSecond int
	// Stall is how long they wait before they read, and For how long they go on asking again.
	Stall, For time.Duration
	// Leave has them close after the stall, having read nothing.
	Leave bool
	// MayBeReset is for so many stalled readers that they can use a router's memory up.
	MayBeReset bool
}

// Run implements Neighbours.
func (r Readers) Run(ctx context.Context, dial history.Dial) error {
	style := cmp.Or(r.Style, Get)
	first, then := small.get(style, 0, small.count), large.get(style, 0, r.Values)
	return together(ctx, dial, r.Clients, func(conn net.Conn) error {
		for i := 0; r.SmallFirst && i < 3; i++ {
			if err := first.exchange(conn); err != nil {
				return err
			}
		}
		return nil
	}, func(conn net.Conn) error {
		for began := time.Now(); ; {
			_, err := conn.Write(then.request)
			if time.Sleep(r.Stall); err == nil && !r.Leave {
				err = then.read(conn, r.BytesPerSecond)
			}
			if r.MayBeReset && wasReset(err) {
				return nil
			} else if err != nil || time.Since(began) >= r.For {
				return err
			}
		}
	})
}

func wasReset(err error) bool {
	return errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// Uploaders send the start of a set of 1 MB, and then nothing.
type Uploaders struct {
	// Sent is how many bytes of the value they send.
	Clients, Sent int
	// Stall is how long they then wait, before they close. With Finish they first send the rest, which must be stored.
	Stall  time.Duration
	Finish bool
}

// Run implements Neighbours.
func (u Uploaders) Run(ctx context.Context, dial history.Dial) error {
	upload := family{"upload:", 1, 1_000_000}
	set := upload.set(0)
	cut := len(set.request) - len("\r\n") - upload.size + u.Sent
	start, rest := set.request[:cut], batch{set.request[cut:], set.reply}
	return together(ctx, dial, u.Clients, func(conn net.Conn) error {
		end := time.Now().Add(u.Stall)
		if !u.Finish {
			_ = conn.SetDeadline(end) // a router that is short of memory reads no further
		}
		_, err := conn.Write(start)
		if time.Sleep(time.Until(end)); !u.Finish {
			return nil
		} else if err != nil {
			return err
		}
		return rest.exchange(conn)
	})
}

// Gambler sends text requests that may fail, each on a new connection. They must only come to an end.
type Gambler struct{ Requests []string }

func (g Gambler) String() string { return fmt.Sprint(len(g.Requests), " requests that may fail") }

// Run implements Neighbours.
func (g Gambler) Run(ctx context.Context, dial history.Dial) (err error) {
	for i := 0; i < len(g.Requests) && err == nil; i++ {
		err = together(ctx, dial, 1, func(conn net.Conn) error {
			go func() { _, _ = io.WriteString(conn, g.Requests[i]+"quit\r\n") }()
			if _, err := io.Copy(io.Discard, conn); !wasReset(err) {
				return err
			}
			return nil
		})
	}
	return err
}

// Polite is a client that gets a small key every 10 ms, from each shard in turn.
type Polite struct {
	// Sets has it set a value of 50 kB instead.
	Sets bool
	// Pairs has it ask for two keys at once, as a relay's lane for bulk reads carries.
	Pairs bool
}

// Among returns how long each of its requests took while the neighbours ran. It fails if it, or they, were wronged.
func (p Polite) Among(ctx context.Context, dial history.Dial, all ...Neighbours) (waits []time.Duration, err error) {
	err = together(ctx, dial, 1, func(conn net.Conn) error {
		gone := make(chan error, len(all))
		for _, neighbours := range all {
			go func() { gone <- neighbours.Run(ctx, dial) }()
		}
		var theirs error
		for i, left := 0, len(all); left > 0; i = (i + 1) % small.count {
			b := small.get(Get, i, i+1)
			if p.Sets {
				b = family{"polite:", small.count, 50_000}.set(i)
			} else if p.Pairs {
				b = small.get(Get, 0, 2)
			}
			began := time.Now()
			if err := b.exchange(conn); err != nil {
				return fmt.Errorf("the polite client: %w", err)
			}
			waits = append(waits, time.Since(began))
			select {
			case err := <-gone:
				left, theirs = left-1, errors.Join(theirs, err)
			case <-time.After(10 * time.Millisecond):
			}
		}
		if theirs != nil {
			return fmt.Errorf("a neighbour: %w", theirs)
		}
		return nil
	})
	return waits, err
}
