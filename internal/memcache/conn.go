// Package memcache is the memcached client of the agent and the plugin.
package memcache

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
)

const (
	bufferBytes   = 64 << 10
	maxValueBytes = 1 << 30
)

// Login is empty for a server that asks for none. Binary chooses that protocol, which SASL needs.
type Login struct {
	Binary             bool
	Username, Password string
}

// Conn is one connection. It is never dialled again, so that a restart of memcached cannot go unseen. One goroutine
// may write while another reads.
//
// The commands that Login.Binary allows are Stats, MaxItemBytes, Flush, FlushAll, Peek, Versions, Add, NextCAS, Remove
// and Delete.
type Conn struct {
	conn     net.Conn
	replies  *bufio.Reader
	dialect  dialect
	patience time.Duration
	detach   func() bool
	// head is ReadHit's buffer.
	head []byte
}

// Open logs in. Each exchange may take so long.
func Open(conn net.Conn, login Login, patience time.Duration) (*Conn, error) {
	c := &Conn{conn: conn, replies: bufio.NewReaderSize(conn, bufferBytes), dialect: text{}, patience: patience}
	if login.Binary {
		c.dialect = binaryProtocol{}
	}
	if login.Password != "" {
		if err := c.expectDone(c.dialect.login(login)); err != nil {
			return nil, fmt.Errorf("logging in: %w", err)
		}
	}
	return c, nil
}

// HasEnded reports whether the error of a dial shows that no memcached listens on a Unix socket. Its items are then
// gone.
func HasEnded(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT)
}

// CloseWith has the connection end when ctx does, at the latest.
func (c *Conn) CloseWith(ctx context.Context) {
	c.detach = context.AfterFunc(ctx, func() { _ = c.conn.Close() })
}

// Close ends the connection.
func (c *Conn) Close() {
	if c.detach != nil {
		c.detach()
	}
	_ = c.conn.Close()
}

// CloseWrite has the server hang up, once it has worked through what it was sent.
func (c *Conn) CloseWrite() error {
	if half, ok := c.conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// Extend gives the server its time anew, for reads too. Until the first exchange, those have no limit.
func (c *Conn) Extend() { _ = c.conn.SetDeadline(time.Now().Add(c.patience)) }

// Write sends commands, and reads no reply. The replies to them must fit the socket's buffer, or be read meanwhile.
func (c *Conn) Write(commands []byte) (int, error) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(c.patience))
	return c.conn.Write(commands)
}

// Exchange writes while read takes the replies, since a long pipeline fits no buffer. A failure ends the connection.
func (c *Conn) Exchange(requests []byte, read func() error) error {
	c.Extend()
	written := make(chan error, 1)
	go func() {
		_, err := c.conn.Write(requests)
		written <- err
	}()
	err := read()
	if err != nil {
		c.Close()
	}
	return cmp.Or(err, <-written)
}

// Ask sends a text command, and returns the first line of its reply.
func (c *Conn) Ask(command string) (reply string, err error) {
	err = c.Exchange([]byte(command+"\r\n"), func() error {
		line, err := c.ReadLine()
		reply = string(line)
		return err
	})
	return reply, err
}

// Do sends a text command whose reply must be OK.
func (c *Conn) Do(command string) error {
	if err := c.expectDone([]byte(command + "\r\n")); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}

func (c *Conn) expectDone(request []byte) error {
	return c.Exchange(request, func() error { return c.dialect.readDone(c) })
}

// ReadLine returns a line without its end. It lasts until the next read.
func (c *Conn) ReadLine() ([]byte, error) {
	line, err := c.replies.ReadSlice('\n')
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
}

// ReadValue returns a value of this size, and drops the line's end behind it.
func (c *Conn) ReadValue(size uint64) ([]byte, error) {
	c.Extend()
	value, err := c.readBytes(size)
	if err == nil {
		_, err = c.replies.Discard(len("\r\n"))
	}
	return value, err
}

// CopyValue passes a value of this size on, with the line's end behind it. It never holds all of a large one.
func (c *Conn) CopyValue(to io.Writer, size uint64) error {
	for left := int(size) + len("\r\n"); left > 0; {
		size := min(left, c.replies.Size())
		if c.replies.Buffered() <= size {
			c.Extend() // the time spent on the writer is not memcached's
		}
		part, err := c.replies.Peek(size)
		if err == nil {
			_, err = to.Write(part)
		}
		if err != nil {
			return err
		}
		_, _ = c.replies.Discard(size)
		left -= size
	}
	return nil
}

// readBytes takes memory only as the bytes arrive.
func (c *Conn) readBytes(size uint64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(c.replies, int64(min(size, maxValueBytes))))
	if err == nil && uint64(len(data)) != size {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}
