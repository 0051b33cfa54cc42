package router

import (
	"context"
	"sync"
	"time"
)

// Reconnection has a router's clients connect anew, once the cache's one address has been withdrawn. Those that came
// through it must not stay while shards serve any key, and nothing tells them from the others.
type Reconnection struct {
	Router *Router
	// After is for kube-proxy to move on, and Within is when to reset the clients that stall.
	After, Within time.Duration

	mutex       sync.Mutex
	asked, done int64
}

// Ask takes a notice's Reconnect, and returns the last that has been carried out.
func (r *Reconnection) Ask(generation int64) (done int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if generation != r.asked && generation != 0 {
		time.AfterFunc(r.After, func() { r.run(generation) })
	}
	r.asked = generation
	return r.done
}

func (r *Reconnection) run(generation int64) {
	r.mutex.Lock()
	takenBack := r.asked != generation
	r.mutex.Unlock()
	if takenBack {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.Within)
	defer cancel()
	r.Router.disconnect(ctx, 0)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.done = max(r.done, generation)
}
