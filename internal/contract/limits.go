package contract

// What bounds a router's memory. The operator derives a pod's limit from these.
const (
	// MaxLoops is the most that an agent runs. Each has a link to every shard, and its own connections to memcached.
	MaxLoops = 4
	// SpareBytes bounds the buffers that each keeps for reuse.
	SpareBytes = 8 << 20

	// ClientSocketBytes bounds each of the two buffers of a client's socket.
	ClientSocketBytes = 64 << 10
	// LinksSocketBytes bounds those of all an agent's links: one from each loop to each of 256 shards has the least.
	LinksSocketBytes = 64 << 20

	// OwnRequestBytes is how much of its requests each client may have without the shared memory below.
	OwnRequestBytes = 64 << 10
	// OwnReplyBytes is the same for its replies.
	OwnReplyBytes = 16 << 10

	// OwedBytes bounds the deletes that a router remembers for shards that are down: about 16,000 keys of 30 bytes.
	OwedBytes = 4 << 20

	sharedReplyBytes = 64 << 20

	// ClosingConnections are those that are still being answered after their clients have closed.
	ClosingConnections = 256
)

// MaxRequestBytes is how much one client may send ahead: a get's line, a value, or a pipeline.
func MaxRequestBytes(maxItemBytes int) int { return max(16<<20, maxItemBytes+maxItemBytes/2) }

// SharedRequestBytes is a router's memory for the requests of all its clients.
func SharedRequestBytes(maxItemBytes int) int { return 2*MaxRequestBytes(maxItemBytes) + 16<<20 }

// SharedReplyBytes is its memory for the replies that they have yet to read.
func SharedReplyBytes(maxItemBytes int) int { return max(sharedReplyBytes, 2*maxItemBytes) }

// LinkSocketBytes bounds each buffer of a link's socket, in an agent that has dialled so many, or accepted so many.
func LinkSocketBytes(links int) int { return min(max(LinksSocketBytes/4/max(links, 1), 32<<10), 1<<20) }

// Descriptors is the fewest open files with which an agent starts. A cache of many shards needs more, for its links.
func Descriptors(connections int32) int32 {
	const own = 320 // for links, memcached, copies and probes
	return connections + ClosingConnections + own
}
