package loop

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	eventsAtOnce = 256
	// Go's monitor thread preempts a goroutine that has not yielded for 10 ms, and then polls thousands of times a second.
	yieldInterval = 8 * time.Millisecond
)

// poller is the Driver of a running agent.
type poller struct {
	loop        *Loop
	epoll, wake int
	conns       map[int32]*Conn
	// The sockets share these buffers: for what is read, what is decrypted, and what is encrypted.
	raw, plain, sealed []byte
}

// Start returns a loop that runs for as long as the process does.
func Start() (*Loop, error) {
	p := &poller{
		conns: map[int32]*Conn{},
		raw:   make([]byte, maxRead), plain: make([]byte, maxRead+2*recordBytes), sealed: make([]byte, 2*sealBytes),
	}
	var err error
	if p.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err == nil {
		p.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	}
	if err == nil {
		eachWrite := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(p.wake)} // so it need never be read
		err = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, p.wake, &eachWrite)
	}
	if err != nil {
		return nil, fmt.Errorf("setting up epoll: %w", err)
	}
	p.loop = New(p, time.Now())
	go p.run(p.loop)
	return p.loop, nil
}

func (p *poller) run(l *Loop) {
	events, ready := make([]unix.EpollEvent, eventsAtOnce), make([]*Conn, eventsAtOnce)
	for yieldedAt := l.Now; ; {
		if l.Now.Sub(yieldedAt) >= yieldInterval {
			yieldedAt = l.Now
			runtime.Gosched()
		}
		milliseconds := -1
		if due := l.EndTurn(); !due.IsZero() {
			milliseconds = max(int((due.Sub(l.Now)+time.Millisecond-1)/time.Millisecond), 0)
		}
		l.Poll(time.Now())
		n, err := unix.EpollWait(p.epoll, events, milliseconds)
		if err != nil && !errors.Is(err, unix.EINTR) {
			panic(err) // only a descriptor that is not epoll's can fail
		}
		l.Now = time.Now()
		// A handler may close a descriptor, and open another with its number.
		for i, event := range events[:max(n, 0)] {
			ready[i] = p.conns[event.Fd]
		}
		for i, event := range events[:max(n, 0)] {
			if c := ready[i]; c != nil {
				ready[i] = nil
				c.Ready(fromEpoll(event.Events))
			}
		}
	}
}

func (p *poller) Wake()          { _, _ = unix.Write(p.wake, binary.NativeEndian.AppendUint64(nil, 1)) }
func (p *poller) Go(work func()) { go work() }

var epollEvents = [...]struct {
	Events
	epoll uint32
}{
	{Readable, unix.EPOLLIN}, {Writable, unix.EPOLLOUT}, {Closed, unix.EPOLLRDHUP},
	{Broken, unix.EPOLLHUP | unix.EPOLLERR},
}

func fromEpoll(mask uint32) (events Events) {
	for _, e := range epollEvents {
		if mask&e.epoll != 0 {
			events |= e.Events
		}
	}
	return events
}

func (p *poller) watch(operation, fd int, c *Conn, events Events) {
	event := unix.EpollEvent{Fd: int32(fd)}
	for _, e := range epollEvents {
		if events&e.Events != 0 {
			event.Events |= e.epoll
		}
	}
	p.conns[event.Fd] = c
	if err := unix.EpollCtl(p.epoll, operation, fd, &event); err != nil {
		slog.Warn("Cannot watch a connection", "error", err)
		c.loop.Soon(&Task{Run: func() { c.Ready(Broken) }})
	}
}

// forget comes before the descriptor is closed, which alone would leave it watched while a copy of it is open.
func (p *poller) forget(fd int) {
	delete(p.conns, int32(fd))
	_ = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_DEL, fd, nil)
}
