//go:build agent

// Package size_test measures how true a shard's curve is, and what its samples cost.
package size_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/example/memcached-operator/tests/internal/rig"
)

var agent string

// The agent has its faults, so that it can be had without sampling.
func TestMain(m *testing.M) { rig.ForTests(m, &agent) }

func newShard(b *testing.B, memoryMiB int) *rig.Pod {
	spec := rig.Spec{Memcached: []string{"-m", strconv.Itoa(memoryMiB)}}
	pod, _ := rig.InEachShard.Start(b, rig.Options{Agent: agent, DirectLink: true, Grace: time.Minute}, spec, 1)
	for pod.Curve().MemoryBytes == 0 {
		time.Sleep(100 * time.Millisecond)
	}
	return pod
}
