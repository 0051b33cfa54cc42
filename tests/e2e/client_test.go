//go:build e2e

package e2e_test

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/fixture"
)

// connect returns a client once every server answers. gomemcache resolves each name only here.
func connect(servers ...string) *memcache.Client {
	GinkgoHelper()
	var list memcache.ServerList
	Eventually(func() error { return list.SetServers(servers...) }).Should(Succeed())
	c := memcache.NewFromSelector(&list)
	c.Timeout = 5 * time.Second
	DeferCleanup(c.Close)
	Eventually(c.Ping).Should(Succeed())
	return c
}

// fill stores n keys, each with its own name as its value.
func fill(servers []string, n int) []string {
	GinkgoHelper()
	c := connect(servers...)
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprint("key-", i)
		Expect(c.Set(&memcache.Item{Key: keys[i], Value: []byte(keys[i])})).To(Succeed())
	}
	return keys
}

// hits reads keys that fill stored, with a client of its own.
func hits(servers, keys []string) map[string]*memcache.Item {
	GinkgoHelper()
	items := Must(connect(servers...).GetMulti(keys))
	for key, item := range items {
		Expect(string(item.Value)).To(Equal(key))
	}
	return items
}

func expectServing(cache Cache) {
	GinkgoHelper()
	Expect(cache.Servers()).NotTo(BeEmpty())
	for _, server := range cache.Servers() {
		Expect(hits([]string{server}, fill([]string{server}, 1))).To(HaveLen(1))
	}
}

// session is one connection, for what gomemcache does not expose.
type session struct {
	net.Conn
	replies *bufio.Reader
}

func dial(server string) session {
	GinkgoHelper()
	conn := Must(net.DialTimeout("tcp", server, 5*time.Second))
	DeferCleanup(func() { _ = conn.Close() })
	Expect(conn.SetDeadline(time.Now().Add(2 * time.Minute))).To(Succeed())
	return session{conn, bufio.NewReader(conn)}
}

// ask sends a command and returns the first line of the reply.
func (s session) ask(command string) (string, error) {
	if _, err := fmt.Fprintf(s, "%s\r\n", command); err != nil {
		return "", err
	}
	return s.replies.ReadString('\n')
}

func (s session) stat(name string) (value int64) {
	GinkgoHelper()
	found := false
	for line := Must(s.ask("stats")); line != "END\r\n"; line = Must(s.replies.ReadString('\n')) {
		if fields := strings.Fields(line); fields[1] == name {
			value, found = Must(strconv.ParseInt(fields[2], 10, 64)), true
		}
	}
	Expect(found).To(BeTrue(), "no stat %s", name)
	return value
}
