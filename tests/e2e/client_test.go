//go:build e2e

package e2e_test

import (
	"fmt"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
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

// dial opens one plain connection, for what gomemcache does not expose. It is patient, since specs flood a server.
func dial(server string) *Session {
	GinkgoHelper()
	var session *Session
	Eventually(func() (err error) { // kube-proxy can be behind the cache's status
		session, err = Binding{}.Open(server)
		return err
	}).Should(Succeed())
	DeferCleanup(func() { _ = session.Close() })
	session.Timeout = 2 * time.Minute
	Expect(session.SetDeadline(time.Now().Add(session.Timeout))).To(Succeed()) // for direct writes
	return session
}
