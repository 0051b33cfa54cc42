package memcache

import (
	"bytes"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// KeptTimeout is for each exchange on a Kept.
const KeptTimeout = 3 * time.Second

// Kept is a Conn that stays open, so that a server whose clients have taken every other connection can still be
// scraped and reloaded. It is dialled again as needed, and is safe for concurrent use.
type Kept struct {
	// Address is a host and port, or the path of a socket.
	Address string
	// Login is needed with Text auth, which spares no listener.
	Login Login

	mutex sync.Mutex
	conn  *Conn
}

// Ask sends a text command, and returns its reply: any STAT lines, and one more.
func (k *Kept) Ask(command string) ([]byte, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.conn != nil {
		if reply, err := k.exchange(command); err == nil {
			return reply, nil
		}
	}
	var err error
	if k.conn, err = k.connect(); err != nil {
		return nil, err
	}
	return k.exchange(command)
}

func (k *Kept) connect() (*Conn, error) {
	network := "tcp"
	if filepath.IsAbs(k.Address) {
		network = "unix"
	}
	raw, err := net.DialTimeout(network, k.Address, KeptTimeout)
	if err != nil {
		return nil, err
	}
	conn, err := Open(raw, k.Login, KeptTimeout)
	if err != nil {
		return nil, err
	}
	// A full server accepts, says so and hangs up. That must not pass for its answer to a command.
	reply, err := conn.Ask("version")
	if err == nil && !strings.HasPrefix(reply, "VERSION ") {
		err = fmt.Errorf("memcached turns the agent away: %s", reply)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (k *Kept) exchange(command string) (reply []byte, err error) {
	err = k.conn.Exchange([]byte(command+"\r\n"), func() error {
		for {
			line, err := k.conn.ReadLine()
			reply = append(append(reply, line...), "\r\n"...)
			if err != nil || !bytes.HasPrefix(line, []byte("STAT ")) {
				return err
			}
		}
	})
	if err != nil {
		k.conn.Close()
		k.conn = nil
		return nil, err
	}
	return reply, nil
}
