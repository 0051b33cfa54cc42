package plan

import (
	"bytes"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// replaceKey is a reconcile that finds the Secret gone, and what it would write.
func replaceKey(last *Snapshot, objects []client.Object, key byte) (*Snapshot, []client.Object) {
	s := observed(last.Cache, objects...)
	s.SeenKeys = observed(last.Cache, objects...).HandoverKeys()
	s.Remove(s.ownedSecret(resources.HandoverSecretName(s.Cache)))
	s.NewKey = bytes.Repeat([]byte{key}, KeyBytes)
	return s, For(s).Objects
}

func TestAReplacedKeyStaysUntilThePodsThatWereStoppingHaveEnded(t *testing.T) {
	g, first := NewWithT(t), observed(routedCache("shop", "1"))
	g.Expect(first.HandoverKeys().All()).To(BeEmpty())
	s, replaced := replaceKey(first, For(first).Objects, 1)

	after := func(passed time.Duration, pods ...*corev1.Pod) []contract.LastKey {
		later := observed(s.Cache, replaced...)
		later.Now, later.Pods = s.Now.Add(passed), map[int][]*corev1.Pod{0: pods}
		return later.HandoverKeys().Last
	}
	stoppingFrom := func(at time.Duration) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			DeletionTimestamp: &metav1.Time{Time: s.Now.Add(at + time.Hour)}, DeletionGracePeriodSeconds: new(int64(3600)),
		}}
	}
	g.Expect(after(contract.KeyOverlap - time.Second)).To(HaveExactElements(HaveField("Key", first.NewKey)))
	g.Expect(after(contract.KeyOverlap)).To(BeEmpty())
	g.Expect(after(contract.KeyOverlap, stoppingFrom(0))).
		To(HaveExactElements(HaveField("Until", BeTemporally("==", s.Now.Add(time.Hour)))))
	g.Expect(after(time.Hour, stoppingFrom(contract.KeyOverlap))).To(BeEmpty())
}

func TestAKeyOutlastsTwoReplacements(t *testing.T) {
	first := observed(routedCache("shop", "1"))
	second, objects := replaceKey(first, For(first).Objects, 1)
	third, objects := replaceKey(second, objects, 2)
	NewWithT(t).Expect(observed(first.Cache, objects...).HandoverKeys().All()).
		To(HaveExactElements(third.NewKey, second.NewKey, first.NewKey))
}

func TestAKeyOutlastsAReconcileThatWritesNothing(t *testing.T) {
	first := observed(routedCache("shop", "1"))
	s := observed(first.Cache, For(first).Objects...)
	s.SeenKeys = s.HandoverKeys()
	edited := bytes.Repeat([]byte{1}, KeyBytes)
	s.ownedSecret(resources.HandoverSecretName(s.Cache)).Data[resources.HandoverKey] = edited
	s.SeenKeys = s.HandoverKeys()
	NewWithT(t).Expect(s.HandoverKeys().All()).To(Equal([][]byte{edited, first.NewKey}))
}
