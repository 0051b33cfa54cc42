package rig

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/must"
)

// Say sends commands, returns all that comes back, and closes the connection.
func Say(t testing.TB, conn net.Conn, commands ...string) string {
	t.Helper()
	defer conn.Close()
	must.Succeed(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	go func() { _, _ = io.WriteString(conn, strings.Join(commands, "\r\n")+"\r\nmn\r\n") }()
	var replies strings.Builder
	for lines := bufio.NewReader(conn); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("after %.200q: %v", replies.String(), err)
		}
		if line == "MN\r\n" {
			return strings.TrimSuffix(replies.String(), "\r\n")
		}
		replies.WriteString(line)
	}
}
