package ownership

import (
	"net/netip"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/ownership/role"
	"github.com/example/memcached-operator/internal/agent/peer"
	"github.com/example/memcached-operator/internal/contract"
)

func TestAClaimWipesOnceCommandsHaveSettled(t *testing.T) {
	c := newCluster(t)
	p := c.pod("new", 0)
	p.memcached.set("stale")
	p.start().awaitOwner()
	c.Expect(p.memcached.list()).To(BeEmpty())
	c.Expect(c.journal.all()).To(Equal([]string{"new settles", "new owns"}))
	c.Expect(p.saved().Arrival.Reason).To(Equal(contract.NoPredecessor))
}

func TestAHandoverDisownsBeforeItGrantsAndKeepsTheEpoch(t *testing.T) {
	c := newCluster(t)
	old := c.pod("old", 0).start().awaitOwner()
	old.memcached.set("a", "b")
	successor := c.pod("new", 0).start(old.ip).awaitOwner()

	c.Expect(successor.memcached.list()).To(Equal([]string{"a", "b"}))
	c.Eventually(c.journal.all).
		Should(inOrder("old holds", "old disowns "+successor.ip.String(), "new owns", "old resumes"))
	c.Expect(old.saved().Role).To(And(HaveField("Owner", false), HaveField("Retired", true)))
	c.Expect(successor.saved().Role.Epoch).To(And(Equal(old.saved().Role.Epoch), Not(BeZero())))
	c.Expect(successor.saved().Arrival.Outcome).To(And(HaveField("Result", contract.Moved), HaveField("Items", int64(2))))
	c.Expect(successor.Knows("", old.ip)).To(BeTrue())
	c.Expect(successor.Knows("", netip.MustParseAddr("192.0.2.1"))).To(BeFalse())

	conn, answer, err := old.options.Directory.CallOwnerVia(t.Context(), old.ip, peer.Hello{Purpose: peer.ToRoute})
	c.Expect(err).NotTo(HaveOccurred())
	conn.Cut()
	c.Expect(answer).To(And(HaveField("Accepted", true), HaveField("UID", "new")))
}

func TestACopyInAnotherNamespaceClaimsAndLeavesTheOriginalAlone(t *testing.T) {
	c := newCluster(t)
	original := c.pod("original", 0).start().awaitOwner()
	original.memcached.set("a")
	c.hosts.Store("pages-0", original.ip)
	restored := c.pod("restored", 0)
	restored.name.Namespace = "staging"
	restored.start(original.ip).awaitOwner()

	c.Expect(restored.memcached.list()).To(BeEmpty())
	c.Expect(restored.saved().Arrival.Reason).To(Equal(contract.NoPredecessor))
	c.Expect(restored.saved().Role.Epoch).NotTo(Equal(original.saved().Role.Epoch))
	c.Expect(restored.status().Overruled).To(BeEmpty())
	c.Expect(original.status().Phase).To(Equal(role.Owner))
}

func TestAPodThatIsAloneDoesNotMindANewKey(t *testing.T) {
	c := newCluster(t)
	p := c.pod("alone", 0)
	c.hosts.Store("pages-0", p.ip)
	p.start()
	c.Expect(p.dir.Write("key", []byte("a key that replaces the restored one"))).To(Succeed())
	c.Expect(p.awaitOwner().saved().Arrival.Reason).To(Equal(contract.NoPredecessor))
}

func TestARestartedOwnerResumesItsHoldings(t *testing.T) {
	c := newCluster(t)
	c.layout = oneShard
	p := c.pod("owner", 0).start().awaitOwner()
	before := p.Report(contract.Notice{Layout: oneShard})
	c.Expect(before.Holdings.Layout).To(Equal(oneShard))

	after := p.load().Report(contract.Notice{})
	c.Expect(after.Owner).To(BeTrue())
	c.Expect(after.Holdings).To(Equal(before.Holdings))
}

func TestAStateThatCannotBeSavedEndsTheAgentAndIsNotResumed(t *testing.T) {
	c := newCluster(t)
	p := c.pod("owner", 0).start().awaitOwner()
	obstacle := p.dir.Path(stateName + ".partial")
	c.Expect(os.Mkdir(obstacle, 0o700)).To(Succeed())

	c.Expect(p.Report(contract.Notice{Fenced: contract.Fenced{{UID: "owner"}}})).To(BeZero())
	c.Eventually(p.ended).Should(Receive(MatchError(ContainSubstring("saving the pod's state"))))
	c.Expect(c.journal.all()).To(inOrder("owner owns", "owner disowns invalid IP"))

	c.Expect(os.Remove(obstacle)).To(Succeed())
	c.Expect(p.load().status().Phase).To(Equal(role.Standby))
}
