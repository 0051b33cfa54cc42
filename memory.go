package main

import "runtime/debug"

// programBytes is what the program's own pages take, and some to spare.
const programBytes = 64 << 20

// leaveRoomForTheProgram lowers GOMEMLIMIT, which the manifests set to the container's limit. Go counts only the memory
// that it manages. Collections are then rare, until the watched objects come near the limit.
func leaveRoomForTheProgram() {
	limit := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(max(limit-programBytes, limit/2))
}
