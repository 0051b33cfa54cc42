package sizing

import "github.com/example/memcached-operator/internal/contract"

const (
	// steadyMiB is what a router takes with no client, and some more. Only its limits have spareMiB too.
	steadyMiB = 32
	spareMiB  = AgentMiB - steadyMiB

	// ClientBytes is the agent's allowance for a client that sends small requests, and reads their replies.
	ClientBytes = 8 * KiB
	// TLSBytes comes on top for each connection with TLS.
	TLSBytes = 64 * KiB

	// A pod that reserves its whole limit does so for floodingClients that fill all their buffers at once. Each further
	// one gets busyBytes in the process, and again in its socket.
	floodingClients, busyBytes = 1024, 16 * KiB

	// The lowest limit of a router has room for replies and spare buffers, and for values on their way in.
	leastSharedBytes, leastValueBytes = 128 * MiB, 32 * MiB

	usageBytes = 4 * MiB
	// copyBytes are two sets of noted keys, a snapshot of the keys' usage, and the index of the listing.
	copyBytes = 80 * MiB
)

// RelayedConnections is the number of clients for which to size a memcached behind a relay. That has about a hundred
// connections at most, whose sockets hold more than a client's.
func RelayedConnections(connections int32) int32 {
	const most, copies = 512, 8
	return min(2*connections, most) + AgentConnections + copies
}

// Memory is an agent's, in MiB.
type Memory struct {
	// Steady is with every client busy. Least is the lowest limit that a spec may set.
	Steady, Least int64
	// Peak is with every buffer full, and Reserved with those of only floodingClients.
	Peak, Reserved int64
	// Heap is the part of Reserved that the process holds. The rest is sockets, which count under cgroup v2.
	Heap int64
}

// Sidecar is the memory of the agent beside a bare memcached.
var Sidecar = Memory{Steady: AgentMiB, Least: AgentMiB, Peak: AgentMiB, Reserved: AgentMiB, Heap: AgentMiB}

// Router is that of one with no memcached.
func Router(connections int32, tls bool, maxItemBytes int64) Memory {
	const sockets, buffers = 2 * contract.ClientSocketBytes, contract.OwnRequestBytes + contract.OwnReplyBytes
	clients, client := int64(connections), ClientBytes
	if tls {
		client += TLSBytes
	}
	flooding := min(clients, floodingClients)
	// A request is also copied to its link, and a buffer may be a quarter larger than what it holds.
	shared := 2*int64(contract.SharedRequestBytes(int(maxItemBytes))) +
		int64(contract.SharedReplyBytes(int(maxItemBytes)))*5/4 + contract.MaxLoops*contract.SpareBytes + contract.OwedBytes

	m := Memory{Steady: steadyMiB + clients*client/MiB}
	m.Least = m.Steady + spareMiB + (leastSharedBytes+max(leastValueBytes, 2*maxItemBytes))/MiB
	m.Heap = m.Steady + spareMiB + (shared+flooding*buffers+(clients-flooding)*busyBytes)/MiB
	m.Reserved = m.Heap + (contract.LinksSocketBytes+flooding*sockets+(clients-flooding)*busyBytes)/MiB
	m.Peak = m.Reserved + (clients-flooding)*(buffers+sockets-2*busyBytes)/MiB
	return m
}

// Shard is that of one with a relay too, at the height of a handover. Its Least has no room for a flood, since stored
// specs may set a limit that low.
func Shard(connections int32, tls bool, maxItemBytes int64) Memory {
	const always, moving = usageBytes / MiB, (usageBytes + copyBytes) / MiB
	m := Router(connections, tls, maxItemBytes)
	return Memory{
		Steady: m.Steady + always, Least: m.Steady + spareMiB + moving + 2*max(maxItemBytes-MiB, 0)/MiB,
		Peak: m.Peak + moving, Reserved: m.Reserved + moving, Heap: m.Heap + moving,
	}
}

// BackupConnections are those with which an agent reads its memcached for every backup at once, and watches it.
const BackupConnections = 3 * contract.MaxBackups

// WithBackups adds room for a backup's first copy beside a move, and for the noted keys and held replies of the others.
func (m Memory) WithBackups() Memory {
	const backups = 2 * copyBytes / MiB
	m.Peak, m.Reserved, m.Heap = m.Peak+backups, m.Reserved+backups, m.Heap+backups
	return m
}
