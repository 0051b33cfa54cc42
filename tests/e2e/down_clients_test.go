//go:build e2e && linux

package e2e_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// Each program tries 300 keys or users in one process, goes on after a failure, and prints for how many it worked.
const (
	djangoPages = `
import django
from django.http import HttpResponse
from django.test import Client
from django.urls import path
from django.views.decorators.cache import cache_page
settings.ROOT_URLCONF, settings.ALLOWED_HOSTS, settings.SECRET_KEY = __name__, ["*"], "test"
settings.MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware"]
django.setup()
def visit(request):
    request.session["visits"] = request.session.get("visits", 0) + 1
    return HttpResponse(request.session["visits"])
urlpatterns = [path("page/<n>", cache_page(60)(lambda request, n: HttpResponse(n))), path("visit", visit)]
browser = Client(raise_request_exception=False)
assert all(browser.get("/page/%d" % n).status_code == 200 for n in range(300))
import logging; logging.disable()
def is_known(user):
    browser.cookies["sessionid"] = "django-user-%d" % user
    response = browser.get("/visit")
    return response.status_code == 200 and browser.cookies["sessionid"].value == "django-user-%d" % user
print(sum(map(is_known, range(300))))
`
	phpUsers = `
ob_start();
$count = 0;
for ($user = 0; $user < 300; $user++) {
    session_id("php-user-$user");
    $_SESSION = [];
    if (@session_start()) {
        $count += isset($_SESSION['user']);
        @session_write_close();
    }
}
echo $count;
`
	pymemcacheKeys = `
import os
from pymemcache.client.hash import HashClient
cache = HashClient([os.environ["MEMCACHED_SERVERS"]])
def works(key):
    cache.set(key, "v")
    return cache.get(key) == b"v"
print(sum(works("key-%d" % n) for n in range(300)))
`
	phpMemcacheKeys = `
$count = 0;
for ($n = 0; $n < 300; $n++) {
    $count += @$cache->set("key-$n", "v") && @$cache->get("key-$n") === "v";
}
echo $count;
`
	nodeKeys = `
const ask = (command, ...args) => new Promise(done => cache[command](...args, (error, value) => done(value)));
(async () => {
  let count = 0;
  for (let n = 0; n < 300; n++) {
    count += await ask("set", "key-" + n, "v", 0) === true && await ask("get", "key-" + n) === "v";
  }
  console.log(count);
  cache.end();
})();
`
	javaKeys = `
int count = 0;
for (int n = 0; n < 300; n++) {
    try {
        if (cache.set("key-" + n, 0, "v").get() && "v".equals(cache.get("key-" + n))) count++;
    } catch (Exception failed) {}
}
System.out.println(count);
}}
`
)

// settingsThen replaces an example's commands, which begin with the first line that has its key.
func (e example) settingsThen(code string) example {
	GinkgoHelper()
	settings, _, found := strings.Cut(e.code, "greeting")
	Expect(found).To(BeTrue())
	e.code = settings[:strings.LastIndex(settings, "\n")] + code
	return e
}

var _ = Describe("With one shard of three down", Label("bad-days", "shard-down", "local", "slow"), func() {
	DescribeTable("real clients go on with the other two", func(spec string, fail func(*stocked)) {
		s := newStocked(spec, history.Stock{Keys: 1})
		server := s.Servers()[0]
		run := func(program example) string {
			GinkgoHelper()
			command := program.command("MEMCACHED_SERVERS=" + server)
			command.Stderr = GinkgoWriter
			return strings.TrimSpace(string(Must(command.Output())))
		}
		Expect(site("Django", djangoSite).users(server, "in", 0, 300)).To(Equal(300))
		Expect(site(phpSessions, phpSite).users(server, "in", 0, 300)).To(Equal(300))
		programs := map[string]example{
			"Django": site("Django", djangoPages), phpSessions: site(phpSessions, phpUsers),
			"pymemcache, on its defaults": {"python", pymemcacheKeys},
		}
		for heading, code := range map[string]string{
			"PHP's memcache extension": phpMemcacheKeys, "Node.js": nodeKeys, "spymemcached": javaKeys,
		} {
			Expect(run(exampleUnder(heading))).To(Equal("hello"), heading)
			programs[heading] = exampleUnder(heading).settingsThen(code)
		}

		fail(s)
		for _, name := range slices.Sorted(maps.Keys(programs)) {
			By(name)
			Expect(strconv.Atoi(run(programs[name]))).To(BeNumerically("~", 200, 30), name)
		}
	},
		Entry("when it is gone", "replicas: 3", func(s *stocked) {
			s.Annotate(cachev1.PausedAnnotation, "true")
			kubectl("", "scale", "deployment/pages-0", "--replicas=0")
			kubectl("", "delete", "pod", s.pod.Name, "--grace-period=1")
		}),
		Entry("when it is silent", "replicas: 3, router: {}", func(s *stocked) {
			inNetworkOf(s.pod, "iptables", "-I", "INPUT", "-p", "tcp", "-m", "multiport", "--dports", "9151,9153", "-j", "DROP")
		}))
})
