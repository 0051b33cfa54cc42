package verdict

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

// Summary is a state, and why.
type Summary struct {
	State           cachev1.ServiceState
	Reason, Message string
}

// Ready summarizes the state READY.
func Ready(reason, message string) Summary { return Summary{cachev1.StateReady, reason, message} }

// Pending summarizes the state PENDING.
func Pending(reason, format string, args ...any) Summary {
	return Summary{cachev1.StatePending, reason, fmt.Sprintf(format, args...)}
}

// SummaryOf tells of the part of an error that matters most: one that stalls, is retried, or waits, in that order.
func SummaryOf(err error) Summary {
	if stalled, ok := errors.AsType[*StalledError](err); ok {
		return Summary{cachev1.StateError, stalled.Reason, stalled.Message}
	}
	if waiting, ok := errors.AsType[*WaitingError](err); ok && Retriable(err) == nil {
		return Summary{cachev1.StatePending, waiting.Reason, waiting.Message}
	}
	return Pending(cachev1.ReasonRetrying, "Trying again after an error: %.600v", Retriable(err))
}

// SetSummary derives Ready, Reconciling and Stalled from one summary, so that they cannot disagree.
func SetSummary(conditions *[]metav1.Condition, s Summary, generation int64) {
	// The kubelet states a cause and then drops it while it backs off. The fuller message is still true.
	if last := meta.FindStatusCondition(*conditions, cachev1.ConditionReady); last != nil &&
		s.State == cachev1.StateError && last.Reason == s.Reason && strings.HasPrefix(last.Message, s.Message+" ") {
		s.Message = last.Message
	}
	set := func(kind string, state cachev1.ServiceState) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: s.Reason, ObservedGeneration: generation}
		if s.State == state {
			c.Status = metav1.ConditionTrue
		}
		if s.State == state || kind == cachev1.ConditionReady {
			c.Message = s.Message
		}
		meta.SetStatusCondition(conditions, c)
	}
	set(cachev1.ConditionReady, cachev1.StateReady)
	set(cachev1.ConditionReconciling, cachev1.StatePending)
	set(cachev1.ConditionStalled, cachev1.StateError)
}

// ConditionOf returns a zero condition for one that is not there.
func ConditionOf(conditions []metav1.Condition, kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(conditions, kind), metav1.Condition{})
}
