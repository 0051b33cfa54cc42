package failover

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
)

func TestWhoGoesOn(t *testing.T) {
	type (
		said   = contract.Membership
		record = contract.Failover
	)
	var (
		now, next, other = contract.Epoch{Line: 1, Number: 4}, contract.Epoch{Line: 1, Number: 5}, contract.Epoch{Line: 2}
		a, b             = contract.Member{UID: "a", Run: 1}, contract.Member{UID: "b", Run: 1}
		ownerAlone       = &said{Member: a, Epoch: now, Owner: true, Silent: []string{"b"}}
		backupAlone      = &said{Member: b, Epoch: now, InSync: true, Silent: []string{"a"}}
		forOwner         = record{Epoch: now, Survivor: a, Dropped: []string{"b"}}
		forBackup        = record{Epoch: now, Survivor: b, Dropped: []string{"a"}}
		unlisted         = &said{Member: b, Epoch: now, InSync: true, Unlisted: []string{"a"}}
	)
	for name, c := range map[string]struct {
		last, next record
		pods       Pods
		drop       []string
	}{
		"nobody, while the pods hear each other": {pods: Pods{"a": nil, "b": {Member: b, Epoch: now, InSync: true}}},
		"the one that is heard":                  {pods: Pods{"a": nil, "b": backupAlone}, next: forBackup},
		"the owner, if both are":                 {pods: Pods{"a": ownerAlone, "b": backupAlone}, next: forOwner},
		"the one whose partner has gone":         {pods: Pods{"b": unlisted}, next: forBackup},
		"nobody for an old roster":               {pods: Pods{"a": nil, "b": unlisted}},
		"no other while the survivor is silent":  {last: forOwner, pods: Pods{"a": nil, "b": backupAlone}, next: forOwner},
		"another once it has refused": {last: forOwner, next: forBackup, pods: Pods{
			"a": {Member: contract.Member{UID: "a", Run: 2}, Epoch: now, Refused: a}, "b": backupAlone,
		}},
		"the survivor alone, once it has accepted": {
			last: forOwner, pods: Pods{"a": {Member: a, Epoch: next, Owner: true}, "b": backupAlone},
			next: forOwner, drop: []string{"b"},
		},
		"both, if the other has joined the survivor since": {
			last: forOwner, pods: Pods{"a": {Member: a, Epoch: next, Owner: true}, "b": {Member: b, Epoch: next}},
			next: record{Epoch: now, Survivor: a, Dropped: []string{}},
		},
		"no other backup, unless that is known to be alive": {
			pods: Pods{"a": nil, "b": backupAlone, "c": {Member: contract.Member{UID: "c"}, Epoch: now, InSync: true}},
			next: record{Epoch: now, Survivor: b, Dropped: []string{"a", "c"}},
		},
		"nobody, if the survivor has gone": {
			last: forOwner, pods: Pods{"b": backupAlone}, next: forOwner, drop: []string{"b"},
		},
		"nobody of an earlier epoch": {
			last: record{Epoch: next}, pods: Pods{"b": backupAlone}, next: record{Epoch: next},
		},
		"nobody of another line, while that of the record has a member": {
			last: record{Epoch: other}, pods: Pods{"a": {Member: a, Epoch: other, Owner: true}, "b": backupAlone},
			next: record{Epoch: other},
		},
	} {
		t.Run(name, func(t *testing.T) {
			next, drop := Decide(c.last, c.pods)
			NewWithT(t).Expect(next).To(Equal(c.next))
			NewWithT(t).Expect(drop).To(ConsistOf(c.drop))
		})
	}
}
