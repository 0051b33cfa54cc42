package credentials

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"
)

// RecordKey is where the cache's handover Secret has its Record, as JSON.
const RecordKey = "logins"

// DefaultOverlap is for how long a replaced password counts.
const DefaultOverlap = 10 * time.Minute

// MountLag is how soon every kubelet has given its pods a changed Secret.
const MountLag = 2 * time.Minute

// Record has the logins that count, so that a pod knows those that were replaced before it started. Only the operator
// makes one. Fields may be added, but never changed.
type Record struct {
	// Version grows with each change. From the second on, it is the Unix time of that in milliseconds.
	Version int64 `json:"version"`
	// OverlapSeconds is the spec's.
	OverlapSeconds int64      `json:"overlapSeconds"`
	Logins         []Recorded `json:"logins"`
}

// Recorded is one login.
type Recorded struct {
	// Additional names its Secret, unless that is the spec's secretName.
	Additional string `json:"additional,omitempty"`
	Digest     Digest `json:"digest"`
	// Until is set once it has been replaced. It is the Unix time at which it stops counting.
	Until int64 `json:"until,omitempty"`
}

// Digest stands for a username and its password.
type Digest string

// Digest needs no comparison in constant time, since how long that takes tells nothing of the password.
func (l Login) Digest() Digest {
	sum := sha256.Sum256([]byte(l.Username + "\x00" + l.Password))
	return Digest(hex.EncodeToString(sum[:]))
}

// Next returns the record once these are the current logins. One that is no longer among them has been replaced if its
// Secret still is, and otherwise stops counting at once.
func (r Record) Next(current []Recorded, overlap time.Duration, now time.Time) Record {
	next := Record{Version: r.Version, OverlapSeconds: int64(overlap.Seconds()), Logins: slices.Clone(current)}
	for _, old := range r.Logins {
		if old.Until == 0 || old.Until > now.Unix()+next.OverlapSeconds {
			old.Until = now.Unix() + next.OverlapSeconds
		}
		if slices.ContainsFunc(current, func(c Recorded) bool { return c.Additional == old.Additional }) &&
			!slices.ContainsFunc(current, func(c Recorded) bool { return c.Digest == old.Digest }) {
			next.Logins = append(next.Logins, old)
		}
	}
	if next.OverlapSeconds == r.OverlapSeconds && slices.Equal(next.Logins, r.Logins) {
		return r
	}
	// Those that have run out go only with another change, so that a cache at rest is not written to. A pod that still had
	// one mounted would take it for newer than the record.
	next.Logins = slices.DeleteFunc(next.Logins, func(l Recorded) bool {
		return l.Until != 0 && l.Until <= now.Add(-MountLag).Unix()
	})
	next.Version = 1
	if r.Version > 0 {
		next.Version = max(r.Version+1, now.UnixMilli())
	}
	return next
}
