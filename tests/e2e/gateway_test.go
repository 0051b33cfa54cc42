//go:build e2e

package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/rest"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

// gateway stands before the API server, and passes no upgrade but WebSocket. It returns its URL.
func gateway() string {
	GinkgoHelper()
	config := rest.CopyConfig(cluster.Config)
	config.NextProtos = []string{"http/1.1"}
	proxy := httputil.NewSingleHostReverseProxy(Must(url.Parse(config.Host)))
	proxy.Transport = Must(rest.TransportFor(config))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if upgrade := r.Header.Get("Upgrade"); upgrade != "" && !strings.EqualFold(upgrade, "websocket") {
			http.Error(w, "upgrade not supported", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	return server.URL
}
