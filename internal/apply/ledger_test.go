package apply_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/example/memcached-operator/internal/apply"
)

func TestLedger(t *testing.T) {
	ours := labels.Set{"ours": "yes"}
	version := func(resourceVersion string, labels labels.Set) client.Object {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{
			Name: "s", UID: "uid", ResourceVersion: resourceVersion, Labels: labels,
		}}
	}
	holding := func(object client.Object) client.Reader {
		if object == nil {
			return fake.NewFakeClient()
		}
		return fake.NewFakeClient(object)
	}

	for name, c := range map[string]struct {
		deleted      bool
		cached, live client.Object
		caughtUp     bool
	}{
		"a create on its way":          {live: version("10", ours)},
		"a create changed on its way":  {live: version("11", ours)},
		"an update on its way":         {cached: version("9", ours), live: version("10", ours)},
		"a write that has arrived":     {cached: version("10", ours), caughtUp: true},
		"a write that was overtaken":   {cached: version("100", ours), caughtUp: true},
		"an object deleted since":      {caughtUp: true},
		"an object that lost a label":  {live: version("11", nil), caughtUp: true},
		"a deletion on its way":        {deleted: true, cached: version("10", ours)},
		"a deletion that has happened": {deleted: true, caughtUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			owner := client.ObjectKey{Name: "owner"}
			ledger := apply.NewLedger(holding(c.cached), holding(c.live), ours.AsSelector())
			if c.deleted {
				ledger.Deleted(owner, version("10", ours))
			} else {
				ledger.Wrote(owner, version("10", ours))
			}
			g := NewWithT(t)
			g.Expect(ledger.CaughtUp(t.Context(), client.ObjectKey{Name: "another"})).To(BeTrue())
			for range 2 {
				g.Expect(ledger.CaughtUp(t.Context(), owner)).To(Equal(c.caughtUp))
			}
		})
	}
}
