//go:build agent

// Package router_test measures the agent's data path, beside twemproxy and memcached alone in the same run.
package router_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/rig"
)

var agent string

func TestMain(m *testing.M) { rig.ForBenchmarks(m, &agent) }

var spec = rig.Spec{Memcached: []string{"-m", "1024"}}

func options() rig.Options { return rig.Options{Agent: agent, DirectLink: true, Grace: time.Minute} }

func median[T cmp.Ordered](figures []T) T {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}

// misses returns a stand-in for Errorf in b's sub-benchmarks, since one that fails prints no figures.
func misses(b *testing.B) (miss func(sub *testing.B, format string, args ...any)) {
	var missed []string
	b.Cleanup(func() {
		if len(missed) > 0 {
			b.Error("missed:\n" + strings.Join(missed, "\n"))
		}
	})
	return func(sub *testing.B, format string, args ...any) {
		missed = append(missed, sub.Name()+": "+fmt.Sprintf(format, args...))
	}
}
