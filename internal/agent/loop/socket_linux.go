package loop

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// About sealBytes are encrypted ahead of a write, in records of recordBytes.
const sealBytes, recordBytes = 48 << 10, 16 << 10

// Detach takes a TCP connection, or TLS over a Transport, away from Go's own poller. It closes conn.
func Detach(conn net.Conn) (Socket, error) {
	secured, _ := conn.(*tls.Conn)
	if secured != nil {
		conn = secured.NetConn()
	}
	transport, _ := conn.(*Transport)
	if transport != nil {
		conn = transport.Conn
	}
	defer conn.Close()
	tcp, ok := conn.(*net.TCPConn)
	if !ok || secured != nil && transport == nil {
		return nil, fmt.Errorf("a %T cannot join a loop", conn)
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket{}
	var refused error
	err = raw.Control(func(fd uintptr) { s.fd, refused = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = cmp.Or(err, refused); err != nil {
		return nil, err
	}
	if secured == nil {
		return s, nil
	}
	transport.detached = true
	return &tlsSocket{socket: s, conn: secured, transport: transport}, nil
}

// Bound sets a listener's backlog, and prepares its connections for buffers of so many bytes. One that held a single
// segment, as on loopback, would wait for a delayed acknowledgement of each.
func Bound(listener *net.TCPListener, bufferBytes, backlog int) error {
	const segments = 7
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var refused error
	err = raw.Control(func(fd uintptr) {
		refused = cmp.Or(unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF, bufferBytes/2),
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_MAXSEG, bufferBytes/segments))
		if backlog > 0 { // Go always asks for the system's largest
			refused = cmp.Or(refused, unix.Listen(int(fd), backlog))
		}
	})
	return cmp.Or(err, refused)
}

// DialUnix connects at once or not at all. listener tells one server from the next, by when it made its socket.
func DialUnix(path string) (_ Socket, listener int64, _ error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, 0, err
	}
	var file unix.Stat_t
	if err = unix.Connect(fd, &unix.SockaddrUnix{Name: path}); err == nil {
		err = unix.Stat(path, &file)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, 0, err
	}
	return &socket{fd: fd}, file.Mtim.Nano(), nil
}

type socket struct {
	fd int
	// poller is set once the socket is watched.
	poller *poller
}

func (s *socket) Watch(c *Conn, events Events) {
	operation := unix.EPOLL_CTL_MOD
	if s.poller == nil {
		s.poller, operation = c.loop.driver.(*poller), unix.EPOLL_CTL_ADD
	}
	s.poller.watch(operation, s.fd, c, events)
}

func (s *socket) Read(limit int) ([]byte, error) {
	buffer := s.poller.raw[:limit]
	n, err := unix.Read(s.fd, buffer)
	// The process may have been stopped since the turn began, and a request must not pass for younger than it is.
	switch s.poller.loop.Now = time.Now(); {
	case n > 0:
		return buffer[:n], nil
	case err == nil:
		return nil, io.EOF
	default:
		return nil, unlessBusy(err)
	}
}

func (s *socket) Write(blocks [][]byte) (n int, full bool, err error) {
	switch len(blocks) {
	case 0:
	case 1:
		n, err = unix.Write(s.fd, blocks[0])
	default:
		n, err = unix.Writev(s.fd, blocks)
	}
	return max(n, 0), err != nil, unlessBusy(err)
}

func (s *socket) Peer() Peer {
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return Peer{}
	}
	open := []uint8{unix.BPF_TCP_ESTABLISHED, unix.BPF_TCP_FIN_WAIT1, unix.BPF_TCP_FIN_WAIT2}
	return Peer{
		Closed:    !slices.Contains(open, info.State),
		SinceData: time.Duration(info.Last_data_recv) * time.Millisecond,
		SinceAny:  time.Duration(info.Last_ack_recv) * time.Millisecond,
	}
}

func unlessBusy(err error) error {
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) {
		return nil
	}
	return err
}

// Bound allows for the kernel, which doubles what it is told. It takes any size, so this cannot fail.
func (s *socket) Bound(bytes int) {
	_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_RCVBUF, bytes/2)
	_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_SNDBUF, bytes/2)
}

func (s *socket) CloseWrite() { _ = unix.Shutdown(s.fd, unix.SHUT_WR) }

func (s *socket) Close(reset bool) {
	if reset {
		_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
	if s.poller != nil {
		s.poller.forget(s.fd)
	}
	_ = unix.Close(s.fd)
}

// tlsSocket keeps in its transport's out what is encrypted and not yet written.
type tlsSocket struct {
	*socket
	conn        *tls.Conn
	transport   *Transport
	begun, shut bool
}

func (s *tlsSocket) Watch(c *Conn, events Events) {
	if events&Readable != 0 && !s.begun { // the handshake may have read ahead
		s.begun = true
		c.Try()
	}
	s.socket.Watch(c, events)
}

// Read decrypts every whole record, since no event would tell of one that is left.
func (s *tlsSocket) Read(limit int) ([]byte, error) {
	if len(s.transport.out) > 2*sealBytes {
		return nil, errors.New("the other side reads none of TLS's own messages")
	}
	var ended error
	s.transport.in, ended = s.socket.Read(limit)
	plain := s.poller.plain[:0]
	for {
		if len(plain) == cap(plain) {
			plain = append(plain, 0)[:len(plain)]
		}
		n, err := s.conn.Read(plain[len(plain):cap(plain)])
		plain = plain[:len(plain)+n]
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return plain, ended
		} else if err != nil {
			return plain, err
		}
	}
}

func (s *tlsSocket) Write(blocks [][]byte) (n int, full bool, err error) {
	t, taken := s.transport, 0
	for full, err = s.push(); !full && err == nil && len(blocks) > 0 && n < maxRead; {
		t.out = s.poller.sealed[:0]
		for len(blocks) > 0 && len(t.out) < sealBytes && err == nil {
			part := blocks[0][taken:min(len(blocks[0]), taken+recordBytes)]
			if n, taken = n+len(part), taken+len(part); taken == len(blocks[0]) {
				blocks, taken = blocks[1:], 0
			}
			_, err = s.conn.Write(part)
		}
		if err == nil {
			full, err = s.push()
		}
		t.out = bytes.Clone(t.out)
	}
	return n, full, err
}

// push writes what is encrypted.
func (s *tlsSocket) push() (full bool, err error) {
	t := s.transport
	if len(t.out) == 0 {
		return false, nil
	}
	n, _, err := s.socket.Write([][]byte{t.out})
	if t.out = t.out[n:]; len(t.out) == 0 {
		t.out = nil
	}
	return t.out != nil, err
}

// CloseWrite does without TLS's own goodbye if the socket has no room for that.
func (s *tlsSocket) CloseWrite() {
	s.sayGoodbye()
	s.socket.CloseWrite()
}

func (s *tlsSocket) Close(reset bool) {
	if !reset {
		s.sayGoodbye()
	}
	s.socket.Close(reset)
}

func (s *tlsSocket) sayGoodbye() {
	if !s.shut && len(s.transport.out) == 0 {
		s.shut = true
		_ = s.conn.CloseWrite()
		_, _ = s.push()
		s.transport.out = nil
	}
}
