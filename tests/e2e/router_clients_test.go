//go:build e2e

package e2e_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// Each site logs the users from FIRST to LAST in or out, or counts those that are logged in.
const (
	djangoSite = `
from django.contrib.sessions.backends.cache import SessionStore
action, first, last = "ACTION", FIRST, LAST
sessions = [SessionStore("django-user-%d" % user) for user in range(first, last)]
for session in sessions:
    if action == "in":
        session._session_cache = {"user": session.session_key}
        session.save(must_create=True)
    elif action == "out":
        session.flush()
print(sum("user" in session for session in sessions))
`
	phpSite = `
ob_start();
$count = 0;
for ($user = FIRST; $user < LAST; $user++) {
    session_id("php-user-$user");
    session_start() or exit(1);
    if ('ACTION' == 'in') $_SESSION['user'] = $user;
    if ('ACTION' == 'out') { session_destroy(); continue; }
    $count += isset($_SESSION['user']);
    session_write_close();
}
echo $count;
`
)

const phpSessions = "PHP's sessions"

func site(heading, code string) example {
	GinkgoHelper()
	language, settings := CodeBlockUnder("docs/connecting.md", heading)
	return example{language, settings + code}
}

func (e example) users(server, action string, first, last int) int {
	GinkgoHelper()
	e = e.with("ACTION", action).with("FIRST", strconv.Itoa(first)).with("LAST", strconv.Itoa(last))
	output, err := e.command("MEMCACHED_SERVERS=" + server).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	return Must(strconv.Atoi(strings.TrimSpace(string(output))))
}

var _ = Describe("Through a router", Label("router", "clients", "local"), func() {
	It("Django and PHP sites lose no session as the cache scales, and get none back", func() {
		s := newRouted("replicas: 3", history.Stock{Keys: 1})
		server, django, php := s.Servers()[0], site("Django", djangoSite), site(phpSessions, phpSite)
		withPylibmc := django.with("PyMemcacheCache", "PyLibMCCache").with(
			"dict(connect_timeout=1, timeout=1, retry_timeout=0, retry_attempts=math.inf, **options)",
			`{"behaviors": {"connect_timeout": 1000, "receive_timeout": 1_000_000}}`)
		Expect(django.users(server, "in", 0, 1000)).To(Equal(1000))
		Expect(php.users(server, "in", 0, 1000)).To(Equal(1000))
		s.scaleTo(5)
		for _, site := range []example{withPylibmc, php} {
			Expect(site.users(server, "count", 0, 1000)).To(Equal(1000))
			site.users(server, "out", 0, 500)
		}
		s.scaleTo(3)
		for _, site := range []example{django, withPylibmc, php} {
			Expect(site.users(server, "count", 0, 500)).To(BeZero())
			Expect(site.users(server, "count", 500, 1000)).To(Equal(500))
		}
	})

	It("twemproxy has no error to eject a server on, and is right at any address", func() {
		s := newRouted("replicas: 2", history.Stock{Keys: 1})
		address, config := FreeAddress(), filepath.Join(GinkgoT().TempDir(), "nutcracker.yml")
		Expect(os.WriteFile(config, fmt.Appendf(nil, `pages:
  listen: %s
  auto_eject_hosts: true
  server_failure_limit: 1
  timeout: 4000
  servers:
   - pages-0.%s.svc:11211:1
   - pages-1.%[2]s.svc:11211:1
`, address, ns.Name), 0o600)).To(Succeed())
		Start(exec.Command("/usr/sbin/nutcracker", "--conf-file", config,
			"--stats-addr", "127.0.0.1", "--stats-port", fmt.Sprint(FreePort())))
		Eventually(net.Dial).WithArguments("tcp", address).ShouldNot(BeNil())
		keys := fill([]string{address}, 100)
		Expect(hits(s.Servers(), keys)).To(HaveLen(100))

		s.dial = history.TCP(address)
		run := s.load(light)
		s.Change("{memory: 96Mi}")
		s.restsAt(2)
		s.scaleTo(3)
		wasUndisturbed(run, 0)
		Expect(hits([]string{address}, keys)).To(HaveLen(100))

		By("bringing back no old value when a shard fails")
		run = s.load(light)
		pod := Must(s.Pods())[0]
		Kill(pod, "memcached")
		Eventually(ns.Container(pod.Name, "memcached")).
			Should(And(HaveField("RestartCount", BeEquivalentTo(1)), HaveField("Ready", true)))
		s.restsAt(3)
		wasNeverStaleThroughACrash(run)
	})
})
