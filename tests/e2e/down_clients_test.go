//go:build e2e && linux

package e2e_test

import (
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	cachev1 "github.com/example/memcached-operator/api/v1"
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
)

var _ = Describe("With one shard of three down", Label("bad-days", "clients", "local"), func() {
	It("real clients go on with the other two", func() {
		s := newStocked("replicas: 3", history.Stock{Keys: 1})
		server := s.Servers()[0]
		Expect(site("Django", djangoSite).users(server, "in", 0, 300)).To(Equal(300))
		Expect(site("PHP", phpSite).users(server, "in", 0, 300)).To(Equal(300))

		s.Annotate(cachev1.PausedAnnotation, "true")
		kubectl("", "scale", "deployment/pages-0", "--replicas=0")
		kubectl("", "delete", "pod", s.pod.Name, "--grace-period=1")
		for name, program := range map[string]example{
			"Django": site("Django", djangoPages), "PHP": site("PHP", phpUsers),
			"pymemcache, on its defaults": {"python", pymemcacheKeys},
		} {
			output, err := program.command("MEMCACHED_SERVERS=" + server).CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s: %s", name, output)
			Expect(strconv.Atoi(strings.TrimSpace(string(output)))).To(BeNumerically("~", 200, 30), name)
		}
	})
})
