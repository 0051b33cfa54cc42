package sizing

import "github.com/example/memcached-operator/internal/contract"

const (
	// RoutedConnections is the number of clients for which to size the agent of a shard that has only routers' links.
	RoutedConnections = 256

	// ClientBytes is the agent's allowance for a client that sends small requests, and reads their replies.
	ClientBytes = 8 * KiB
	// TLSBytes comes on top for each connection with TLS.
	TLSBytes = 64 * KiB

	usageBytes = 4 * MiB
	// copyBytes are two sets of noted keys, a snapshot of the keys' usage, and the index of the listing.
	copyBytes = 80 * MiB
)

// Memory is an agent's, in MiB.
type Memory struct {
	// Steady is with every client busy, and Peak with every buffer full.
	Steady, Peak int64
	// Sockets is the part of Peak that the kernel holds. Under cgroup v2 it counts against the container's limit.
	Sockets int64
}

// Router is the memory of an agent with no memcached.
func Router(connections int32, tls bool, maxItemBytes int64) Memory {
	clients, client := int64(connections), ClientBytes
	if tls {
		client += TLSBytes
	}
	// A request is also copied to its link, and a buffer may be a quarter larger than what it holds.
	shared := 2*int64(contract.SharedRequestBytes(int(maxItemBytes))) +
		int64(contract.SharedReplyBytes(int(maxItemBytes)))*5/4 + contract.MaxLoops*contract.SpareBytes
	m := Memory{
		Steady:  AgentMiB + clients*client/MiB,
		Sockets: (contract.LinksSocketBytes + clients*2*contract.ClientSocketBytes) / MiB,
	}
	m.Peak = m.Steady + m.Sockets + (shared+clients*(contract.OwnRequestBytes+contract.OwnReplyBytes))/MiB
	return m
}

// Shard is that of one with a relay too, whose Peak is at the height of a handover.
func Shard(connections int32, tls bool, maxItemBytes int64) Memory {
	m := Router(connections, tls, maxItemBytes)
	m.Steady, m.Peak = m.Steady+usageBytes/MiB, m.Peak+(usageBytes+copyBytes)/MiB
	return m
}

// RelayMiB is the agent's memory with Handover: with every client busy, and at the height of a handover.
func RelayMiB(connections int32, tls bool) (steady, peak int64) {
	clients, links, client := int64(connections), int64(min(2*connections, 256)), 32*KiB
	if tls {
		client += TLSBytes
	}
	steady = AgentMiB + (usageBytes+links*80*KiB+clients*client)/MiB
	return steady, steady + (copyBytes+links*TLSBytes+clients*32*KiB)/MiB
}

// RouterMiB is a router's memory: with every client busy, and with every buffer full.
func RouterMiB(connections int32, tls bool, maxItemBytes int64) (steady, peak int64) {
	clients, client := int64(connections), 32*KiB
	if tls {
		client += TLSBytes
	}
	steady = AgentMiB + clients*client/MiB
	return steady, steady + (128*MiB+max(32*MiB, 2*maxItemBytes)+clients*96*KiB)/MiB
}

// RelayedConnections is the number of clients for which to size a memcached behind a relay.
func RelayedConnections(connections int32) int32 { return min(2*connections, 2048) + AgentConnections + 8 }
