package scaling

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/example/memcached-operator/internal/contract"
)

// Conversion is what a change between sharding: Client and Server depends on.
type Conversion struct {
	// ToClient means that the spec has clients do the hashing.
	ToClient bool
	// Generation is the spec's.
	Generation int64
	// OneAddress means that clients have been given that, and not a list.
	OneAddress bool
	// Unhashed means that some shard has, or may get, a pod with no layout.
	Unhashed bool
	// Replacing means that some pod is being replaced, or is still to be.
	Replacing bool
	// RouterPods means that the routers' own pods have not all gone.
	RouterPods bool
}

// sizeForNow leaves any scaling, but to or from 0, until it is settled who hashes.
func (o Observation) sizeForNow() int {
	switch {
	case o.Replicas == 0:
		return 0
	case !o.Layout.Valid() && o.Unhashed && len(o.Shards) > 0:
		return len(o.Shards)
	case o.Layout.To > 0 && (o.Layout.Converting() || o.ToClient):
		return o.Layout.To
	}
	return o.Replicas
}

// mayHaveOneAddress waits for the last shard to learn that the conversion is done. Until then, it would serve some keys
// to a client that has them elsewhere.
func (o Observation) mayHaveOneAddress() bool {
	return !o.ToClient && !o.Layout.Converting() && (o.OneAddress || !o.Layout.Converts || o.unawareShards() == "")
}

// HoldsRollouts is true while keys move, or are about to. A change of sharding has rollouts among its steps.
func (o Observation) HoldsRollouts() bool {
	return !o.AtRest() && !o.Layout.ClientsHash() && (o.Layout.Moving() || !o.ToClient) &&
		(o.Layout.Valid() || !o.Unhashed)
}

// convert gives the next layout on the way between the two, and what that waits for.
func (o Observation) convert(overdue bool) (next contract.Layout, waitsFor string) {
	next = o.Layout
	switch {
	case next.Step == contract.Done && next.To > 0:
		next = contract.Layout{Epoch: next.Epoch + 1, Step: contract.Announced, From: next.To, To: next.To, Converts: true}
		waitsFor = cmp.Or(o.unreplaced(), o.unawareShards(), o.stillConnected())
	case next.Step == contract.Announced && o.ToClient:
		waitsFor = o.unswept()
	case next.Step == contract.Announced:
		next.Step, waitsFor = contract.Begun, cmp.Or(o.unreplaced(), o.unawareShards(), o.unawareRouters(true))
	case next.Step == contract.Begun:
		waitsFor = o.unfinished([]int{next.Turn}, overdue)
		next.Turn++
		if next.Turn == next.To {
			next.Step, next.Turn = contract.Done, 0
		}
	}
	return next, waitsFor
}

// ClientsMayHash reports whether the shards' contents may go to pods with no layout.
func (o Observation) ClientsMayHash() bool {
	return o.Layout.To == 0 || o.Layout.ClientsHash() && (o.Unhashed || o.unswept() == "")
}

func (o Observation) unreplaced() string {
	if o.Replacing || o.Unhashed {
		return "the shards' pods to be replaced"
	}
	return ""
}

// stillConnected is about the clients of the one address, who must not meet a shard that serves any key.
func (o Observation) stillConnected() string {
	hasClients := func(r *contract.RouterReport) bool { return r == nil || r.Reconnected != o.Generation }
	if o.OneAddress || o.RouterPods || len(o.Shards) > o.Layout.To || slices.ContainsFunc(o.Routers, hasClients) {
		return "the connections to the cache's one address to close"
	}
	return ""
}

func (o Observation) unswept() string {
	for i := range o.Layout.To {
		if s := o.shard(i); !s.Absent && (!o.follows(s) || s.Leftovers) {
			return fmt.Sprintf("shard %d to empty itself", i)
		}
	}
	return ""
}
