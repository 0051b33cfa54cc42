package contract

import "time"

// LastKeysFile is where the handover Secret lists each LastKey that still counts, the newest first.
const LastKeysFile = "last-keys"

// KeyOverlap is for how long a replaced key still counts, since the kubelets update their pods at different times.
const KeyOverlap = 10 * time.Minute

// LastKey is a handover key that has been replaced.
type LastKey struct {
	Key        []byte    `json:"key"`
	ReplacedAt time.Time `json:"replacedAt"`
	// Until is later than KeyOverlap if a pod was stopping by then, since a kubelet updates no such pod's Secret.
	Until time.Time `json:"until"`
}
