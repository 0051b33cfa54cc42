package main

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSetCreatedAt(t *testing.T) {
	const then, now = "2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"
	for _, test := range []struct{ name, previous, want string }{
		{"the same version keeps its time", "memcached-operator.v0.2.0", then},
		{"a new version gets a new time", "memcached-operator.v0.1.0", now},
	} {
		t.Run(test.name, func(t *testing.T) {
			previous := csv{ObjectMeta: metav1.ObjectMeta{Name: test.previous}}
			previous.Annotations = map[string]string{"createdAt": then}
			next := csv{ObjectMeta: metav1.ObjectMeta{Name: "memcached-operator.v0.2.0"}}
			setCreatedAt(&next, &previous, time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC))
			if got := next.Annotations["createdAt"]; got != test.want {
				t.Errorf("createdAt is %s, want %s", got, test.want)
			}
		})
	}
}
