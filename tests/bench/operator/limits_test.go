//go:build bench

package operator_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// With promisedSize caches, the operator has them ready at rateFloor of the bare client's rate, in under memoryLimit.
const (
	promisedSize = 1000
	rateFloor    = 0.7
	memoryLimit  = 256 // MiB
)

func expectRate(t, limit trial) {
	GinkgoHelper()
	if t.size == promisedSize {
		Expect(t.rate(limit)).To(BeNumerically(">=", rateFloor), "the operator's share of the bare client's rate")
		Expect(t.doneByHalfTime()).To(BeNumerically(">=", 0.2), "the share of the caches that are READY at half time")
	}
}

func expectMemory(size int, peak float64) {
	GinkgoHelper()
	if size == promisedSize {
		Expect(peak).To(BeNumerically("<", memoryLimit), "the operator's peak memory, in MiB")
	}
}
