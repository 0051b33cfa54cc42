package agents

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/proof"
	"github.com/example/memcached-operator/internal/operator/plan/rollout"
)

func TestAPodIsDialledDirectlyOnlyIfItProvesItsCachesKey(t *testing.T) {
	for name, c := range map[string]struct {
		key, namespace string
		direct         bool
	}{
		"the key":                     {"new", "shop", true},
		"the last key":                {"old", "shop", true},
		"another key":                 {"other", "shop", false},
		"a copy in another namespace": {"new", "staging", false},
	} {
		g := NewWithT(t)
		config, err := proof.ForOperator([]byte(c.key), c.namespace, cache.Name)
		g.Expect(err).NotTo(HaveOccurred())
		pod, err := tls.Listen("tcp", "127.0.0.1:0", config)
		g.Expect(err).NotTo(HaveOccurred())
		defer pod.Close()
		go func() {
			for conn, err := pod.Accept(); err == nil; conn, err = pod.Accept() {
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}
		}()

		agent := &client{cache: cache, keys: func() [][]byte { return [][]byte{[]byte("new"), []byte("old")} }, ways: Ways{
			Direct: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, pod.Addr().String())
			},
			Forward: func(context.Context, types.NamespacedName, int) (io.ReadWriteCloser, error) {
				return nil, errors.New("forbidden")
			},
		}}
		conn, err := agent.dial(t.Context(), rollout.Question{IP: netip.MustParseAddr("192.0.2.1")}, contract.OperatorPort)
		if c.direct {
			g.Expect(err).NotTo(HaveOccurred(), name)
			g.Expect(conn.Close()).To(Succeed())
		} else {
			g.Expect(err).To(And(MatchError(proof.ErrWrongKey), MatchError(HaveSuffix("forwarding a port: forbidden"))), name)
		}
	}
}
