//go:build chaos

package faults_test

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// fault is something that goes wrong from a point in a run on.
type fault struct {
	name   string
	strike func(*run)
}

var watched = []string{
	"memcacheds", "demos", "controllerrevisions", "deployments", "pods", "services", "secrets", "poddisruptionbudgets",
	"configmaps", "networkpolicies",
}

var errDropped = errors.New("the proxy drops this call")

// afterWrites calls a function with the number of each write that the API server has taken. If that returns
// false, the operator never hears the answer.
func (r *run) afterWrites(answer func(n int) bool) {
	var writes atomic.Int32
	r.proxy.intercept(func(c call) (*http.Response, error) {
		response, err := c.send()
		if err == nil && c.writes() && response.StatusCode < http.StatusMultipleChoices && !answer(int(writes.Add(1))) {
			_ = response.Body.Close()
			return nil, errDropped
		}
		return response, err
	})
}

// dieAfter kills the operator at each of the writes that a function picks.
func (r *run) dieAfter(picks func(n int) bool) {
	r.afterWrites(func(n int) bool {
		if picks(n) {
			r.strikes.Add(1)
			r.kill()
		}
		return !picks(n)
	})
}

var crashLoop = fault{"dies after every write", func(r *run) { r.dieAfter(func(int) bool { return true }) }}

// Half of the kinds lag, each by its own time, so the operator sees some effects before their causes.
var staleCache = fault{"has a stale cache", func(r *run) {
	for _, i := range r.dice.Perm(len(watched))[:len(watched)/2] {
		r.proxy.delay(watched[i], r.between(200*time.Millisecond, time.Second))
		r.strikes.Add(1)
	}
}}

var missedEvents = fault{"misses events", func(r *run) {
	for _, i := range r.dice.Perm(len(watched))[:len(watched)/2] {
		r.proxy.delay(watched[i], time.Hour)
		r.after(r.between(500*time.Millisecond, 2*time.Second), func() {
			r.proxy.expire(watched[i])
			r.strikes.Add(1)
		})
	}
}}

var refusals = fault{"gets conflicts, 429s and 500s", func(r *run) { r.refuse() }}

// The worst pair: a write whose answer was lost, and a cache that does not show it yet.
var refusalsAndLag = fault{"gets errors while its cache is stale", func(r *run) {
	staleCache.strike(r)
	r.refuse()
}}

// refuse fails the first write, and then one call in five until a dozen have failed. The operator doubles its
// wait after each failure in a row, so with no end to them a run could take any time.
func (r *run) refuse() {
	var mu sync.Mutex
	dice, failures := rand.New(rand.NewPCG(r.dice.Uint64(), 0)), 0
	pick := func(c call) int {
		mu.Lock()
		defer mu.Unlock()
		if failures == 0 && c.writes() || failures > 0 && failures < 12 && c.Resource != "events" && dice.IntN(5) == 0 {
			failures++
			r.strikes.Add(1)
			return dice.IntN(5)
		}
		return -1
	}
	r.proxy.intercept(func(c call) (*http.Response, error) {
		switch kind := pick(c); {
		case kind < 0:
			return c.send()
		case kind == 0 && c.writes():
			return refusal(apierrors.NewConflict(schema.GroupResource{Resource: c.Resource}, c.Name, errDropped))
		case kind == 1:
			return refusal(apierrors.NewTooManyRequests(errDropped.Error(), 0))
		case kind > 2 && c.writes():
			// The write takes effect all the same, as when etcd answers too late.
			if response, err := c.send(); err == nil {
				_ = response.Body.Close()
			}
		}
		return refusal(apierrors.NewInternalError(errDropped))
	})
}

// The operator's next status is then worked out from one that has since been replaced.
var lostStatus = fault{"loses the answers to its status writes while its cache is stale", func(r *run) {
	r.proxy.delay("memcacheds", 2*time.Second)
	r.proxy.intercept(func(c call) (*http.Response, error) {
		response, err := c.send()
		if err == nil && c.Subresource == "status" {
			r.strikes.Add(1)
			_ = response.Body.Close()
			return nil, errDropped
		}
		return response, err
	})
}}

var outage = fault{"loses the API server for a while", func(r *run) {
	last, length := 1+r.dice.IntN(r.writes), r.between(time.Second, 4*time.Second)
	r.afterWrites(func(n int) bool {
		if n == last {
			r.strikes.Add(1)
			r.proxy.intercept(func(call) (*http.Response, error) { return nil, errDropped })
			r.after(0, r.proxy.server.CloseClientConnections)
			r.after(length, func() { r.proxy.intercept(nil) })
		}
		return n != last
	})
}}
