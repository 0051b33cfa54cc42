// Command scorecard is the bundle's own test for `operator-sdk scorecard`. It creates a default Memcached, uses it,
// scales it, and deletes it. It then does the same with bare memcached.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/go-logr/logr"
	scorecard "github.com/operator-framework/api/pkg/apis/scorecard/v1alpha3"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1 "github.com/example/memcached-operator/api/v1"
)

func main() {
	// The scorecard parses the pod's whole log as the result.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	var steps strings.Builder
	err := run(context.Background(), &steps)
	status := scorecard.TestStatus{Results: []scorecard.TestResult{result(steps.String(), err)}}
	if err := json.NewEncoder(os.Stdout).Encode(status); err != nil {
		os.Exit(1)
	}
}

func run(ctx context.Context, steps io.Writer) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(cachev1.AddToScheme(scheme), autoscalingv1.AddToScheme(scheme)); err != nil {
		return err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	namespace := os.Getenv("SCORECARD_NAMESPACE")
	usual, bare := &trial{client: c, steps: steps}, &trial{client: c, steps: steps}
	if err := usual.run(ctx, namespace, usual.scaleBehindOneAddress); err != nil {
		return err
	}
	bare.cache.Spec.Rollout.Strategy, bare.cache.Spec.Sharding = cachev1.RolloutReplace, cachev1.ShardingClient
	return bare.run(ctx, namespace, bare.scaleShards)
}

func result(steps string, err error) scorecard.TestResult {
	r := scorecard.TestResult{Name: "memcached-serves-keys", State: scorecard.PassState, Log: steps}
	if err != nil {
		r.State, r.Errors = scorecard.FailState, []string{err.Error()}
	}
	switch {
	case apierrors.IsForbidden(err):
		r.Suggestions = []string{"Apply config/scorecard/access.yaml, and pass --namespace memcached-scorecard"}
	case errors.Is(err, errNoOperator):
		r.Suggestions = []string{"Check that the operator is installed, and that its pod is running"}
	}
	return r
}
