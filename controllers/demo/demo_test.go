package demo

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/verdict"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestConsent(t *testing.T) {
	for annotation, want := range map[string]bool{
		"foo": true, "ci,foo": true, "ci, foo ,\nbar": true, "*": true, "ci,*": true,
		"": false, "foobar": false, "fo*": false, "true": false,
	} {
		NewWithT(t).Expect(allows(annotation, "foo")).To(Equal(want), "%q", annotation)
	}
}

func TestWhoGetsAFreeName(t *testing.T) {
	// A Demo is written as its age and, once reconciled, its state and reason.
	demo := func(text string) *cachev1.Demo {
		words, d := strings.Fields(text), &cachev1.Demo{}
		d.CreationTimestamp = metav1.NewTime(now.Add(map[string]time.Duration{"old": -time.Hour}[words[0]]))
		if len(words) > 1 {
			d.Status.ServiceState, d.Status.ObservedGeneration = cachev1.ServiceState(words[1]), 1
			verdict.SetSummary(&d.Status.Conditions, verdict.Summary{State: d.Status.ServiceState, Reason: words[2]}, 1)
		}
		return d
	}
	for _, c := range []struct {
		rival, demo string
		want        bool
	}{
		{"old", "new", true},
		{"new", "old", false},
		{"new", "new", false},
		{"new READY Serving", "old ERROR NameConflict", true},
		{"old ERROR NameConflict", "new PENDING Starting", false},
		{"old ERROR NameConflict", "new ERROR NameConflict", true},
		{"old ERROR NamespaceNotAllowed", "new", false},
	} {
		NewWithT(t).Expect(outranks(demo(c.rival), demo(c.demo))).To(Equal(c.want), "%+v", c)
	}
}
