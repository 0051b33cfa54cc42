package loop

import (
	"net"
	"os"
)

// Transport lies beneath TLS, so that a goroutine can shake hands and a loop can do the rest.
type Transport struct {
	net.Conn
	// Once it is detached, reads come from in and writes go to out.
	detached bool
	in, out  []byte
}

// NewTransport wraps a TCP connection.
func NewTransport(conn net.Conn) net.Conn { return &Transport{Conn: conn} }

func (t *Transport) Read(buffer []byte) (int, error) {
	if !t.detached {
		return t.Conn.Read(buffer)
	}
	if len(t.in) == 0 {
		return 0, os.ErrDeadlineExceeded // the one kind of error that crypto/tls lets a later read recover from
	}
	n := copy(buffer, t.in)
	t.in = t.in[n:]
	return n, nil
}

func (t *Transport) Write(data []byte) (int, error) {
	if !t.detached {
		return t.Conn.Write(data)
	}
	t.out = append(t.out, data...)
	return len(data), nil
}
