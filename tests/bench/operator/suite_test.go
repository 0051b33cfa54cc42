//go:build bench

// Package operator_test measures the operator on a real control plane, beside the operator that operator-sdk
// scaffolds and a client with no logic at all. A spec fails only for a wrong result, never for a slow one.
package operator_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/tests/internal/fixture"
)

var (
	caches = flag.Int("caches", 1000, "Number of caches in the large trials. The small ones have a tenth.")

	ctx           = context.Background()
	began         = time.Now()
	managerBinary string
	tables        strings.Builder
)

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "operator benchmark")
	fmt.Printf("\n%d cores, shared by all the programs\n%s", runtime.NumCPU(), &tables)
}

var _ = BeforeSuite(func() {
	Expect(*caches).To(BeNumerically(">=", 10), "BENCH_CACHES")
	Expect(os.Getenv("LOCALBIN")).NotTo(BeEmpty(), "run this with `make bench-operator`")
	managerBinary = BuildManager()
	simulateAgents()
})

func inBin(path string) string { return filepath.Join(os.Getenv("LOCALBIN"), path) }

func progress(format string, args ...any) {
	fmt.Printf("%4.0f s  %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}

// table adds one to those that end the output. Its cells are separated by tabs.
func table(title string, rows ...string) {
	fmt.Fprintf(&tables, "\n%s\n", title)
	w := tabwriter.NewWriter(&tables, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, "  "+row)
	}
	Expect(w.Flush()).To(Succeed())
}
