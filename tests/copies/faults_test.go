//go:build agent

package copies_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/transfer/steps"
	"github.com/example/memcached-operator/tests/internal/history"
	"github.com/example/memcached-operator/tests/internal/must"
	"github.com/example/memcached-operator/tests/internal/rig"
)

type fault struct {
	name string
	// isCrash means that it needs no operator.
	isCrash bool
	inject  func(*rig.Pod) (mend func())
}

var faults = []fault{
	{"memcached crashes", true, func(p *rig.Pod) func() { p.KillMemcached(); return func() {} }},
	{"agent crashes", true, func(p *rig.Pod) func() { p.KillAgent(); return func() {} }},
	{"memcached stops", true, func(p *rig.Pod) func() {
		_ = p.Memcached.Process().Signal(syscall.SIGSTOP)
		return p.KillMemcached
	}},
	{"agent stops", false, func(p *rig.Pod) func() {
		p.Signal(syscall.SIGSTOP)
		return func() { p.Signal(syscall.SIGCONT) }
	}},
	{"pod vanishes", false, func(p *rig.Pod) func() { p.Vanish(); return func() {} }},
	{"node is cut off", false, (*rig.Pod).Isolate},
}

// faultTime is longer than any failover.
const faultTime = 6 * time.Second

// forEachFault gives a test the way to inject it into one of two pods. With -short it runs one in so many.
func forEachFault(
	t *testing.T, when string, oneIn int, test func(*testing.T, fault, func(owner, backup *rig.Pod) *rig.Pod),
) {
	for i, f := range faults {
		for j, side := range []string{"owner", "backup"} {
			if testing.Short() && (2*i+j+len(when))%oneIn != 0 {
				continue
			}
			t.Run(fmt.Sprintf("the %s's %s %s", side, f.name, when), func(t *testing.T) {
				test(t, f, func(owner, backup *rig.Pod) *rig.Pod { return []*rig.Pod{owner, backup}[j] })
			})
		}
	}
}

func TestAFaultAtRestLosesNothing(t *testing.T) {
	forEachFault(t, "at rest", 1, func(t *testing.T, f fault, pick func(owner, backup *rig.Pod) *rig.Pod) {
		routers := 1
		if !f.isCrash && f.name != "agent stops" { // a cut would take a router's links to both pods
			routers = 0
		}
		tr := begin(t, twoCopies, 1, routers)
		end, victim, resume := tr.underLoad(load), pick(tr.members(0)), func() {}
		if f.isCrash {
			resume = tr.StopOperator()
		}
		mend := f.inject(victim)
		if tr.pass(faultTime); f.isCrash {
			tr.expect("HD", "ms served 0", "")
		}
		mend()
		resume()
		tr.pass(time.Second)
		tr.lostNothing(end())
	})
}

func TestAFaultInARolloutLosesNothing(t *testing.T) {
	for _, step := range []string{"Copying", "Copied", "Joining", "InSync"} {
		forEachFault(t, "at "+step, 12, func(t *testing.T, f fault, pick func(owner, backup *rig.Pod) *rig.Pod) {
			tr := begin(t, twoCopies, 1, 0)
			end := tr.underLoad(load)
			owner, backup := tr.members(0)
			proceed := owner.Fault("stall-at-Backup" + step)
			tr.Shards()[0].Roll(twoCopies)
			tr.awaitStall(owner)
			mend := f.inject(pick(owner, backup))
			proceed()
			tr.pass(faultTime)
			mend()
			tr.lostNothing(end())
		})
	}
}

func TestAFaultInAMoveLosesNothing(t *testing.T) {
	for shard, side := range []string{"giver", "taker"} {
		for _, step := range steps.All[:len(steps.All)-1] {
			when := fmt.Sprint("in the ", side, " at ", step)
			forEachFault(t, when, 24, func(t *testing.T, f fault, pick func(owner, backup *rig.Pod) *rig.Pod) {
				tr := begin(t, twoCopies, 2, 0)
				end := tr.underLoad(load)
				giver, _ := tr.members(1)
				victim := pick(tr.members(1 - shard))
				proceed := giver.Fault("stall-at-Move" + string(step))
				tr.Scale(1)
				tr.awaitStall(giver)
				mend := f.inject(victim)
				proceed()
				tr.pass(faultTime)
				mend()
				tr.lostNothing(end())
			})
		}
	}
}

// A machine that is far too busy keeps any process waiting, also several at once and for longer than a lease.
func TestStallsAloneLoseNothing(t *testing.T) {
	const stalls, longestStall = 8, 2 * role.Lease
	for seed := range uint64(6) {
		if testing.Short() && seed > 0 {
			break
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			tr, random := begin(t, twoCopies, 1, 0), rand.New(rand.NewPCG(seed, 0))
			end := tr.underLoad(load)
			for range stalls {
				pods := tr.Shards()[0].Pods()
				pod := pods[random.IntN(len(pods))]
				for _, process := range []*os.Process{pod.Process(), pod.Memcached.Process()} {
					if process != nil && random.IntN(4) > 0 {
						_ = process.Signal(syscall.SIGSTOP)
						time.AfterFunc(time.Duration(random.Int64N(int64(longestStall))), func() {
							_ = process.Signal(syscall.SIGCONT)
						})
					}
				}
				tr.pass(time.Duration(random.Int64N(int64(longestStall))))
			}
			tr.pass(longestStall)
			must.Succeed(t, end().CheckFailover())
			tr.keptTheStock()
		})
	}
}

func TestTheCheckerNoticesARuleThatIsSwitchedOff(t *testing.T) {
	lagAndCrash := func(tr *trial, owner *rig.Pod) {
		defer owner.Fault("stall-at-Round")()
		tr.awaitStall(owner)
		tr.pass(1500 * time.Millisecond)
		owner.KillAgent()
	}
	cutOff := func(tr *trial, owner *rig.Pod) {
		defer owner.Isolate()()
		tr.pass(faultTime)
	}
	for rule, provoke := range map[string]func(*trial, *rig.Pod){
		"no-held-reply": lagAndCrash, "no-held-read": lagAndCrash, "no-lease": cutOff,
	} {
		for _, isOff := range []bool{true, false} {
			t.Run(fmt.Sprint(rule, "=", isOff), func(t *testing.T) {
				tr := begin(t, twoCopies, 1, 0)
				owner, backup := tr.members(0)
				if isOff {
					owner.Fault(rule)
				}
				// These clients give a held reply up soon, and go on, at either pod.
				tr.dial = eitherOf(owner, backup)
				end := tr.underLoad(history.Scenario{
					{Habit: history.SharedKeys, Clients: 8, Keys: 200, Rest: time.Millisecond, Timeout: 50 * time.Millisecond},
				})
				tr.pass(time.Second) // until most keys have a value
				provoke(tr, owner)
				tr.pass(time.Second)
				err := end().CheckFailover()
				if _, isBroken := errors.AsType[*history.BrokenPromiseError](err); isBroken != isOff {
					t.Errorf("the checker says: %v", err)
				}
			})
		}
	}
}

// eitherOf is a Service that never learns that a pod has failed. Its connections are short, or every client would soon
// have settled on the other.
func eitherOf(pods ...*rig.Pod) history.Dial {
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := pods[rand.N(len(pods))].Dial(ctx)
		if err == nil {
			time.AfterFunc(400*time.Millisecond, func() { conn.Close() })
		}
		return conn, err
	}
}
