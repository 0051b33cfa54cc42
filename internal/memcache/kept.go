// Package memcache is the memcached client of the agent and the plugin.
package memcache

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// KeptTimeout is for each exchange on a Kept.
const KeptTimeout = 3 * time.Second

// Kept is the agent's one connection to memcached. It is kept open, so that a server whose clients
// have taken every other connection can still be scraped and reloaded.
type Kept struct {
	// Address is a host and port, or the path of a socket.
	Address string
	// Login is needed with Text auth, which spares no listener.
	Login credentials.Login

	mutex   sync.Mutex
	conn    net.Conn
	replies *bufio.Reader
}

// Ask sends a command, and returns its reply: any STAT lines, and one more.
func (c *Kept) Ask(command string) ([]byte, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.conn != nil {
		if reply, err := c.exchange(command); err == nil {
			return reply, nil
		}
	}
	if err := c.connect(); err != nil {
		return nil, err
	}
	return c.exchange(command)
}

func (c *Kept) connect() error {
	network := "tcp"
	if filepath.IsAbs(c.Address) {
		network = "unix"
	}
	conn, err := net.DialTimeout(network, c.Address, KeptTimeout)
	if err != nil {
		return err
	}
	c.conn, c.replies = conn, bufio.NewReader(conn)

	// A full server accepts, says so and hangs up. That must not pass for its answer to a command.
	greeting, want := "version", "VERSION "
	if c.Login.Password != "" {
		token := c.Login.Username + " " + c.Login.Password
		greeting, want = fmt.Sprintf("set login 0 0 %d\r\n%s", len(token), token), "STORED"
	}
	reply, err := c.exchange(greeting)
	if err == nil && !bytes.HasPrefix(reply, []byte(want)) {
		c.hangUp()
		return fmt.Errorf("memcached turns the agent away: %s", bytes.TrimSpace(reply))
	}
	return err
}

func (c *Kept) exchange(command string) (reply []byte, err error) {
	_ = c.conn.SetDeadline(time.Now().Add(KeptTimeout))
	_, err = io.WriteString(c.conn, command+"\r\n")
	for err == nil {
		var line []byte
		line, err = c.replies.ReadSlice('\n')
		reply = append(reply, line...)
		if err == nil && !bytes.HasPrefix(line, []byte("STAT ")) {
			return reply, nil
		}
	}
	c.hangUp()
	return nil, err
}

func (c *Kept) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

// Close hangs up.
func (c *Kept) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.hangUp()
}
