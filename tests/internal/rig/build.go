package rig

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// BuildAgent compiles the agent into dir, with flags such as "-tags=faults".
func BuildAgent(dir string, flags ...string) (string, error) {
	path := filepath.Join(dir, "agent")
	const program = "github.com/example/memcached-operator/cmd/agent"
	args := slices.Concat([]string{"build", "-o", path}, flags, []string{program})
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the agent: %w\n%s", err, output)
	}
	return path, nil
}

// ForTests runs tests that mostly wait, with an agent that has the tag `faults` and, if they do, the race detector.
func ForTests(m *testing.M, agent *string) {
	_ = flag.Set("test.parallel", "8")
	flags := []string{"-tags=faults"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	runWith(m, agent, flags...)
}

// ForBenchmarks runs them with the agent as it is released.
func ForBenchmarks(m *testing.M, agent *string) { runWith(m, agent) }

func runWith(m *testing.M, agent *string, flags ...string) {
	dir, err := os.MkdirTemp("", "agent")
	if err == nil {
		*agent, err = BuildAgent(dir, flags...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}
