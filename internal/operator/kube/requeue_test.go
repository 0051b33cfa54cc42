package kube

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/diagnosis"
	"github.com/example/memcached-operator/internal/operator/resources"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

func TestAnErrorsTypeSaysWhatHappensNext(t *testing.T) {
	invalid := verdict.Stall(&diagnosis.Problem{Reason: "InvalidSpec"})
	refused := WriteError(resources.Key{}, apierrors.NewBadRequest("no"))
	waiting := &verdict.WaitingError{Reason: "Starting", Poll: true}
	for name, c := range map[string]struct {
		err             error
		reason          string
		retried, polled bool
	}{
		"a bad spec":                 {invalid, "InvalidSpec", false, false},
		"a wrapped refusal":          {fmt.Errorf("%w", refused), "ObjectRejected", false, true},
		"a bad spec, and a refusal":  {errors.Join(invalid, errors.Join(refused)), "InvalidSpec", false, true},
		"a bad spec, and a failure":  {errors.Join(invalid, io.EOF), "InvalidSpec", true, false},
		"a wait":                     {waiting, "Starting", false, true},
		"a wait, and a failed write": {errors.Join(waiting, WriteError(resources.Key{}, io.EOF)), "Retrying", true, true},
	} {
		_, err := Result(0, time.Minute, c.err)
		g := NewWithT(t)
		g.Expect(verdict.SummaryOf(c.err).Reason).To(Equal(c.reason), name)
		g.Expect([]bool{err != nil, verdict.NeedsPolling(c.err)}).To(Equal([]bool{c.retried, c.polled}), name)
	}
}

func TestAStalledCacheIsPolledLessOftenWithTime(t *testing.T) {
	now := time.Now()
	for stalledFor, want := range map[time.Duration]time.Duration{
		0: PollInterval, 2 * time.Minute: time.Minute, time.Hour: DefaultResyncPeriod,
	} {
		result, _ := Result(NextPoll([]metav1.Condition{{
			Type: cachev1.ConditionStalled, Status: metav1.ConditionTrue,
			LastTransitionTime: metav1.NewTime(now.Add(-stalledFor)),
		}}, now), DefaultResyncPeriod, nil)
		NewWithT(t).Expect(result.RequeueAfter).To(BeNumerically("~", want*19/20, want/20), "after %v", stalledFor)
	}
}

func TestANewObjectComesAfterNewsAndBeforeResyncs(t *testing.T) {
	queue := priorityqueue.New[ctrl.Request]("")
	defer queue.ShutDown()
	named := func(name string) client.Object { return UntypedNamed(MemcachedKind, client.ObjectKey{Name: name}) }
	h := NewLast{&handler.EnqueueRequestForObject{}}

	resync, _ := Result(0, time.Minute, nil)
	queue.AddWithOpts(priorityqueue.AddOpts{Priority: resync.Priority},
		ctrl.Request{NamespacedName: client.ObjectKey{Name: "resync"}})
	h.Create(t.Context(), event.CreateEvent{Object: named("new")}, queue)
	h.Generic(t.Context(), event.GenericEvent{Object: named("news")}, queue)

	g := NewWithT(t)
	g.Eventually(queue.Len).Should(Equal(3))
	for _, want := range []string{"news", "new", "resync"} {
		got, _ := queue.Get()
		g.Expect(got.Name).To(Equal(want))
	}
}
