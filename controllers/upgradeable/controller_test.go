package upgradeable

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/operator-lib/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/example/memcached-operator/internal/operator/kube"
)

// conditionLog is an OperatorCondition that remembers each write.
type conditionLog []metav1.Condition

func (l *conditionLog) Get(context.Context) (*metav1.Condition, error) {
	if len(*l) == 0 {
		return nil, errors.New("not found")
	}
	return &(*l)[len(*l)-1], nil
}

func (l *conditionLog) Set(_ context.Context, status metav1.ConditionStatus, options ...conditions.Option) error {
	c := metav1.Condition{Status: status}
	for _, option := range options {
		option(&c)
	}
	*l = append(*l, c)
	return nil
}

func TestOnlyARolloutThatMakesProgressHoldsAnUpgrade(t *testing.T) {
	for reason, want := range map[string]metav1.ConditionStatus{
		"RollingOut": "False", "Scaling": "False", "Converting": "False",
		"Serving": "True", "Starting": "True", "Paused": "True", "ImagePullFailed": "True",
	} {
		g := NewWithT(t)
		cache := kube.Untyped(kube.MemcachedKind)
		cache.SetName("pages")
		ready := map[string]any{"type": "Ready", "reason": reason}
		g.Expect(unstructured.SetNestedSlice(cache.Object, []any{ready}, "status", "conditions")).To(Succeed())
		var written conditionLog
		r := &Reconciler{
			Condition: &written,
			cached: fake.NewClientBuilder().WithObjects(cache).
				WithIndex(kube.Untyped(kube.MemcachedKind), byRolling, indexRolling).Build(),
		}
		for range 2 {
			g.Expect(r.Reconcile(t.Context(), ctrl.Request{})).To(BeZero())
		}
		g.Expect(written).To(ConsistOf(HaveField("Status", want)), reason)
	}
}
