package rig

import (
	"fmt"
	"slices"

	"github.com/prometheus/procfs"

	"github.com/example/memcached-operator/tests/internal/must"
)

// Memory is an agent's, in MiB.
type Memory struct {
	// Peak is the most that has ever been resident.
	Resident, Peak float64
	// Sockets is what waits in its TCP sockets, which cgroup v2 charges to the container too.
	Sockets float64
}

// Memory needs Linux's /proc.
func (p *Pod) Memory() Memory {
	t := p.shard.t
	t.Helper()
	process, err := procfs.NewProc(p.Process().Pid)
	must.Succeed(t, err)
	status, err := process.NewStatus()
	must.Succeed(t, err)
	files, err := process.FileDescriptorTargets()
	must.Succeed(t, err)
	host, err := procfs.NewDefaultFS()
	must.Succeed(t, err)
	sockets, err := host.NetTCP() //nolint:staticcheck // its replacement is netlink, which needs another module
	must.Succeed(t, err)

	slices.Sort(files)
	// The list repeats a socket if others come and go while it is read.
	queued := map[uint64]uint64{}
	for _, socket := range sockets {
		if _, own := slices.BinarySearch(files, fmt.Sprintf("socket:[%d]", socket.Inode)); own {
			queued[socket.Inode] = socket.TxQueue + socket.RxQueue
		}
	}
	const mib = 1 << 20
	memory := Memory{Resident: float64(status.VmRSS) / mib, Peak: float64(status.VmHWM) / mib}
	for _, bytes := range queued {
		memory.Sockets += float64(bytes) / mib
	}
	return memory
}
