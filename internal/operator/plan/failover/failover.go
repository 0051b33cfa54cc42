// Package failover has plan's rules for a shard whose owner and backups have lost each other: which of them goes on,
// and which pods are dropped. It is pure: no client, and no clock.
package failover

import (
	"cmp"
	"slices"

	"github.com/example/memcached-operator/internal/contract"
)

// Pods are those of a shard that have not ended and are not fenced, by UID. One that is unheard has nil.
type Pods map[string]*contract.Membership

// Decide returns the record to store in place of the last, and the pods to fence. A record counts only once it has been
// stored, on the condition that the last is still there.
func Decide(last contract.Failover, pods Pods) (next contract.Failover, drop []string) {
	heard := pods.heard()
	anyHeard := func(holds func(*contract.Membership) bool) bool { return slices.ContainsFunc(heard, holds) }
	survivor, exists := pods[last.Survivor.UID]
	next = last
	switch {
	case last.Survivor.UID == "":
	case anyHeard(func(m *contract.Membership) bool { return m.Epoch.After(last.Epoch) }):
		// One that has begun anew before it could be fenced, as in a paused cache, may by now have the only copy.
		next.Dropped = slices.DeleteFunc(slices.Clone(last.Dropped), func(uid string) bool {
			return pods[uid] != nil && pods[uid].Epoch.After(last.Epoch)
		})
		drop = slices.DeleteFunc(slices.Clone(next.Dropped), func(uid string) bool { return !pods.has(uid) })
	case anyHeard(func(m *contract.Membership) bool { return m.Refused == last.Survivor }):
		next = contract.Failover{Epoch: last.Epoch}
	case exists && (survivor == nil || survivor.Epoch.Line == last.Epoch.Line):
		return last, nil // it has yet to say
	default:
		// It may have accepted, and served, before it was lost. So the shard starts empty.
		for _, m := range heard {
			if len(pods.lostBy(m)) > 0 && (m.Epoch == last.Epoch || last.Epoch.After(m.Epoch)) {
				drop = append(drop, m.UID)
			}
		}
	}
	if len(drop) > 0 { // which the next record would forget
		return next, drop
	}

	for _, m := range heard {
		if lost := pods.lostBy(m); len(lost) > 0 && !isOutdated(m, heard) && mayFollow(next, m.Epoch, heard) {
			return contract.Failover{Epoch: m.Epoch, Survivor: m.Member, Dropped: append(lost, fellows(m, heard)...)}, nil
		}
	}
	return next, nil
}

// fellows are the other backups of a silent owner. One may be on its node, and only that owner would have noticed.
func fellows(m *contract.Membership, heard []*contract.Membership) (uids []string) {
	for _, other := range heard {
		if other != m && m.InSync && other.InSync && len(m.Silent) > 0 && len(other.Silent) == 0 {
			uids = append(uids, other.UID)
		}
	}
	return uids
}

// mayFollow reports whether a record for an epoch may replace another. Lines have no order, so the last must have no
// member left.
func mayFollow(last contract.Failover, epoch contract.Epoch, heard []*contract.Membership) bool {
	if epoch.Line == last.Epoch.Line {
		return epoch.After(last.Epoch) || epoch == last.Epoch && last.Survivor.UID == ""
	}
	return !slices.ContainsFunc(heard, func(m *contract.Membership) bool {
		return m.Epoch.Line == last.Epoch.Line && (m.Owner || m.InSync)
	})
}

// InSync are the backups that are. A new owner has yet to hear from those that have come with the shard, so their own
// word counts too.
func (p Pods) InSync() (uids []string, isAnyHeard bool) {
	heard := p.heard()
	for _, m := range heard {
		uids = append(uids, m.Backups...)
		if m.InSync && !isOutdated(m, heard) {
			uids = append(uids, m.UID)
		}
	}
	for _, m := range heard {
		uids = slices.DeleteFunc(uids, func(uid string) bool {
			return slices.Contains(m.Silent, uid) || m.Owner && m.UID == uid
		})
	}
	return uids, len(heard) > 0
}

func isOutdated(m *contract.Membership, heard []*contract.Membership) bool {
	return slices.ContainsFunc(heard, func(other *contract.Membership) bool { return other.Epoch.After(m.Epoch) })
}

// heard has owners first, since they have no lease to wait out.
func (p Pods) heard() (all []*contract.Membership) {
	for _, m := range p {
		if m != nil {
			all = append(all, m)
		}
	}
	slices.SortFunc(all, func(a, b *contract.Membership) int {
		rank := map[bool]int{true: 0, false: 1}
		return cmp.Or(cmp.Compare(rank[a.Owner], rank[b.Owner]), cmp.Compare(a.UID, b.UID))
	})
	return all
}

func (p Pods) has(uid string) bool {
	_, exists := p[uid]
	return exists
}

// lostBy are the pods that a member does not hear, or that have gone, as by a forced deletion. Its roster may be old.
func (p Pods) lostBy(m *contract.Membership) []string {
	return slices.Concat(m.Silent, slices.DeleteFunc(slices.Clone(m.Unlisted), p.has))
}
