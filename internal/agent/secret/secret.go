// Package secret keeps the mounted Secrets of certificates and logins in force as they change.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/example/memcached-operator/internal/agent/shareddir"
	"github.com/example/memcached-operator/internal/agent/tasks"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// ErrUnreachable means that memcached has yet to hear of a change. It is no fault of the Secret's.
var ErrUnreachable = errors.New("memcached cannot be reached")

// User is what a Secret is for.
type User interface {
	// Stage checks the contents, and puts them where they are read. On an error, nothing has changed.
	Stage(credentials.Data) error
	// Activate has memcached read what was staged.
	Activate() error
}

// secret keeps a mounted Secret in force, or else its last good contents. Those are saved, so that a broken
// Secret also does no harm when a container restarts.
type secret struct {
	name  string
	mount string
	keys  []string
	user  User
	dir   shareddir.Dir

	seen credentials.Data // what was last read from the mount
	good credentials.Data // what memcached last accepted
	// staged is what memcached has yet to hear of, if anything.
	staged credentials.Data
	// unheard counts the polls for which that has been so.
	unheard int

	reloads, failures prometheus.Counter
	successful        prometheus.Gauge
}

// Keeper is what a pod's Secrets are kept with.
type Keeper struct {
	// Dir has their last good contents, and Tasks look for changes.
	Dir     shareddir.Dir
	Tasks   *tasks.Group
	Metrics prometheus.Registerer
}

// keep fails unless the Secret is usable, or has been in this pod.
func (k Keeper) keep(name, mount string, user User, keys ...string) error {
	metrics, labels := promauto.With(k.Metrics), prometheus.Labels{"secret": name}
	s := &secret{
		name: name, mount: mount, keys: keys, user: user, dir: k.Dir,
		reloads: metrics.NewCounter(prometheus.CounterOpts{
			Name: "memcached_agent_reloads_total", ConstLabels: labels, Help: "Changes to a Secret that took effect.",
		}),
		failures: metrics.NewCounter(prometheus.CounterOpts{
			Name: "memcached_agent_reload_failures_total", ConstLabels: labels, Help: "Changes to a Secret that were refused.",
		}),
		successful: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "memcached_agent_last_reload_successful", ConstLabels: labels,
			Help: "0 while a Secret is refused, and its last good contents stay in use.",
		}),
	}
	k.Tasks.AddEverySecond(s.poll)
	return s.start()
}

func (s *secret) start() error {
	s.successful.Set(1)
	if saved, err := s.dir.Read(s.savedName()); err == nil {
		if err := json.Unmarshal(saved, &s.good); err != nil {
			return fmt.Errorf("reading %s: %w", s.savedName(), err)
		}
		s.seen, s.staged = s.good, s.good
		return s.user.Stage(s.good)
	}
	s.seen = s.read()
	if err := s.user.Stage(s.seen); err != nil {
		return fmt.Errorf("the %s Secret cannot be used: %w", s.name, err)
	}
	s.staged = s.seen
	return s.save(s.seen)
}

func (s *secret) poll() {
	if data := s.read(); !sameData(data, s.seen) {
		s.seen = data
		if err := s.user.Stage(data); err != nil {
			s.refuse(err)
		} else {
			s.staged, s.unheard = data, 0
		}
	}
	if s.staged == nil {
		return
	}

	switch err := s.user.Activate(); {
	case errors.Is(err, ErrUnreachable):
		// A server that has no connection left for the agent goes on with what it had.
		const patience = 5
		if s.unheard++; s.unheard == patience && !sameData(s.staged, s.good) {
			s.refuse(err)
		}
	case err == nil:
		s.accept()
	case sameData(s.staged, s.good):
		s.staged = nil
		s.refuse(err)
	default:
		// memcached may have taken a part of it, and cannot serve until it has the last good one again.
		s.staged = s.good
		s.refuse(errors.Join(err, s.user.Stage(s.good), s.user.Activate()))
	}
}

func (s *secret) accept() {
	if sameData(s.staged, s.seen) {
		s.successful.Set(1)
	}
	if !sameData(s.staged, s.good) {
		if err := s.save(s.staged); err != nil {
			slog.Error("Could not save a Secret's contents", "secret", s.name, "error", err)
			return
		}
		s.reloads.Inc()
		slog.Info("Reloaded", "secret", s.name)
	}
	s.staged = nil
}

func (s *secret) refuse(err error) {
	s.failures.Inc()
	s.successful.Set(0)
	slog.Error("Could not reload a Secret; its last good contents stay in use", "secret", s.name, "error", err)
}

func (s *secret) savedName() string { return s.name + ".json" }

func (s *secret) save(data credentials.Data) error {
	text, err := json.Marshal(data)
	if err = cmp.Or(err, s.dir.Write(s.savedName(), text)); err == nil {
		s.good = data
	}
	return err
}

// read takes all keys from one version of the Secret: the kubelet replaces the folder that its links lead
// to. What cannot be read is left empty, for Stage to name.
func (s *secret) read() credentials.Data {
	dir := s.mount
	if first, err := filepath.EvalSymlinks(filepath.Join(dir, s.keys[0])); err == nil {
		dir = filepath.Dir(first)
	}
	data := credentials.Data{}
	for _, key := range s.keys {
		data[key], _ = os.ReadFile(filepath.Join(dir, key))
	}
	return data
}

func sameData(a, b credentials.Data) bool { return maps.EqualFunc(a, b, bytes.Equal) }
