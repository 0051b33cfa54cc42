package role

import "time"

// Timing is what the pods of a shard may assume of their cluster. Every wait follows from it.
type Timing struct {
	// Scale is what the short waits are fractions of. All pods of a shard have the same, and only tests shrink it.
	Scale time.Duration
	// Timeout is how long this pod waits for a successor, and how long it copies. Other pods may have another.
	Timeout time.Duration
	// DNSTTL is how old a list of the shard's pods may be.
	DNSTTL time.Duration
	// Linger is how long a leaving pod routes on after the owner is ready, while kube-proxy moves on.
	Linger time.Duration
}

// Patience is how long a pod puts up with a silent one before it reports that. At the usual scale it covers the
// kubelet's first two restarts of a container.
func (t Timing) Patience() time.Duration { return t.Scale / 8 }

// Stall is how long a link or a memcached may make no progress before a handover is abandoned.
func (t Timing) Stall() time.Duration { return min(5*time.Second, t.Scale/4) }

// Grace is how long the pod lives once it is told to stop, unless the operator knows better.
func (t Timing) Grace() time.Duration { return t.Timeout + t.Scale/4 }

// resumeWithin is how long an owner's agent may be away, and still be the owner.
func (t Timing) resumeWithin() time.Duration { return t.Scale / 2 }

// listedWithin is how soon every list of the shard's pods holds one that has started.
func (t Timing) listedWithin() time.Duration { return t.DNSTTL + min(3*time.Second, t.Scale/10) }

// backOff is how long a successor rests after so many failed copies in a row.
func (t Timing) backOff(failures int) time.Duration {
	return min(t.Scale/120<<min(failures-1, 8), t.Scale/4)
}

// Deadlines are the last three steps of a pod's grace period, which are of one length.
type Deadlines struct {
	// CopyBy is when a copy ends, with what has moved so far.
	CopyBy time.Time
	// Overtime is how much longer the hottest items may take.
	Overtime time.Duration
	// ExitBy is when the pod gives up. The rest is for closing connections.
	ExitBy time.Time
}

func (t Timing) deadlines(from time.Time, grace time.Duration) Deadlines {
	step := min(t.Scale/12, grace/6)
	return Deadlines{CopyBy: from.Add(grace - 3*step), Overtime: step, ExitBy: from.Add(grace - step)}
}
