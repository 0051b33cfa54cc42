//go:build e2e && linux

package e2e_test

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/proof"
	. "github.com/example/memcached-operator/tests/internal/fixture"
	"github.com/example/memcached-operator/tests/internal/history"
)

// callWith calls the pod's agent as the operator does, but accepts whatever key that shows.
func (s *stocked) callWith(key []byte) error {
	config := Must(proof.ForOperator(key, ns.Name, s.Name))
	config.VerifyConnection = nil
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	caller := http.Client{Transport: transport, Timeout: time.Minute}
	url := fmt.Sprintf("https://%s:%d", s.pod.Status.PodIP, contract.OperatorPort)
	reply, err := caller.Do(Must(http.NewRequestWithContext(ctx, http.MethodHead, url, nil)))
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

var _ = Describe("A handover key", Label("bad-days", "key", "local", "slow"), func() {
	It("that is replaced on a cache at rest is refused after the overlap, though nothing has used it since", func() {
		s := newStocked("replicas: 1", history.Stock{Keys: 2000})
		secret := Must(Fetch[corev1.Secret](ns, "pages-handover")())
		oldKey, newKey := secret.Data["key"], bytes.Repeat([]byte("n"), 32)
		Expect(s.callWith(oldKey)).To(Succeed())
		secret.Data["key"] = newKey
		Expect(cluster.Update(ctx, secret)).To(Succeed())

		const kubeletDelay = 30 * time.Second
		Consistently(s.Get, contract.KeyOverlap+kubeletDelay, 10*time.Second).Should(BeReady())
		Expect(s.callWith(oldKey)).To(MatchError(ContainSubstring("bad certificate")))
		Expect(s.callWith(newKey)).To(Succeed())
		s.restart()
		Expect(s.survived()).To(BeEquivalentTo(1))
	})
})
