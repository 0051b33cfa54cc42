package plan

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// observed is the snapshot of a cache with no pod.
func observed(cache *cachev1.Memcached, objects ...client.Object) *Snapshot {
	s := NewSnapshot(cache, nil, resources.Defaults{}, time.Unix(1000, 0))
	s.NewKey = make([]byte, KeyBytes)
	for _, object := range objects {
		s.Add(object)
	}
	return s
}

func keysOf(objects []client.Object) (keys []string) {
	for _, object := range objects {
		keys = append(keys, resources.KeyOf(object).String())
	}
	return keys
}

func TestACacheThatHasItsObjectsAsksNothingAndKeepsThem(t *testing.T) {
	g, cache := NewWithT(t), routedCache("shop", "1")
	fresh := observed(cache)
	g.Expect(keysOf(fresh.Sought())).To(ConsistOf(keysOf(For(fresh).Objects)))
	g.Expect(fresh.NeedsServices()).To(BeTrue())

	first := For(fresh).Objects
	s := observed(cache, first...)
	s.NewKey[0] = 1
	g.Expect(s.Sought()).To(BeEmpty())
	g.Expect(s.SoughtToFreeze()).To(BeEmpty())
	g.Expect(s.NeedsServices()).To(BeFalse())
	g.Expect(s.Trial()).To(BeNil())
	g.Expect(For(s)).To(And(HaveField("Objects", BeComparableTo(first)), HaveField("Surplus", BeEmpty())))
}

func TestWhatIsFoundUnderANameThatTheSpecNeeds(t *testing.T) {
	cache := routedCache("shop", "1")
	for name, c := range map[string]struct {
		change func(client.Object)
		owned  bool
		fault  string
	}{
		"nothing":              {change: func(o client.Object) { o.SetUID("") }},
		"ours, with no labels": {change: func(o client.Object) { o.SetLabels(nil) }, owned: true},
		"an orphan":            {change: func(o client.Object) { o.SetOwnerReferences(nil) }, owned: true},
		"a foreign object": {fault: "Deployment pages-0 exists", change: func(o client.Object) {
			o.SetOwnerReferences(nil)
			o.SetAnnotations(nil)
		}},
	} {
		g, s := NewWithT(t), observed(cache)
		object := resources.Deployment(cache, 0, s.today())
		object.UID = "2"
		c.change(object)
		s.Found(object)
		g.Expect(s.Owned(object) != nil).To(Equal(c.owned), name)
		g.Expect(keysOf(s.Sought())).NotTo(ContainElement("Deployment pages-0"), name)
		if p := For(s); c.fault == "" {
			g.Expect(p.Fault).NotTo(HaveOccurred(), name)
		} else {
			g.Expect(p).To(And(HaveField("Fault", MatchError(HavePrefix(c.fault))), HaveField("Objects", BeEmpty())), name)
		}
	}
}

func TestARefusedSpecLeavesTheCacheAsItIs(t *testing.T) {
	g, cache := NewWithT(t), routedCache("shop", "1")
	first := For(observed(cache)).Objects
	cache.Spec.Threads = 2
	s := observed(cache, first...)
	g.Expect(s.Trial()).NotTo(BeNil())
	s.Refusal = errors.New("refused")
	g.Expect(For(s)).To(And(HaveField("Fault", MatchError(s.Refusal)), HaveField("Objects", BeComparableTo(first))))
}

func TestNothingIsWrittenWithoutTheLoginThatTheBindingNeeds(t *testing.T) {
	g, cache := NewWithT(t), routedCache("shop", "1")
	cache.Spec.Auth = &cachev1.Auth{SecretName: "login"}
	s := observed(cache)
	g.Expect(s.UnreadSecrets()).To(ConsistOf("login"))
	s.AddSecrets(map[string]*corev1.Secret{"login": {Data: map[string][]byte{
		"username": []byte("app"), "password": []byte("secret"),
	}}})
	first := For(s).Objects
	g.Expect(keysOf(first)).To(ContainElement("Secret pages-binding"))

	s = observed(cache, first...)
	s.Refusal = errors.New("the read failed")
	g.Expect(For(s).Objects).To(BeEmpty())
}
