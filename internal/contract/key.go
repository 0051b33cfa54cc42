package contract

import "time"

// LastKeyFile is where the handover Secret has a LastKey, for as long as that counts.
const LastKeyFile = "last-key"

// KeyOverlap is for how long a replaced key still counts, since the kubelets update their pods at different times.
const KeyOverlap = 10 * time.Minute

// LastKey is the handover key before the present one.
type LastKey struct {
	Key        []byte    `json:"key"`
	ReplacedAt time.Time `json:"replacedAt"`
	// Until is later than KeyOverlap if a pod was stopping by then, since a kubelet updates no such pod's Secret.
	Until time.Time `json:"until"`
}
