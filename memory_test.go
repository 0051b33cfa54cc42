package main

import (
	"runtime/debug"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheHeapLeavesRoomUnderTheContainersLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for container, heap := range map[int64]int64{256: 192, 1024: 960, 96: 48} {
		debug.SetMemoryLimit(container << 20)
		leaveRoomForTheProgram()
		NewWithT(t).Expect(debug.SetMemoryLimit(-1) >> 20).To(Equal(heap))
	}
}
