package rig

import (
	"fmt"
	"slices"

	"github.com/prometheus/procfs"

	"github.com/example/memcached-operator/internal/contract"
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
	p.shard.t.Helper()
	status, err := p.proc().NewStatus()
	must.Succeed(p.shard.t, err)
	const mib = 1 << 20
	memory := Memory{Resident: float64(status.VmRSS) / mib, Peak: float64(status.VmHWM) / mib}
	for _, socket := range p.sockets() {
		memory.Sockets += float64(socket.queued) / mib
	}
	return memory
}

// Links counts those that the agent has dialled. It needs Linux's /proc.
func (p *Pod) Links() (count int) {
	p.shard.t.Helper()
	for _, socket := range p.sockets() {
		if socket.remotePort == contract.LinkPort {
			count++
		}
	}
	return count
}

func (p *Pod) proc() procfs.Proc {
	process, err := procfs.NewProc(p.Process().Pid)
	must.Succeed(p.shard.t, err)
	return process
}

type tcpSocket struct{ queued, remotePort uint64 }

// sockets go by inode, since the kernel's list repeats one if others come and go while it is read.
func (p *Pod) sockets() map[uint64]tcpSocket {
	t := p.shard.t
	files, err := p.proc().FileDescriptorTargets()
	must.Succeed(t, err)
	host, err := procfs.NewDefaultFS()
	must.Succeed(t, err)
	all, err := host.NetTCP() //nolint:staticcheck // its replacement is netlink, which needs another module
	must.Succeed(t, err)

	slices.Sort(files)
	own := map[uint64]tcpSocket{}
	for _, socket := range all {
		if _, isOwn := slices.BinarySearch(files, fmt.Sprintf("socket:[%d]", socket.Inode)); isOwn {
			own[socket.Inode] = tcpSocket{socket.TxQueue + socket.RxQueue, socket.RemPort}
		}
	}
	return own
}
