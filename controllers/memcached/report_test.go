package memcached

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/kube"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

func TestAStaleOperatorNeitherRecordsAFailoverNorUndoesOne(t *testing.T) {
	g := NewWithT(t)
	known := &cachev1.Memcached{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "pages"}}
	known.Status.Shards = []cachev1.ShardStatus{{Name: "pages-0", Backup: &cachev1.Backup{State: cachev1.BackupInSync}}}
	c := fake.NewClientBuilder().WithScheme(kube.NewScheme()).WithObjects(known).WithStatusSubresource(known).Build()
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(known), known)).To(Succeed())
	r := &Reconciler{clients: clients{Client: c, Expectations: kube.NewExpectations(c, c, labels.Everything())}}
	write := func(change func(*cachev1.ShardStatus)) error {
		next := known.DeepCopy()
		change(&next.Status.Shards[0])
		return r.patchStatus(t.Context(), known, next)
	}
	record := func(survivor string) func(*cachev1.ShardStatus) {
		return func(s *cachev1.ShardStatus) { s.Failover = &cachev1.Failover{Epoch: "1/0", Survivor: survivor} }
	}

	g.Expect(write(record("backup/1"))).To(Succeed())
	g.Expect(write(record("owner/1"))).To(MatchError(verdict.ErrStale))
	g.Expect(write(func(s *cachev1.ShardStatus) { s.State = cachev1.ShardDown })).To(MatchError(verdict.ErrStale))
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(known), known)).To(Succeed())
	g.Expect(known.Status.Shards).To(ConsistOf(HaveField("Failover.Survivor", "backup/1")))
}
