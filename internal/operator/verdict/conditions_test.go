package verdict

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

func TestExactlyOneConditionIsTrue(t *testing.T) {
	var conditions []metav1.Condition
	kinds := map[cachev1.ServiceState]string{"READY": "Ready", "PENDING": "Reconciling", "ERROR": "Stalled"}
	for state, kind := range kinds {
		SetSummary(&conditions, Summary{state, "Why", "Because."}, 7)
		isFalse := HaveField("Status", metav1.ConditionFalse)
		NewWithT(t).Expect(conditions).
			To(ConsistOf(And(HaveField("Type", kind), HaveField("Status", metav1.ConditionTrue)), isFalse, isFalse))
	}
}

func TestAnErrorKeepsItsCauseWhileTheKubeletBacksOff(t *testing.T) {
	var conditions []metav1.Condition
	stalled := func(message string) string {
		SetSummary(&conditions, Summary{cachev1.StateError, "ImagePullFailed", message}, 1)
		return meta.FindStatusCondition(conditions, cachev1.ConditionStalled).Message
	}
	g := NewWithT(t)
	g.Expect(stalled("No image a. The kubelet says: denied")).To(HaveSuffix("denied"))
	g.Expect(stalled("No image a.")).To(HaveSuffix("denied"))
	g.Expect(stalled("No image b.")).To(Equal("No image b."))
}
