package plan

import (
	"bytes"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func TestAReplacedKeyStaysUntilThePodsThatWereStoppingHaveEnded(t *testing.T) {
	g, cache := NewWithT(t), routedCache("shop", "1")
	first := observed(cache)
	g.Expect(first.lastKey()).To(BeNil())

	s := observed(cache, For(first).Objects...)
	s.KnownKey = first.NewKey
	g.Expect(s.lastKey()).To(BeNil())
	s.Remove(s.ownedSecret(resources.HandoverSecretName(cache)))
	s.NewKey = bytes.Repeat([]byte{1}, KeyBytes)
	replaced, began := For(s).Objects, s.Now

	after := func(passed time.Duration, pods ...*corev1.Pod) *contract.LastKey {
		later := observed(cache, replaced...)
		later.Now, later.KnownKey, later.Pods = began.Add(passed), s.NewKey, map[int][]*corev1.Pod{0: pods}
		return later.lastKey()
	}
	stoppingFrom := func(at time.Duration) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			DeletionTimestamp: &metav1.Time{Time: began.Add(at + time.Hour)}, DeletionGracePeriodSeconds: new(int64(3600)),
		}}
	}
	g.Expect(after(contract.KeyOverlap - time.Second)).To(HaveField("Key", first.NewKey))
	g.Expect(after(contract.KeyOverlap)).To(BeNil())
	g.Expect(after(contract.KeyOverlap, stoppingFrom(0))).To(HaveField("Until", BeTemporally("==", began.Add(time.Hour))))
	g.Expect(after(time.Hour, stoppingFrom(contract.KeyOverlap))).To(BeNil())
}
