package rig

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/must"
)

// wire is a TCP proxy that stands for the network.
type wire struct {
	delay time.Duration
	// await returns once the network passes data.
	await func()
}

// Delayed returns an address that leads to another, through the proxy that Options.Delay puts between agents.
func Delayed(t testing.TB, address string, delay time.Duration) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	go wire{delay: delay, await: func() {}}.serve(t.Context(), listener, func() (string, bool) { return address, true })
	return listener.Addr().String()
}

func (w wire) serve(ctx context.Context, listener net.Listener, target func() (string, bool)) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			w.await()
			address, ok := target()
			if !ok {
				return
			}
			called, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			defer called.Close()
			var both sync.WaitGroup
			both.Go(func() { w.carry(caller, called) })
			both.Go(func() { w.carry(called, caller) })
			both.Wait()
		}()
	}
}

func (w wire) carry(from, to net.Conn) {
	defer func() { _ = to.(*net.TCPConn).CloseWrite() }()
	deliver := func(data []byte) {
		if _, err := to.Write(data); err != nil {
			_ = from.Close()
		}
	}
	if w.delay > 0 {
		var flush func()
		deliver, flush = delayed(deliver, w.delay)
		defer flush()
	}
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		w.await()
		if err != nil {
			return
		}
		deliver(buffer[:n])
	}
}

// delayed has many packets on their way at once, so that it adds latency and takes no bandwidth.
func delayed(deliver func([]byte), delay time.Duration) (send func([]byte), flush func()) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	var delivering sync.WaitGroup
	delivering.Go(func() {
		for p := range packets {
			time.Sleep(time.Until(p.due))
			deliver(p.data)
		}
	})
	send = func(data []byte) { packets <- packet{append([]byte(nil), data...), time.Now().Add(delay)} }
	return send, func() {
		close(packets)
		delivering.Wait()
	}
}
