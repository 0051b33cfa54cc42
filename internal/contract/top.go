package contract

import "net/netip"

// TopStats is the group of stats with which a router tells what its clients ask for most. Each value is a TopRow, as
// JSON. It is on the clients' port, so that only one who could read the values sees any key.
const TopStats = "top"

// TopRows is how many of each kind a router tells, by requests and again by bytes.
const TopRows = 20

// TopKind is what a TopRow is about.
type TopKind string

// The kinds. A total has no name.
const (
	TopKey    TopKind = "key"
	TopPrefix TopKind = "prefix"
	TopClient TopKind = "client"
	TopTotal  TopKind = "total"
)

// TopRow is a share of the last few seconds' traffic, estimated from a sample. A get counts once for each of its keys.
type TopRow struct {
	Kind TopKind `json:"kind"`
	// Name is the key, the prefix, or the client's address.
	Name []byte `json:"name,omitempty"`
	// Requests and Bytes are per second.
	Requests float64 `json:"requests"`
	Bytes    float64 `json:"bytes"`
	// Sender has sent the most of those requests.
	Sender         netip.Addr `json:"sender,omitzero"`
	SenderRequests float64    `json:"senderRequests,omitempty"`
}
