package contract_test

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/randfill"

	"github.com/example/memcached-operator/internal/contract"
)

func TestEveryOptionReachesTheAgent(t *testing.T) {
	g, random := NewWithT(t), randfill.NewWithSeed(1)
	g.Expect(contract.Defaults(contract.Router).Args()).To(ConsistOf("router"))
	for range 20 {
		var shard contract.Options
		random.Fill(&shard)
		router := contract.Defaults(contract.Router)
		router.Peers.Cache, shard.Peers.Cache, shard.Command = shard.Peers.Cache, "", contract.Shard
		sidecar := contract.Defaults(contract.Sidecar)
		sidecar.AuthProtocol, shard.AuthProtocol = shard.AuthProtocol, ""
		g.Expect(contract.ParseOptions(sidecar.Args())).To(Equal(sidecar))
		g.Expect(contract.ParseOptions(shard.Args())).To(Equal(shard))
		g.Expect(contract.ParseOptions(router.Args())).To(Equal(router))
	}
}

func TestACommandTakesOnlyItsOwnFlags(t *testing.T) {
	g := NewWithT(t)
	_, err := contract.ParseOptions([]string{"--listen=:1"})
	g.Expect(err).To(MatchError(ContainSubstring("use shard, router or sidecar")))
	_, err = contract.ParseOptions([]string{"sidecar", "--listen=:1"})
	g.Expect(err).To(MatchError(ContainSubstring("not defined: -listen")))
}

func TestTheAgentImportsNothingOfKubernetes(t *testing.T) {
	NewWithT(t).Expect(exec.Command("go", "list", "-deps", "../../cmd/agent").Output()).
		To(And(ContainSubstring("internal/agent"), Not(ContainSubstring("k8s.io/"))))
}
