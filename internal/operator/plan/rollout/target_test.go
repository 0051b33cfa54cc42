package rollout

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

// onRecord numbers revisions from 1, has each publish its own endpoint, and returns them newest first.
func onRecord(revisions ...*resources.Revision) []*resources.Revision {
	for i, revision := range revisions {
		revision.Number, revision.Published = int64(i+1), revision.Endpoint
	}
	slices.Reverse(revisions)
	return revisions
}

func TestTargetRevision(t *testing.T) {
	const portOfA, portOfB = 1, 2
	built := func(name string, port int32, by string) *resources.Revision {
		revision := &resources.Revision{Name: name, Endpoint: resources.Endpoint{Port: port}}
		revision.Template.Name = by
		return revision
	}
	a, b := built("A", portOfA, "an earlier operator"), built("B", portOfB, "an earlier operator")
	for name, test := range map[string]struct {
		recorded  []*resources.Revision
		builtBy   string
		number    int64
		published int32
		untried   bool
	}{
		"a new cache":       {nil, "this operator", 1, portOfA, false},
		"an unchanged spec": {[]*resources.Revision{b, a}, "an earlier operator", 2, portOfA, false},
		"a changed spec":    {[]*resources.Revision{b}, "this operator", 2, portOfB, true},
		"a revert":          {[]*resources.Revision{a, b}, "an earlier operator", 3, portOfB, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, seen := NewWithT(t), onRecord(test.recorded...)
			target, untried := Target(built("A", portOfA, "this operator"), seen,
				func(*resources.Revision) bool { return false })
			g.Expect(target.Template.Name).To(Equal(test.builtBy))
			g.Expect(target.Number).To(Equal(test.number))
			g.Expect(target.Published.Port).To(Equal(test.published))
			g.Expect(untried).To(Equal(test.untried))
			g.Expect(seen).NotTo(ContainElement(BeIdenticalTo(target)), "the record must stay as it was read")
		})
	}
}

func TestARemovedRestartAnnotationStandsForTheLastRestartThatWorked(t *testing.T) {
	restarted := func(at string) *cachev1.Memcached {
		return &cachev1.Memcached{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{cachev1.RestartedAtAnnotation: at}},
		}
	}
	revisionAt := func(at string) *resources.Revision { return resources.NewRevision(restarted(at), resources.Defaults{}) }
	for name, test := range map[string]struct{ annotation, serving, want string }{
		"it is still there":         {"wednesday", "tuesday", "wednesday"},
		"the last restart worked":   {"", "tuesday", "tuesday"},
		"the last restart is stuck": {"", "monday", "monday"},
		"no restart's pod is ready": {"", "sunday", "tuesday"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := onRecord(revisionAt("monday"), revisionAt("tuesday"))
			pod := &corev1.Pod{ObjectMeta: revisionAt(test.serving).Template.ObjectMeta}
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			cache := WithLastRestart(restarted(test.annotation), seen, []*corev1.Pod{pod})
			NewWithT(t).Expect(cache.Annotations).To(HaveKeyWithValue(cachev1.RestartedAtAnnotation, test.want))
		})
	}
}
