package relay

import (
	"errors"
	"io"
	"net"
	"time"

	"github.com/example/memcached-operator/internal/agent/client"
	"github.com/example/memcached-operator/internal/memcache/protocol"
)

// Terms number a stretch of time in which the pod serves the same keys from the same memcached. A router is told those
// keys as its link opens, sends no others, and is sent away when the terms end. So no request needs a check.
type Terms uint64

// Terms are the present ones.
func (r *Relay) Terms() Terms { return r.mode.Load().terms }

// EndTerms takes no further command from any router's link that is open.
func (r *Relay) EndTerms() {
	r.advance(func(next *mode) { next.terms++ })
	go r.wakeRouters()
}

// ServeRouter serves a router's link, until that or the terms end. It must have a CloseWrite method.
func (r *Relay) ServeRouter(conn net.Conn, terms Terms, binary bool) {
	r.gate.ServePeer(conn, func(c *client.Conn) {
		r.mu.Lock()
		r.routers[c] = terms
		r.mu.Unlock()

		s := newSession(r, c, Login{})
		s.terms = terms
		s.parser.FromRouter(binary)
		s.run()

		r.mu.Lock()
		delete(r.routers, c)
		r.mu.Unlock()
	})
}

// SwallowsDisputed reports whether memcached drops the value of a malformed storage command. It fails unless the
// relay can serve a link.
func (r *Relay) SwallowsDisputed() (bool, error) {
	backend := r.mode.Load().backend
	if backend == nil || r.gate.Draining() {
		return false, errNoBackend
	}
	return backend.swallowsDisputed()
}

func (r *Relay) isRouter(c *client.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.routers[c] != 0
}

// wakeRouters has idle links end too, since that is how a router learns of keys that the shard has gained.
func (r *Relay) wakeRouters() {
	const interval = 10 * time.Millisecond
	for outdated := true; outdated; time.Sleep(interval) {
		outdated = false
		r.mu.Lock()
		for c, terms := range r.routers {
			if terms != r.Terms() {
				outdated = true
				c.Wake()
			}
		}
		r.mu.Unlock()
	}
}

func (s *session) termsHaveEnded() bool {
	backend := s.mode.backend
	return s.terms != s.mode.terms || backend == nil || backend.isSuccessor() || s.client.Draining() || s.client.HungUp()
}

// sayGoodbye names the last request that was carried out, so that the router can send the rest elsewhere. After a fault
// the link has been hung up on, and says nothing.
func (s *session) sayGoodbye() error {
	if err := s.exchange(); err != nil {
		return err
	}
	s.returnLink()
	_, err := s.client.Write(protocol.Goodbye(s.parser.Binary(), s.taken))
	s.client.HangUp()
	// Closing with unread input would reset the connection, and the goodbye could be lost.
	for deadline := time.Now().Add(lingerTime); err == nil; {
		_, err = s.client.Read(s.own[:], deadline)
	}
	return errors.Join(err, io.EOF)
}
