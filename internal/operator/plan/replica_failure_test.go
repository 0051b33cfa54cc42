package plan

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1 "github.com/example/memcached-operator/api/v1"
	"github.com/example/memcached-operator/internal/operator/resources"
)

func TestARefusalIsThatOfThePresentTemplate(t *testing.T) {
	at := func(revision string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "pages-0", Annotations: map[string]string{revisionAnnotation: revision}}
	}
	set := func(revision string, wants, has int32, refusal string) appsv1.ReplicaSet {
		set := appsv1.ReplicaSet{ObjectMeta: at(revision)}
		set.Spec.Replicas, set.Status.Replicas = &wants, has
		if refusal != "" {
			set.Status.Conditions = []appsv1.ReplicaSetCondition{{Type: appsv1.ReplicaSetReplicaFailure, Message: refusal}}
		}
		return set
	}
	for name, test := range map[string]struct {
		next   appsv1.ReplicaSet
		words  []string
		awaits bool
	}{
		"refused as well":      {next: set("2", 1, 0, "second"), words: []string{"second"}},
		"admitted":             {next: set("2", 1, 1, "")},
		"not yet tried":        {next: set("2", 1, 0, ""), awaits: true},
		"asked for no pod yet": {next: set("2", 0, 0, ""), words: []string{"first"}},
		"of another template":  {next: set("3", 1, 0, "third"), words: []string{"first"}},
	} {
		t.Run(name, func(t *testing.T) {
			deployment := &appsv1.Deployment{ObjectMeta: at("2")}
			deployment.Status.Conditions = []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "first"},
			}
			s := NewSnapshot(&cachev1.Memcached{}, nil, resources.Defaults{}, time.Now())
			s.Add(deployment)
			s.AddReplicaSets(deployment, []appsv1.ReplicaSet{set("1", 1, 0, "first"), test.next})

			var words []string
			for _, refused := range s.RefusedDeployments() {
				words = append(words, refused.Status.Conditions[0].Message)
			}
			if !slices.Equal(words, test.words) || s.AwaitsReplicaSet != test.awaits {
				t.Errorf("refused with %q, awaiting: %v; want %q, %v", words, s.AwaitsReplicaSet, test.words, test.awaits)
			}
			if deployment.Status.Conditions[0].Message != "first" {
				t.Error("the informer's Deployment was changed")
			}
		})
	}
}
